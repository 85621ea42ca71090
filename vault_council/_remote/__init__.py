"""Runs jobs on other machines, through Temporal and a shared store. This is the daemon's side."""
