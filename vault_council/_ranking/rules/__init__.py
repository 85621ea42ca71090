"""The pure rules of ranking."""
