"""Note templates, prompts and the demo project."""
