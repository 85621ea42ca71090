"""Finds the tags from which build tools work out a project's version."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vault_council._git.repository import Repository


def nearest_tags(repo: Repository, commit: str) -> tuple[str, ...]:
    """Returns the name of the nearest tag, and then of the nearest with a digit if it has none.

    Tools that look for a version pass over a tag such as `nightly`.
    """
    return _nearest_tags(repo, commit, _tags_stamp(repo))


@lru_cache(maxsize=64)  # every job of a task asks, and git may have to walk the whole history
def _nearest_tags(repo: Repository, commit: str, _stamp: object) -> tuple[str, ...]:
    if not _may_have_tags(repo) or not (nearest := _describe(repo, commit)):
        return ()
    if re.search(r"\d", nearest) or not (version := _describe(repo, commit, "--match=*[0-9]*")):
        return (nearest,)
    return nearest, version


def tags_in_history(repo: Repository, commit: str) -> dict[str, str]:
    """Returns the commit of every tag in the history of `commit`, by the tag's full name."""
    shown = "--format=%(refname) %(objectname) %(*objectname)"
    rows = repo.git("for-each-ref", shown, f"--merged={commit}", "refs/tags").line.splitlines()
    return {fields[0]: fields[-1] for fields in (row.rstrip(" ").split(" ") for row in rows)}


def _describe(repo: Repository, commit: str, *options: str) -> str:
    return repo.git("describe", "--tags", "--abbrev=0", *options, commit, ok=(0, 128)).line


def _tags_stamp(repo: Repository) -> tuple[int, ...]:
    """Returns a value that changes when a tag is made, moved or deleted, or history is deepened."""
    files = [repo.git_folder / name for name in ("packed-refs", "reftable", "shallow")]
    folders = (Path(folder) for folder, _, _ in os.walk(repo.git_folder / "refs/tags"))
    stamp = []
    for path in (*files, *folders):
        with suppress(OSError):
            stamp.append(os.stat(path).st_mtime_ns)
    return tuple(stamp)


def _may_have_tags(repo: Repository) -> bool:
    """Returns False if the repo surely has no tag. It starts no git."""
    folder = repo.git_folder
    if (folder / "reftable").exists():
        return True
    with suppress(FileNotFoundError):
        if os.listdir(folder / "refs/tags"):
            return True
    with suppress(FileNotFoundError):
        return b" refs/tags/" in (folder / "packed-refs").read_bytes()
    return False
