"""Converts what git records of a task to tuples and back, since a summary must be small."""

from vault_council._core.facts import Branch
from vault_council._core.summaries import Plain


def to_plain(branch: Branch) -> Plain:
    """Returns a value that is equal for equal branches."""
    offered, merged = tuple(sorted(branch.offered.items())), tuple(sorted(branch.merged))
    return branch.tip, branch.last_attempt, offered, merged, branch.base_moved


def from_plain(plain: Plain) -> Branch:
    tip, last_attempt, offered, merged, base_moved = plain
    return Branch(tip, last_attempt, dict(offered), frozenset(merged), base_moved)
