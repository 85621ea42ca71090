"""Knows each kind of executor: how to call it, read its output, and choose among them."""
