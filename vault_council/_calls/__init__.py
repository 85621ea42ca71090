"""Calls an executor as a job, in the sandbox, and accounts for what it used."""
