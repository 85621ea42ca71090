"""The daemon's side of running jobs on other machines, through Temporal and a store."""
