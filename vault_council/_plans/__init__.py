"""Plans: splitting one into tasks, and following those until they merge."""
