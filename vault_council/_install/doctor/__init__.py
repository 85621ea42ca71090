"""`council doctor`: checks all that work depends on, and names the fix for each gap."""
