"""`council worker`: takes jobs from a queue, and runs them on this machine."""
