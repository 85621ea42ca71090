"""Chooses the strongest protection under which an executor's CLI can do what a job needs."""

from collections.abc import Mapping
from enum import StrEnum


class Protection(StrEnum):
    """The sandboxing that a job runs under, listed from strongest to weakest."""

    BOTH = "both"  # our sandbox, and inside it whatever the CLI has of its own
    OURS = "ours"  # our sandbox, with the CLI's own turned off
    OWN = "own"  # only the CLI's own


class Check(StrEnum):
    """Something that a trial checks. Each value completes the sentence "The CLI cannot …"."""

    START = "start"
    SIGN_IN = "find its sign-in"
    SHELL = "run a shell command"
    EDIT = "edit a file"


Failures = Mapping[Check, str]  # the CLI's error for each check that failed

PROTECTION_WORDS = {
    Protection.BOTH: "in our sandbox",
    Protection.OURS: "in our sandbox, with its own turned off, since the two cannot nest here",
    Protection.OWN: "outside our sandbox, with only its own protection",
}


def strongest(tried: Mapping[Protection, Failures]) -> Protection:
    """Returns the strongest protection that works as well as any weaker one.

    A protection is given up only for one that passes a check that it fails, and fails no other. So
    a check that fails everywhere, as when the user is signed out, costs no protection.
    """
    levels = [level for level in Protection if level in tried]
    for place, level in enumerate(levels):
        weaker = levels[place + 1 :]
        if not any(tried[other].keys() < tried[level].keys() for other in weaker):
            return level
    raise ValueError("no protection was tried")


def in_words(failures: Failures) -> str:
    """Returns a phrase such as "cannot run a shell command or edit a file (reason)"."""
    reasons = "; ".join(dict.fromkeys(filter(None, failures.values())))
    return f"cannot {' or '.join(failures)}" + (f" ({reasons})" if reasons else "")
