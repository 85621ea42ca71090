"""Caches summaries of inactive tasks, so that a round or a command need not read their notes."""
