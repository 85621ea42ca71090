"""Turns task notes in an Obsidian vault into merged code.

The supported interfaces are the notes and the `council` command. Every module here is private.
"""

__version__ = "0.1.0"
