"""The pure rules of capture."""
