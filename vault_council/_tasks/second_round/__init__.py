"""What follows a review: the executor's replies, the diff since then, and follow-up drafts."""
