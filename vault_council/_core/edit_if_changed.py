"""Turns the properties that a note should have into an edit, if it lacks them."""

from collections.abc import Iterator

from vault_council._core.actions import Edit
from vault_council._core.facts import NoteVersion
from vault_council._notes.spent_boxes import HAS_BOXES
from vault_kit.edit import Changes, as_read


def edit_if_changed(
    page: NoteVersion, values: Changes, *, boxes_are_spent: bool = False
) -> Iterator[Edit]:
    """Yields the edit that gives a note these values, or nothing if it already has them."""
    now_has = page.properties
    if boxes_are_spent:
        values = {**values, HAS_BOXES: None}
    if changes := {k: v for k, v in values.items() if (now_has.get(k) or None) != as_read(v)}:
        yield Edit(page, changes, closes_boxes=boxes_are_spent)
