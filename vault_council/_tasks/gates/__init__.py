"""Runs the project's own commands: setup, gates and teardown. All of it is safe to repeat."""
