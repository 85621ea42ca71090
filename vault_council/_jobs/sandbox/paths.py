"""Normalised POSIX paths as plain strings. With `pathlib`, a sandbox took 20 ms to lay out."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def name(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, rest: str) -> str:
    return f"{folder.rstrip('/')}/{rest}"


def normal(path: str) -> str:
    return os.path.normpath(path).replace("//", "/")  # which it keeps at the start


def parents(path: str) -> Iterator[str]:
    """The nearest first."""
    while path != "/":
        yield (path := parent(path))


def is_within(path: str, folders: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple([f"{each.rstrip('/')}/" for each in folders]))


def resolver() -> Callable[[str], str]:
    """`realpath` that looks at each folder once. Links change, so it serves one layout only."""

    @cache
    def real(path: str) -> str:
        if path == "/":
            return path
        path = join(real(parent(path)), name(path))
        return os.path.realpath(path) if os.path.islink(path) else path

    return real
