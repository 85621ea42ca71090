"""Decides what a job may see, and wraps it in bubblewrap or Seatbelt."""
