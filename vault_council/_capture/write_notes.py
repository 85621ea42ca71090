"""Carries out the steps of capture. A note that has changed since it was read is left alone."""

import json
import posixpath
import re
from collections.abc import Callable

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._capture.rules import task_note
from vault_council._capture.rules.edit_line import edited
from vault_council._capture.rules.steps import (
    EditLines,
    FollowLine,
    MakeTask,
    SetOnTask,
)
from vault_council._capture.rules.wording import is_continued
from vault_council._core.facts import NoteVersion
from vault_council._core.task_identity import next_id
from vault_council._notes.other_tools import set_task_properties
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.links import link_targets, title_of
from vault_kit.note import digest, parse

_BESIDE_A_NOTE = " (task)"


def edit_note(vault: Vault, step: FollowLine | SetOnTask | EditLines) -> bool:
    """Returns whether the note was edited. Raises OSError or ValueError if it cannot be."""
    match step:
        case FollowLine():
            return _follow_line(vault, step)
        case SetOnTask(page, changes):
            return _edit(vault, page, lambda text: set_task_properties(text, changes))
        case EditLines(page, links, ticks):
            return _edit(vault, page, lambda text: edited(text, links, ticks))


def _edit(vault: Vault, page: NoteVersion, change: Callable[[str], str]) -> bool:
    def if_unchanged(text: str) -> str:
        if digest(text) != page.digest:
            return text
        if (changed := change(text)) == text:  # trying again at once would never end
            raise ValueError("the edit changed nothing")
        return changed

    try:
        return vault.update(page.path, if_unchanged)
    except FileNotFoundError:
        return False


def make_task(vault: Vault, snapshot: Snapshot, step: MakeTask) -> str:
    """Writes the task, and returns its path. A later step finds it by its words, and links it."""
    (note, line), facts = step.placed, snapshot.facts
    with vault.home.id_counter() as counter:
        task_id = next_id([counter.read_text(), facts.cached.highest, *facts.live])
        counter.write_text(task_id)
    properties: Changes = {
        "council": "task",
        "id": task_id,
        "status": "draft",
        "ready_by_line": step.ready_by_line.value or None,
        "privacy": privacy_property(step.privacy),
    }
    text = task_note.with_fields(new_note(properties, ""), (), step.carried)
    tied = task_note.properties_from_line(line, note.path, step.versions, step.carried)
    text = task_note.with_line_text(set_properties(text, tied), line)
    folder = f"{snapshot.catalog.folder_of(step.project)}/Tasks"
    return vault.create(folder, _free_name(vault, folder, line.title), text)


def _follow_line(vault: Vault, step: FollowLine) -> bool:
    task, (note, line) = step.task, step.placed
    old_name, name = task_note.note_name(task.title), task_note.note_name(line.title)
    numbered = rf"{re.escape(old_name)}({re.escape(_BESIDE_A_NOTE)})?( \d+)?"
    is_named_by_us = name != old_name and re.fullmatch(numbered, title_of(task.page.path))
    is_renamed = is_named_by_us and not _is_named_in_a_property(vault, task.page.path)

    def change(text: str) -> str:
        title = parse(text).properties.get("title")
        if title == old_name or (title is None and is_named_by_us and not is_renamed):
            text = set_properties(text, {"title": name})
        text = task_note.with_fields(text, task.carried, step.carried)
        # Only similar words tie such a line to the task, and it may be other work.
        if not (line.link or task.knows_words(line) or is_continued(task.title, line.title)):
            text = task_note.with_earlier_text_kept(text)
        held, version = task.versions[-1], line.version
        if (held.details, task.title) != (version.details, line.title):
            if note.path == task.source:
                text = task_note.with_line_text(text, line)
            else:
                earlier_notes = [vault.index.text(path) for path in step.other_notes]
                text = task_note.with_copied_line_text(text, line, earlier_notes)
        tied = task_note.properties_from_line(line, note.path, step.versions, step.carried)
        return set_properties(text, tied)

    if not _edit(vault, task.page, change):
        return False
    if is_renamed:
        _rename(vault, task.page.path, line.title)
    return True


def _free_name(vault: Vault, folder: str, title: str) -> str:
    """Returns a name for the task that leaves the links to the person's own notes as they are."""
    name = task_note.note_name(title)
    other = vault.index.links.resolve(name)
    return name + _BESIDE_A_NOTE if other and posixpath.dirname(other) != folder else name


def _is_named_in_a_property(vault: Vault, path: str) -> bool:
    """Returns whether another note may link this one, as in `depends_on`."""
    name = json.dumps(title_of(path))[1:-1].lower()
    return any(
        path in vault.resolved(link_targets(list(entry.properties.values())), entry.path)
        for entry in vault.index.entries.values()
        if entry.path != path and name in entry.properties_json.lower()
        if entry.properties.get("council") != "view"  # we rewrite those after the rename
    )


def _rename(vault: Vault, path: str, title: str) -> None:
    """Renames a task after its line, unless the name is taken. The line's link is mended later."""
    folder, root = posixpath.dirname(path), vault.home.vault
    name = _free_name(vault, folder, title)
    new = f"{folder}/{name}.md"
    if vault.index.links.resolve(f"/{new}") is None and not (root / new).exists():
        (root / path).rename(root / new)
        vault.refresh(path)
        vault.wrote(new, typed_at=0)
