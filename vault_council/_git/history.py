"""Reads our `Council-*` commit trailers from the repo's history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._git.repository import Repository
from vault_council._git.rules.branch_names import RefKind, TaskRef, all_refs_of, parse_ref

_TRAILERS = (
    f"%(trailers:key=Council-{key},valueonly,separator=%x20)"
    for key in ("Task", "Executor", "Role")
)
_FORMAT = "--format=" + "%x00".join(["%H", "%s", *_TRAILERS, "%at", "%T", "%b"])
_FIELDS = 8


@dataclass(frozen=True)
class Commit:
    """A commit and its `Council-*` trailers, which are empty if no task made it."""

    id: str
    subject: str
    task_id: str
    executor: str
    role: str
    time: float = 0  # when it was authored, which a rebase keeps
    tree: str = ""
    body: str = ""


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


def landings(repo: Repository) -> dict[str, TaskRef]:
    """Returns the commits that are known to have merged an attempt, each with its ref."""
    shown = "--format=%(objectname) %(refname)"
    rows = repo.git("for-each-ref", shown, all_refs_of(RefKind.LANDED)).line.splitlines()
    return {commit: ref for commit, name in map(str.split, rows) if (ref := parse_ref(name))}


def by_tree(repo: Repository, commits: Sequence[str]) -> dict[str, str]:
    """Returns those of the commits that the repo still has, by their trees."""
    if not commits:
        return {}
    return {each.tree: each.id for each in _log(repo, "--no-walk", "--ignore-missing", *commits)}


def has_work_of(repo: Repository, commit: str, task_id: str) -> bool:
    """Returns whether the commit, or one before it, has this task's trailer."""
    return bool(_log(repo, "--max-count=1", f"--grep=^Council-Task: {task_id}$", commit))


def _log(repo: Repository, *arguments: str) -> list[Commit]:
    fields = repo.git("log", "--no-show-signature", "-z", _FORMAT, *arguments).fields
    rows = (fields[start : start + _FIELDS] for start in range(0, len(fields), _FIELDS))
    return [
        Commit(id_, subject, task_id, executor, role, float(time), tree, body)
        for id_, subject, task_id, executor, role, time, tree, body in rows
    ]
