"""Reads our `Council-*` commit trailers from the repo's history."""

from collections.abc import Iterator
from dataclasses import dataclass

from vault_council._git.repository import Repository

_TRAILERS = (
    f"%(trailers:key=Council-{key},valueonly,separator=%x20)"
    for key in ("Task", "Executor", "Role")
)
_FORMAT = "--format=" + "%x00".join(["%H", "%s", *_TRAILERS])


@dataclass(frozen=True)
class Commit:
    """A commit and its `Council-*` trailers, which are empty if no task made it."""

    id: str
    subject: str
    task_id: str
    executor: str
    role: str


def commits_that_changed(repo: Repository, path: str, line: int | None) -> list[Commit]:
    """Returns the checked-out commits that changed a file, latest first.

    If `line` is given, it returns only the commit that last changed that line.
    """
    if line is None:
        return _log(repo, "--follow", "--no-merges", "--", f":(literal){path}")
    blamed = repo.git("blame", "--porcelain", f"-L{line},{line}", "--", path).line.split()[0]
    if not blamed.strip("0"):
        return [Commit("", "Not committed yet", "", "", "")]
    return _log(repo, "--max-count=1", blamed)


def task_merges(repo: Repository, base: str) -> Iterator[tuple[Commit, int]]:
    """Yields each commit that merged a task into `base`, with the number of lines it changed."""
    merges = _log(repo, "--merges", "--grep=^Council-Task: ", f"refs/heads/{base}")
    for merge in merges + _log(repo, "--grep=^Council-Commit: ", f"refs/heads/{base}"):
        files = repo.changes(f"{merge.id}^", merge.id)
        yield merge, sum((file.added or 0) + (file.removed or 0) for file in files)


def _log(repo: Repository, *arguments: str) -> list[Commit]:
    fields = repo.git("log", "--no-show-signature", "-z", _FORMAT, *arguments).fields
    return [Commit(*fields[start : start + 5]) for start in range(0, len(fields), 5)]
