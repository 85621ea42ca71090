"""One manifest per executor CLI."""
