"""Reads, edits and watches an Obsidian vault. It knows nothing of tasks, and is all private."""
