"""Reads an executor's output: its messages, usage, errors and outages."""
