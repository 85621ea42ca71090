"""Proposes the `setup` and `gates` of a repo, and explains why such a command failed."""
