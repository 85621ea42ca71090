"""The rules for the chair. They are pure: they do no I/O, and read no clock."""
