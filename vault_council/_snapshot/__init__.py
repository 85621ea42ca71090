"""Reads notes, git refs and local records into the facts that the rules work on."""
