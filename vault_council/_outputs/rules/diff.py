"""Shows the change to a note in the form that a report has for a file."""

from difflib import unified_diff

from vault_kit.inert import printable


def diff_of(before: str, after: str) -> str:
    """Returns the hunks of a unified diff, without the names of the files."""
    lines = unified_diff(before.split("\n")[:-1], after.split("\n")[:-1], lineterm="")
    return printable("\n".join(list(lines)[2:]))


def counts_of(diff: str) -> tuple[int, int]:
    """Returns how many lines a diff adds, and how many it removes."""
    marks = [line[:1] for line in diff.split("\n")]
    return marks.count("+"), marks.count("-")
