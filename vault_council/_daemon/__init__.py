"""The loop that takes a snapshot, decides what to do, and does it."""
