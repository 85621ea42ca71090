"""The rules for decisions and lessons. They are pure: they do no I/O, and read no clock."""
