"""Fits knowledge into a brief's token budget.

What does not fit goes into files beside the brief, or is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vault_council._notes.fields import Privacy

SourceKind = Literal[
    "linked",
    "plan",
    "project-plan",
    "decision",
    "answer",
    "dependency",
    "output",  # the note that a dependency wrote
    "lesson",
    "match",
    "history",
]

SHOWN_ORDER: tuple[SourceKind, ...] = (
    *("linked", "plan", "project-plan", "decision", "answer", "dependency", "output", "lesson"),
    *("match", "history"),
)
# Decisions are binding and lessons are one line each, so a long linked note must not crowd them
# out.
_PRIORITY_ORDER = (
    "decision",
    "lesson",
    "answer",
    "dependency",
    "linked",
    "output",
    "plan",
    "project-plan",
    "match",
    "history",
)
_KEPT_ASIDE = ("decision", "linked", "output", "plan", "project-plan")
_HEADING_TOKENS = 10


@dataclass(frozen=True)
class Source:
    """One piece of context from a note."""

    kind: SourceKind
    path: str
    text: str
    privacy: Privacy
    part: str = ""  # the heading or block, if only a part of the note is given


def tokens_in(text: str) -> int:
    """Estimates the tokens in a text: one for four ASCII characters, and one for any other."""
    other = len(text) - len(text.encode("ascii", errors="ignore"))
    return (len(text) - other + 3) // 4 + other


def fit(sources: Sequence[Source], budget: int) -> tuple[list[Source], list[Source]]:
    """Returns the sources for the brief itself, and those for files beside it.

    Any other source is left out.
    """
    inline, aside = [], []
    for source in sorted(sources, key=lambda each: _PRIORITY_ORDER.index(each.kind)):
        label = tokens_in(source.path + source.part) + _HEADING_TOKENS
        if (cost := tokens_in(source.text) + label) <= budget:
            inline.append(source)
            budget -= cost
        elif source.kind in _KEPT_ASIDE:
            aside.append(source)
            budget -= 2 * label
    return sorted(inline, key=lambda each: SHOWN_ORDER.index(each.kind)), aside
