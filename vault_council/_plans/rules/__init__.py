"""The rules for plans. They are pure: they do no I/O, and read no clock."""
