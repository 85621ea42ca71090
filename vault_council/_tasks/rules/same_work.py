"""Tells whether two titles name the same work, so that it is filed once."""

import re

_FILLERS = frozenset(("a", "an", "the", "also", "some", "we", "should", "could", "please"))
_NEGATIONS = frozenset(("no", "not", "never", "t", "without"))
_FEWEST_WORDS = 4  # a shorter title, such as "Add tests", is part of too many others
_SMALLEST_SHARE = 0.7  # of the longer title's words


def is_same_work(first: str, second: str) -> bool:
    """Returns whether the titles have the same words in order, but for a few that one adds.

    A changed word always makes them differ, since it is often all that matters.
    """
    shorter, longer = sorted((_words(first), _words(second)), key=len)
    if shorter == longer:
        return bool(shorter) or first == second
    if len(shorter) < max(_FEWEST_WORDS, _SMALLEST_SHARE * len(longer)):
        return False
    if _NEGATIONS.intersection(shorter) != _NEGATIONS.intersection(longer):
        return False
    remaining = iter(longer)
    return all(word in remaining for word in shorter)


def _words(title: str) -> list[str]:
    words = re.findall(r"[^\W_]+\+*", title.casefold())
    return [re.sub(r"(?<=\w{3})s$", "", word) for word in words if word not in _FILLERS]
