"""The rules for meetings. They are pure: they do no I/O, and read no clock."""
