"""Fits knowledge into a brief. More is not better, so what does not fit is set aside."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vault_council._notes.fields import Privacy

SourceKind = Literal["linked", "plan", "decision", "answer", "dependency", "lesson", "match"]

SHOWN_ORDER: tuple[SourceKind, ...] = (
    *("linked", "plan", "decision", "answer", "dependency", "lesson", "match"),
)
# Decisions bind and lessons are a line each, so a long linked note must not crowd them out.
_CLAIM_ORDER = ("decision", "lesson", "answer", "dependency", "linked", "plan", "match")
_KEPT_ASIDE = ("decision", "linked", "plan")
_HEADING_TOKENS = 10


@dataclass(frozen=True)
class Source:
    kind: SourceKind
    path: str
    text: str
    privacy: Privacy
    part: str = ""  # a heading or a block


def tokens_in(text: str) -> int:
    """An estimate: four ASCII characters to a token, and one of any other."""
    other = len(text) - len(text.encode("ascii", errors="ignore"))
    return (len(text) - other + 3) // 4 + other


def fit(sources: Sequence[Source], budget: int) -> tuple[list[Source], list[Source]]:
    """Those for the brief itself, and those for files beside it. The rest is left out."""
    inline, aside = [], []
    for source in sorted(sources, key=lambda each: _CLAIM_ORDER.index(each.kind)):
        label = tokens_in(source.path + source.part) + _HEADING_TOKENS
        if (cost := tokens_in(source.text) + label) <= budget:
            inline.append(source)
            budget -= cost
        elif source.kind in _KEPT_ASIDE:
            aside.append(source)
            budget -= 2 * label
    return sorted(inline, key=lambda each: SHOWN_ORDER.index(each.kind)), aside
