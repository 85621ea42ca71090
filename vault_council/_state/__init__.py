"""This machine's own state, which must not sync: its folder, locks and records."""
