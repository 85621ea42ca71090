"""The remote that pull requests go to. These are the only git commands that use the network."""

import threading

from vault_council._git.repository import Repository

_SECONDS = 300
_QUIETLY = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_one_at_a_time: dict[Repository, threading.Lock] = {}  # two fetches would fight over the ref


def fetch(repo: Repository, remote: str, branch: str) -> str:
    """Returns the remote's tip."""
    ref = f"refs/remotes/{remote}/{branch}"
    with _one_at_a_time.setdefault(repo, threading.Lock()):
        repo.git("fetch", *_QUIETLY, remote, f"+refs/heads/{branch}:{ref}", seconds=_SECONDS)
    return repo.require_tip(ref)


def fetch_pull(repo: Repository, remote: str, number: int) -> None:
    """GitHub keeps this ref even after the branch is deleted."""
    repo.git("fetch", *_QUIETLY, remote, f"refs/pull/{number}/head", seconds=_SECONDS)


def tip(repo: Repository, remote: str, branch: str) -> str | None:
    exists = repo.git("ls-remote", remote, f"refs/heads/{branch}", seconds=_SECONDS).line
    return fetch(repo, remote, branch) if exists else None


def push(repo: Repository, remote: str, branch: str, commit: str) -> None:
    """Never by force."""
    to = f"{commit}:refs/heads/{branch}"
    repo.git("push", "--quiet", "--no-follow-tags", remote, to, seconds=_SECONDS)
