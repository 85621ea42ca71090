"""Draft tasks that come out of other work, such as an executor's follow-ups."""
