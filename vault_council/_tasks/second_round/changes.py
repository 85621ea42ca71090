"""Finds what has changed in a task's own work since it was reviewed."""

from dataclasses import dataclass

from vault_council._git.command import GitError
from vault_council._git.repository import Repository
from vault_council._tasks.second_round.record import SecondRound


@dataclass(frozen=True)
class ReviewedWork:
    """The files to compare a later commit with."""

    tree: str  # or a commit
    base_moved: bool = False
    conflicts: tuple[str, ...] = ()


def reviewed_work(repo: Repository, review: SecondRound, fork: str) -> ReviewedWork | None:
    """Returns the reviewed work as it would be on `fork`, or None if the repo has lost it.

    Comparing the two commits themselves would show the base's changes as the task's own, once
    the base is merged into the branch or the branch is rebased.
    """
    if not review.commit.isalnum():  # it comes from a note
        return None
    try:
        if review.fork == fork:
            return ReviewedWork(review.commit) if repo.has(review.commit) else None
        if not review.fork and repo.contains(review.commit, fork):
            return ReviewedWork(review.commit)
        merged = repo.merge_own(fork, review.commit, review.fork or None)
    except GitError:
        return None
    return ReviewedWork(merged.tree, base_moved=True, conflicts=tuple(merged.conflicts))
