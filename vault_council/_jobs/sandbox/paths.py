"""Handles normalised POSIX paths as strings. With `pathlib`, building a layout took 20 ms."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def name(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, rest: str) -> str:
    return f"{folder.rstrip('/')}/{rest}"


def normal(path: str) -> str:
    return os.path.normpath(path).replace("//", "/")  # normpath keeps a leading "//"


def parents(path: str) -> Iterator[str]:
    """Yields the folders above an absolute path, nearest first."""
    while path != "/":
        yield (path := parent(path))


def is_within(path: str, folders: Iterable[str]) -> bool:
    """Returns whether the path is one of the folders, or lies below one."""
    return f"{path}/".startswith(tuple([f"{each.rstrip('/')}/" for each in folders]))


def resolver() -> Callable[[str], str]:
    """Returns a caching `realpath`. Links can change, so use each one for a single layout only."""
    # A closure that called itself would be a reference cycle, and its cache would outlive the job.
    return partial(_resolve, {"/": "/"})


def _resolve(resolved: dict[str, str], path: str) -> str:
    if path not in resolved:
        found = join(_resolve(resolved, parent(path)), name(path))
        resolved[path] = os.path.realpath(found) if os.path.islink(found) else found
    return resolved[path]
