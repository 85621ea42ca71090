"""The pure rules of issue import."""
