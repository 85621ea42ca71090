"""The pure rules for checking notes against the code."""
