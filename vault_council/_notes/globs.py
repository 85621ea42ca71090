"""Turns a glob as people type it into globs in the style of `.gitignore`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product

_MAX_ALTERNATIVES = 256
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_BRACKETS = re.compile(r"(?<!\\)(\[\[[^\[\]/\\]+\]\]|\[[^\[\]/\\]+\])")


def expanded(globs: Iterable[str]) -> list[str]:
    """Returns gitignore-style globs that together match what these do, in the same order."""
    return [each for glob in globs for each in alternatives(glob)]


@lru_cache(maxsize=4096)
def alternatives(glob: str) -> tuple[str, ...]:
    """Returns the gitignore-style globs that one glob stands for.

    `*.{ts,tsx}` stands for both `*.ts` and `*.tsx`. Brackets may be a set of characters, as in
    `*.[ch]`, or part of a name, as in `app/[id]/page.tsx`, so they are read in both ways. Raises
    ValueError if there are too many alternatives.
    """
    found = (each for plain in _without_braces(glob) for each in _bracket_readings(plain))
    first = list(islice(found, _MAX_ALTERNATIVES + 1))
    if len(first) > _MAX_ALTERNATIVES:
        raise ValueError(f"{glob} has too many braces and brackets; write it as several globs")
    return tuple(dict.fromkeys(first))


def _without_braces(glob: str) -> Iterator[str]:
    if (braces := _INNERMOST_BRACES.search(glob)) is None:
        yield glob
        return
    for choice in braces[1].split(","):
        yield from _without_braces(glob[: braces.start()] + choice.strip() + glob[braces.end() :])


def _bracket_readings(glob: str) -> Iterator[str]:
    choices = [_readings_of(part) for part in _BRACKETS.split(glob)]
    return map("".join, product(*choices))


def _readings_of(part: str) -> list[str]:
    if not _BRACKETS.fullmatch(part):
        return [part]
    as_name = part.replace("[", r"\[").replace("]", r"\]")
    has_backward_range = any(low > high for low, high in re.findall(r"(.)-(.)", part[1:-1]))
    if has_backward_range or part.startswith(("[[", "[...")):
        return [as_name]
    return [part, as_name]
