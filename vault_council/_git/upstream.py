"""Fetches from and pushes to the remote that pull requests go to."""

import shutil
import threading

from vault_council._git.repository import Repository

_TIMEOUT_SECONDS = 300
_QUIETLY = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
# Two fetches at the same time would compete for the lock on the remote-tracking ref.
_fetch_locks: dict[Repository, threading.Lock] = {}


def fetch(repo: Repository, remote: str, branch: str) -> str:
    """Fetches a branch, and returns its tip on the remote."""
    ref = f"refs/remotes/{remote}/{branch}"
    with _fetch_locks.setdefault(repo, threading.Lock()):
        repo.git(
            "fetch", *_QUIETLY, remote, f"+refs/heads/{branch}:{ref}", seconds=_TIMEOUT_SECONDS
        )
    return repo.require_tip(ref)


def fetch_pull(repo: Repository, remote: str, number: int) -> None:
    """Fetches a pull request's head. GitHub keeps that ref even after the branch is deleted."""
    repo.git("fetch", *_QUIETLY, remote, f"refs/pull/{number}/head", seconds=_TIMEOUT_SECONDS)


def tip(repo: Repository, remote: str, branch: str) -> str | None:
    """Fetches a branch and returns its tip, or returns None if the remote has no such branch."""
    exists = repo.git("ls-remote", remote, f"refs/heads/{branch}", seconds=_TIMEOUT_SECONDS).line
    return fetch(repo, remote, branch) if exists else None


def push(repo: Repository, remote: str, branch: str, commit: str) -> None:
    """Pushes the commit to a branch of the remote, never by force."""
    # The hook with which Git LFS uploads its files does not run for our commands.
    if (repo.git_folder / "lfs/objects").is_dir() and shutil.which("git-lfs"):
        repo.git("lfs", "push", remote, commit, seconds=_TIMEOUT_SECONDS)
    to = f"{commit}:refs/heads/{branch}"
    repo.git("push", "--quiet", "--no-follow-tags", remote, to, seconds=_TIMEOUT_SECONDS)
