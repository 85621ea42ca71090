"""Drives coding agents and reads what they print."""
