"""The rules for reporting. They are pure: they do no I/O, and read no clock."""
