"""Ranks notes for a task by its words, its scope, and what earlier tasks linked."""
