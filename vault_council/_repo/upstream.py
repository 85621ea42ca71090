"""The remote that pull requests go to. These are the only git commands that use the network."""

import threading
from collections.abc import Collection

from vault_council._repo.git import GitError
from vault_council._repo.repository import Repository

_IMPATIENT = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60")
_QUIETLY = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_one_at_a_time = threading.Lock()  # two fetches would fight over the ref


def fetch(repo: Repository, remote: str, branch: str) -> str:
    """Returns the remote's tip."""
    ref = f"refs/remotes/{remote}/{branch}"
    with _one_at_a_time:
        repo.git(*_IMPATIENT, "fetch", *_QUIETLY, remote, f"+refs/heads/{branch}:{ref}")
    return repo.require_tip(ref)


def fetch_pull(repo: Repository, remote: str, number: int) -> None:
    """GitHub keeps this ref even after the branch is deleted."""
    repo.git(*_IMPATIENT, "fetch", *_QUIETLY, remote, f"refs/pull/{number}/head")


def push(repo: Repository, remote: str, branch: str, commit: str, ours: Collection[str]) -> None:
    """It replaces one of `ours`, but never a commit that someone else has put there."""
    ref = f"refs/heads/{branch}"
    theirs = repo.git(*_IMPATIENT, "ls-remote", remote, ref).line.partition("\t")[0]
    if theirs == commit:
        return
    if theirs and theirs not in ours:
        theirs = fetch(repo, remote, branch)
        if repo.contains(theirs, commit):
            return
        if not repo.contains(commit, theirs):
            raise GitError(
                f"{remote}/{branch} has commits that are not on this task's branch."
                " Merge them into it, or delete that branch on the remote."
            )
    lease = f"--force-with-lease={ref}:{theirs}"
    repo.git(*_IMPATIENT, "push", "--quiet", "--no-follow-tags", lease, remote, f"{commit}:{ref}")
