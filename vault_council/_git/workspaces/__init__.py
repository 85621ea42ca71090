"""Manages the pool of folders in which jobs work, and reads their changes back."""
