"""The rules for usage and caps. They are pure: they do no I/O, and read no clock."""
