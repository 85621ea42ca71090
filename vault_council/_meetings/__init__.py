"""Meetings: several executors answer, debate or review, and we write the minutes."""
