"""The pure rules about usage windows."""
