"""Implements `council demo`: a sample vault and repo, with scripted executors."""
