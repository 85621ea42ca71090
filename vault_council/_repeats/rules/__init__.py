"""The pure rules of repeating tasks."""
