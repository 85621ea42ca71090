"""The rules for scopes and changes. They are pure: they do no I/O, and read no clock."""
