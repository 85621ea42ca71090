"""Everything that runs git: the person's repository, branches, merges and worktrees."""
