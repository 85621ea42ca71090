"""Groups the findings that several seats made of one fault, so that it is filed once."""

import re
from collections.abc import Iterable

from vault_council._meetings.rules.replies import Finding

# The share of the shorter finding's words that the other must have too.
_OVERLAP_IN_ONE_FILE = 0.3
_OVERLAP_WITHOUT_A_FILE = 0.6
_STEM_LETTERS = 5
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and for not but that this with from has have are was can does into its any which when "
        "should could would there also than change scope existing pre",
    )
)

SeatFinding = tuple[str, Finding]  # with the name of the seat that made it


def beyond_scope(findings: Iterable[SeatFinding]) -> dict[str, list[SeatFinding]]:
    """Returns the findings that are beyond the scope, in groups, by the first title in each.

    Seats in one round cannot see each other, so each has its own words for a fault. A group's note
    quotes all of its findings, and so a wrong match loses nothing.
    """
    groups: dict[str, list[SeatFinding]] = {}
    for seat, finding in findings:
        if not finding.in_scope:
            alike = (title for title, group in groups.items() if _belongs(seat, finding, group))
            groups.setdefault(next(alike, finding.title), []).append((seat, finding))
    return groups


def _belongs(seat: str, finding: Finding, group: list[SeatFinding]) -> bool:
    if any(other == seat for other, _ in group):  # a seat's own findings are distinct
        return False
    return any(_is_same_fault(finding, other) for _, other in group)


def _is_same_fault(first: Finding, second: Finding) -> bool:
    (path, line), (other_path, other_line) = _place(first), _place(second)
    if path and other_path and path != other_path:
        return False
    if path and other_path and line and line == other_line:
        return True
    needed = _OVERLAP_IN_ONE_FILE if path and other_path else _OVERLAP_WITHOUT_A_FILE
    shorter, longer = sorted((_stems(first), _stems(second)), key=len)
    return len(shorter & longer) >= max(2, needed * len(shorter))


def _place(finding: Finding) -> tuple[str, str]:
    """Returns the path and the first line in a place such as `./app/users.py:12-14`."""
    path, _, lines = (finding.file or "").strip("` ").removeprefix("./").partition(":")
    return path, next(iter(re.findall(r"\d+", lines)), "")


def _stems(finding: Finding) -> set[str]:
    words = re.findall(r"[^\W_]{3,}", f"{finding.title} {finding.detail}".casefold())
    return {word[:_STEM_LETTERS] for word in words if word not in _COMMON_WORDS}
