"""Fingerprints the criteria at the end of a handoff, so that a change to them can be detected."""

import hashlib
import re
from collections.abc import Sequence

from vault_council._errors import CouncilError
from vault_kit import inert

_LOCK = re.compile(
    # A plan may have a heading of that name too, so only the last one counts.
    r"^## Criteria\s*$((?:(?!^## Criteria\s*$).)*?)^Fingerprint: `?(sha256:\w+)`?\s*\Z",
    re.M | re.S,
)


def numbered(criteria: Sequence[str]) -> str:
    return "\n".join(f"{number}. {inert.line(each)}" for number, each in enumerate(criteria, 1))


def fingerprint(listing: str) -> str:
    """Returns the hash of a list of criteria, ignoring line endings and wrapping."""
    words = " ".join(inert.without_gaps(listing).split())
    return f"sha256:{hashlib.sha256(words.encode()).hexdigest()}"


def check(text: str, expected: str = "") -> str:
    """Returns the handoff's fingerprint, or raises an error if its criteria have changed.

    `expected` is a fingerprint kept elsewhere, since whoever edits the file can also rehash it.
    """
    if (found := _LOCK.search(text)) is None:
        raise CouncilError("It does not end in a Criteria heading, criteria and a fingerprint.")
    if fingerprint(found[1]) != found[2]:
        raise CouncilError("The criteria have changed since their fingerprint was made.")
    if expected and expected.removeprefix("sha256:") != found[2].removeprefix("sha256:"):
        raise CouncilError(f"Its fingerprint is {found[2]}, and not the one expected.")
    return found[2]
