"""Implements `council worker`, which takes jobs from a queue and runs them on this machine."""
