"""Gets approved work onto the base branch, directly or through a pull request."""
