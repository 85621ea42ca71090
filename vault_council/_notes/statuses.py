"""The statuses of a task: those that a person sets, and those that we set to show progress."""

PERSON_STATUSES = ("draft", "ready", "approved", "rejected", "cancelled")
PRODUCT_STATUSES = ("queued", "running", "blocked", "review", "merged", "failed")
