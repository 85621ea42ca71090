"""The local state: what this machine knows about each vault, and which must never sync."""
