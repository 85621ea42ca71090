"""Use cases, shared by the front ends."""
