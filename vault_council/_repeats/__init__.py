"""Repeating tasks: a note with `repeat` makes a task of its own each time that it is due."""
