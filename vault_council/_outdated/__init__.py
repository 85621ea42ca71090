"""Checks notes against the code, and follows up those that name something that is gone."""
