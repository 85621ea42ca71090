"""What an executor is told."""
