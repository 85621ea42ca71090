"""Pure rules on what a job with a restricted network may reach, and by which way."""
