"""Makes a task of each open checkbox tagged `#council`, and keeps the two in step."""
