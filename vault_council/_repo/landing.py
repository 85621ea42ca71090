"""Builds the merge of approved commits. The base moves to it only once it has passed its gates."""

from collections.abc import Sequence
from dataclasses import dataclass

from vault_council._errors import CouncilError
from vault_council._repo.git import GitError
from vault_council._repo.repository import Repository


@dataclass(frozen=True)
class Approved:
    task_id: str
    title: str
    executor: str
    role: str
    commit: str


class Conflict(Exception):
    def __init__(self, task_id: str, paths: list[str]) -> None:
        self.task_id = task_id
        self.paths = paths


class CannotSign(CouncilError):
    """Each try may put a passphrase dialog on the person's screen."""


def build_merge(repo: Repository, base: str, work: Sequence[Approved], now: float) -> str:
    """One merge commit for each, in order, on top of `base`."""
    sign = repo.signs_commits()
    for each in work:
        merged = repo.merge(base, each.commit)
        if merged.conflicts:
            raise Conflict(each.task_id, merged.conflicts)
        message = commit_message(
            f"Merge {each.task_id}: {each.title}", each.task_id, each.executor, each.role
        )
        try:
            base = repo.commit(merged.tree, [base, each.commit], message, now, sign=sign)
        except GitError as error:
            raise CannotSign(f"The merge could not be signed; {error}") if sign else error from None
    return base


def undo_merge(repo: Repository, base: str, commit: str, message: str, now: float) -> str:
    """A commit on top of the merge that brought `commit` in, with the files as they were before.

    Merging it is a revert, so it takes the same road as any other work, conflicts included.
    """
    for row in repo.git("rev-list", "--merges", "--parents", f"{commit}..{base}").line.split("\n"):
        merge, *parents = row.split(" ")
        if parents[1:] == [commit]:
            return repo.commit(f"{parents[0]}^{{tree}}", [merge], message, now)
    raise GitError("The base has no merge commit of that task. Revert its commits with git.")


def commit_message(subject: str, task_id: str, executor: str, role: str) -> str:
    trailers = {"Council-Task": task_id, "Council-Executor": executor, "Council-Role": role}
    lines = [f"{name}: {' '.join(value.split())}" for name, value in trailers.items() if value]
    return "\n".join([" ".join(subject.split()), "", *lines, ""])
