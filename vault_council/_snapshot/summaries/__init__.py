"""A cache of summaries of finished tasks, so that a round need not read their notes."""
