"""The filtering proxy through which a job with a restricted network reaches the outside."""
