"""Tasks: reading them, running attempts and gates, and writing reports."""
