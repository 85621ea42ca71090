"""Compares patches by the lines that they change, whatever commits those are in."""

from collections import defaultdict
from collections.abc import Iterator

Line = tuple[str, str]  # the header that names a file, and the text of a line in it


def repeats_most_of(patch: str, work: str) -> bool:
    """Returns whether `patch` adds more than half of the lines that `work` adds, in the same files.

    For work that adds nothing, the removed lines are compared. Both patches must have been made
    with `--full-index` and `--no-renames`.
    """
    wanted, found = _by_sign(work), _by_sign(patch)
    sign = "+" if wanted["+"] else "-"
    return not wanted[sign] or len(wanted[sign] & found[sign]) > len(wanted[sign]) / 2


def _by_sign(patch: str) -> defaultdict[str, set[Line]]:
    lines: defaultdict[str, set[Line]] = defaultdict(set)
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        file = section.partition("\n")[0]
        for change in _changes_in(section):
            lines[change[0]].add((file, change[1:].strip()))
    return lines


def _changes_in(section: str) -> Iterator[str]:
    """Yields the changed lines of one file. One with none, such as an image, yields its header."""
    header, _, hunks = section.partition("\n@@ ")
    changed = [line for line in hunks.split("\n") if line[:1] in "+-" and line[1:].strip()]
    yield from changed
    for line in () if changed else header.split("\n"):
        if line.startswith(("index ", "new mode ")):
            yield "+" + line.rpartition("..")[2]
