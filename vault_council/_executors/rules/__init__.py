"""The rules for choosing an executor. They are pure: they do no I/O, and read no clock."""
