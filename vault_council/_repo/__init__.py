"""Git: workspaces, task branches and landing."""
