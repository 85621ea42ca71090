"""What a chairing model, such as Claude Code, is shown and may set."""
