"""Keeps the doubts in step with the code, with the doubted notes, and with their own boxes."""

from collections.abc import Collection, Sequence

from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy, strictest
from vault_council._outdated import write_notes
from vault_council._outdated.read import Doubt
from vault_council._outdated.rules.doubts import (
    STANDING,
    Boxes,
    DoubtStatus,
    DoubtStep,
    NoteState,
    next_step,
)
from vault_council._outdated.rules.findings import OutdatedNote, Removal
from vault_council._outdated.rules.outdated_lines import RemovedNames, outdated_note
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.edit import set_properties
from vault_kit.entry import Entry
from vault_kit.links import wikilink
from vault_kit.note import parse
from vault_kit.properties import NoteError


def add_finding(vault: Vault, folder: str, doubts: Sequence[Doubt], found: OutdatedNote) -> None:
    """Records the names that no doubt about the note has yet. It is safe to repeat."""
    own = [each for each in doubts if each.note == found.path]
    current = [
        each
        for each in own
        if each.properties.checked == found.body_digest
        or each.properties.status == DoubtStatus.OPEN  # it outlasts an edit
    ]
    confirmed = [each for each in own if each.properties.status == DoubtStatus.CONFIRMED]
    standing = [each for each in current if each.properties.status != DoubtStatus.RESOLVED]
    known = {removal.name for each in (*standing, *confirmed) for removal in each.removals}
    new = [line.removal for line in found.lines if line.removal.name not in known]
    if not new:
        return
    if doubt := next(
        (each for each in current if each.properties.status == DoubtStatus.OPEN), None
    ):
        write_notes.rewrite_doubt(vault, doubt, [*doubt.removals, *new])
    else:
        write_notes.write_doubt(vault, folder, found.path, found.body_digest, new)


def drop_restored(vault: Vault, doubt: Doubt, restored: Collection[Removal]) -> None:
    """Takes the names that the code has again out of a doubt, and withdraws it if none is left."""
    left = [each for each in doubt.removals if each not in restored]
    if len(left) == len(doubt.removals) or doubt.properties.status == DoubtStatus.RESOLVED:
        return
    if left and doubt.note:
        write_notes.rewrite_doubt(vault, doubt, left)
    else:
        write_notes.withdraw(vault, doubt)


def step_for(vault: Vault, doubt: Doubt) -> DoubtStep:
    """Returns what the doubt's boxes, and any edit to its note, call for."""
    properties = doubt.properties
    if (note := vault.index.entry(doubt.note) if doubt.note else None) is None:
        return DoubtStep.WITHDRAW if properties.status in STANDING else DoubtStep.NOTHING
    return next_step(
        properties.status,
        vault.reading(doubt.entry, Boxes.of),
        has_task=bool(properties.task),
        note=_state_of(vault, doubt, note),
    )


def _state_of(vault: Vault, doubt: Doubt, note: Entry) -> NoteState:
    if note.error or note.is_empty:  # it may be halfway through being saved
        return NoteState.UNCHANGED
    try:
        found = _still_outdated(vault, doubt)
    except (OSError, NoteError):
        return NoteState.UNCHANGED
    if found is None:
        return NoteState.CORRECTED
    is_edited = found.body_digest != doubt.properties.checked
    return NoteState.EDITED if is_edited else NoteState.UNCHANGED


def _still_outdated(vault: Vault, doubt: Doubt) -> OutdatedNote | None:
    """Reads the doubted note, and returns the lines that have the doubt's names now."""
    assert doubt.note
    text = vault.index.text(doubt.note)
    note = parse(text)
    return outdated_note(doubt.note, note, RemovedNames(doubt.removals).lines_in(text, note))


def take_step(vault: Vault, snapshot: Snapshot, doubt: Doubt, step: DoubtStep) -> None:
    if step is DoubtStep.WITHDRAW:
        write_notes.withdraw(vault, doubt)
        return
    if step is DoubtStep.REWRITE:
        if found := _still_outdated(vault, doubt):
            left = [line.removal for line in found.lines]
            write_notes.rewrite_doubt(vault, doubt, left, found.body_digest)
        return
    boxes = vault.reading(doubt.entry, Boxes.of)
    changes: dict[str, str | None] = {"status": boxes.status.value}
    if step is DoubtStep.DRAFT_UPDATE:
        folder = snapshot.catalog.folder_of(doubt.project)
        task = write_notes.draft_update(
            vault, folder, doubt, _class_for_task(vault, snapshot, doubt)
        )
        changes["task"] = wikilink(task)
    elif not boxes.wants_update:
        changes["task"] = None
    if not vault.update(doubt.entry.path, lambda text: set_properties(text, changes)):
        raise ValueError("the edit changed nothing")


def _class_for_task(vault: Vault, snapshot: Snapshot, doubt: Doubt) -> Privacy:
    """Returns the class of a task that quotes the doubted note."""
    assert doubt.note
    privacy_filter = PrivacyFilter(vault.index, snapshot.facts, "local-only")
    properties = vault.index.read(doubt.note).properties
    return strictest(privacy_filter.class_of(doubt.note, properties), "internal")
