"""Imports GitHub issues as draft tasks, and keeps track of where their untrusted text goes."""
