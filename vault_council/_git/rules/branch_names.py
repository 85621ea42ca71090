"""The names of a task's branch, and of the other refs that we keep for it.

A task's branch is the project's `branch_prefix` followed by the task's id. Its other refs are named
after the branch, so that two vaults with different prefixes share none:

- `council/T-001` has `refs/council/offered/T-001/1`.
- `ann/T-001` has `refs/council/offered/heads/ann/T-001/1`.
"""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX


class RefKind(StrEnum):
    """What one of a task's refs points to."""

    BRANCH = "heads"
    OFFERED = "offered"  # the commit of an attempt that passed its gates
    LANDED = "landed"  # the commit of the base into which that one was squashed
    KEPT = "kept"  # a commit of a rewritten base that was found to have that work still
    SNAPSHOT = "snapshots"  # all of an attempt's edits, including those outside the scope
    FORK = "forks"  # the commit at which the task's own work begins
    BASE_FAILING = "red"  # the tip of the base at which a gate was found to fail


class TaskRef(NamedTuple):
    """The parts of a ref's name. `attempt` is 0 for a ref that belongs to the task as a whole."""

    kind: RefKind
    branch: str
    attempt: int


_OF_AN_ATTEMPT = re.compile(r"refs/council/(offered|landed|kept|snapshots)/(.+)/(\d+)")
_OF_A_TASK = re.compile(r"refs/council/(forks|red)/(.+)")


def ref_name(kind: RefKind, branch: str, attempt: int = 0) -> str:
    """Returns the full name of a ref. Without `attempt`, it is the folder of every attempt's."""
    if kind is RefKind.BRANCH:
        return f"refs/heads/{branch}"
    name = branch.removeprefix(DEFAULT_BRANCH_PREFIX)
    if name == branch or "/" in name:
        name = f"heads/{branch}"
    return f"refs/council/{kind}/{name}" + (f"/{attempt}" if attempt else "")


def all_refs_of(kind: RefKind) -> str:
    """Returns the folder that holds the refs of this kind, for all tasks."""
    return "refs/heads" if kind is RefKind.BRANCH else f"refs/council/{kind}"


def parse_ref(ref: str) -> TaskRef | None:
    """Splits a name that `ref_name` made. Returns None for a ref that cannot be a task's."""
    if ref.startswith("refs/heads/"):
        return TaskRef(RefKind.BRANCH, ref.removeprefix("refs/heads/"), 0)
    if found := _OF_AN_ATTEMPT.fullmatch(ref):
        return TaskRef(RefKind(found[1]), _branch_of(found[2]), int(found[3]))
    if found := _OF_A_TASK.fullmatch(ref):
        return TaskRef(RefKind(found[1]), _branch_of(found[2]), 0)
    return None


def _branch_of(name: str) -> str:
    return name.removeprefix("heads/") if "/" in name else DEFAULT_BRANCH_PREFIX + name


def ids_under(prefix: str, branches: Iterable[str]) -> Iterator[str]:
    """Yields the ids of the tasks that these branches would belong to, under this prefix."""
    return (each.removeprefix(prefix) for each in branches if each.startswith(prefix))


def folders_of(prefix: str) -> list[str]:
    """Returns the folders that git needs for a prefix. No branch may have the name of one."""
    return [prefix[: slash.start()] for slash in re.finditer("/", prefix)]
