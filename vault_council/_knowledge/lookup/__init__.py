"""The notes that a job can look up for itself, in `.council/knowledge/`."""
