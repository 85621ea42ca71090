"""Defines what a sandboxed job may do with a path."""

from enum import StrEnum


class Permission(StrEnum):
    """What a job may do at a path, and below it."""

    HIDDEN = "hidden"
    READ = "read"
    WRITE = "write"
