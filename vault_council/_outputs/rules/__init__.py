"""The rules for output notes. They are pure: they do no I/O, and read no clock."""
