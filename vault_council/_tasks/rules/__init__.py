"""The rules for tasks. They are pure: they do no I/O, and read no clock."""
