"""The rules for merging. They are pure: they do no I/O, and read no clock."""
