"""Combines a model's changes to a note with those that the person has made meanwhile.

It works on the texts as a model is shown them, so the person's comments can never conflict.
"""

from dataclasses import dataclass

from vault_council._errors import CouncilError
from vault_council._outputs.rules.passages import Passage, shown_text, split_shown
from vault_council._outputs.rules.revise import differences

_QUOTED_CHARACTERS = 80


class EditsConflict(CouncilError):
    """The person and the model have changed the same lines in different ways."""


@dataclass(frozen=True)
class _Change:
    """Replaces some of the original's passages. If it replaces none, it is an insertion."""

    start: int
    stop: int
    text: str


def merged(original: str, current: str, proposed: str) -> str:
    """Returns `current` with the changes from `original` to `proposed`, or raises EditsConflict."""
    if current == original:
        return proposed
    base = split_shown(original)
    both = dict.fromkeys([*_changes(base, current), *_changes(base, proposed)])
    parts, position = [], 0
    # The sort is stable, so where both have added something the person's comes first.
    for change in sorted(both, key=lambda each: (each.start, each.stop)):
        if change.start < position:
            raise EditsConflict(_place_of(base[change.start : position]))
        parts += [shown_text(base[position : change.start]), change.text]
        position = change.stop
    return "".join([*parts, shown_text(base[position:])])


def _changes(base: list[Passage], text: str) -> list[_Change]:
    edited = split_shown(text)
    return [
        _Change(before.start, before.stop, shown_text(edited[after.start : after.stop]))
        for is_same, before, after in differences(base, edited)
        if not is_same
    ]


def _place_of(passages: list[Passage]) -> str:
    first_line = shown_text(passages).strip().partition("\n")[0]
    return f'at "{first_line[:_QUOTED_CHARACTERS]}"' if first_line else "between two paragraphs"
