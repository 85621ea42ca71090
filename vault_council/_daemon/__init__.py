"""The loop: gather facts, decide, act."""
