"""Writes, updates and withdraws doubts, and drafts the task that updates a note.

The doubted note itself is never written to.
"""

from collections.abc import Sequence

from vault_council._notes.fields import Privacy, word
from vault_council._outdated.read import Doubt
from vault_council._outdated.rules.doubts import (
    DRAFT_AN_UPDATE,
    STILL_TRUE,
    DoubtStatus,
    as_property,
    in_words,
)
from vault_council._outdated.rules.findings import OutdatedLine, Removal
from vault_council._outdated.rules.outdated_lines import RemovedNames
from vault_council._outputs.rules import targets
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.filing import Draft, file_draft
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.generated_block import was_edited, with_generated, without_generated
from vault_kit.links import file_name, title_of, wikilink
from vault_kit.note import parse

_OUR_PROPERTIES = {"council", "status", "note", "why", "task", "privacy", "gone", "checked"}


def write_doubt(vault: Vault, folder: str, note: str, digest: str, gone: Sequence[Removal]) -> None:
    """Writes a new doubt about the note, whose body had that digest when it was checked."""
    properties: Changes = {
        "council": "outdated",
        "status": DoubtStatus.OPEN.value,
        "note": wikilink(note),
        **_properties_for(gone),
        "privacy": "local-only",  # it quotes a note whose class may change
        "checked": digest,
    }
    text = with_generated(new_note(properties, ""), _finding(vault, note, gone))
    name = file_name(f"Outdated - {title_of(note)}")
    kind = word(vault.index.read(note).properties.get("council"))
    refusal = targets.refusal(note, str(kind) if kind else None, [folder], vault.council_folder)
    is_refused = refusal is not None
    vault.create(f"{folder}/Inbox", name, f"{text}\n{_boxes(offers_update=not is_refused)}")


def rewrite_doubt(vault: Vault, doubt: Doubt, gone: Sequence[Removal], digest: str = "") -> None:
    """Changes the names that a doubt lists. Its boxes, and what the person wrote, stay.

    `digest` is that of the note's body, if the note has been checked again.
    """
    assert doubt.note
    finding = _finding(vault, doubt.note, gone)
    properties = {**_properties_for(gone), "checked": digest or doubt.properties.checked}
    vault.update(
        doubt.entry.path, lambda old: with_generated(set_properties(old, properties), finding)
    )


def withdraw(vault: Vault, doubt: Doubt) -> None:
    """Deletes a doubt. If the person has written in it, it is marked resolved instead."""
    path = doubt.entry.path
    note = vault.index.read(path)
    has_typed = _typed_in(note.body) or was_edited(note.body)
    if has_typed or note.properties.keys() - _OUR_PROPERTIES:
        vault.update(
            path, lambda text: set_properties(text, {"status": DoubtStatus.RESOLVED.value})
        )
    else:
        (vault.home.vault / path).unlink()
        vault.refresh(path)


def draft_update(vault: Vault, folder: str, doubt: Doubt, privacy: Privacy) -> str:
    """Returns the path of the task that updates the doubted note, and writes it if need be."""
    assert doubt.note
    body = render(
        "notes/outdated/update-task.md",
        note=doubt.note,
        lines=_lines_of(vault, doubt.note, doubt.removals),
        typed=_typed_in(vault.index.read(doubt.entry.path).body),
    )
    draft = Draft(
        f"Update {title_of(doubt.note)}",
        body,
        origin=doubt.note,
        privacy=privacy,
        same_as=f"update {doubt.note} {doubt.properties.checked} {doubt.removals[:1]}",
        properties={"role": "docs", "output": wikilink(doubt.note)},
    )
    return file_draft(vault, folder, draft)


def _properties_for(gone: Sequence[Removal]) -> Changes:
    return {"why": inert.line(in_words(gone).replace("`", "")), "gone": as_property(gone)}


def _finding(vault: Vault, note: str, gone: Sequence[Removal]) -> str:
    return render("notes/outdated/doubt.md", note=note, lines=_lines_of(vault, note, gone))


def _lines_of(vault: Vault, note: str, gone: Sequence[Removal]) -> list[OutdatedLine]:
    text = vault.index.text(note)
    return RemovedNames(gone).lines_in(text, parse(text))


def _boxes(*, offers_update: bool) -> str:
    update = DRAFT_AN_UPDATE if offers_update else ""
    return render("notes/outdated/boxes.md", still_true=STILL_TRUE, update=update)


def _typed_in(body: str) -> str:
    """Returns what the person wrote around our text, and beside the boxes."""
    rest = Body(without_generated(body))
    ours = (_boxes(offers_update=True) + _boxes(offers_update=False)).splitlines()
    boxes = {box.line: box.words for box in rest.checkboxes}
    typed = []
    for number, line in enumerate(rest.lines):
        words = boxes.get(number, line.strip())
        if words not in (STILL_TRUE, DRAFT_AN_UPDATE, *ours):
            typed.append(words if words.startswith(DRAFT_AN_UPDATE) else line.rstrip())
    return "\n".join(typed)
