"""Inbox notes that tell of a problem for as long as it stands."""

from vault_council._core.facts import NoteVersion, Problem
from vault_council._reporting.rules.notice_keys import notice_key
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_kit.edit import new_note, set_properties
from vault_kit.links import file_name, title_of
from vault_kit.note import digest
from vault_kit.properties import NoteError

_PROPERTIES = {"council", "status", "about", "written"}


def notify(vault: Vault, folder: str, problem: Problem) -> None:
    body = render("notes/notice.md", problem=problem)
    values = {"council": "notice", "status": "open", "about": notice_key(problem)}
    name = f"{problem.title} - {title_of(problem.path)}" if problem.path else problem.title
    text = new_note(values | {"written": digest(body)}, body)
    there = vault.index.entries.get(f"{folder}/Inbox/{file_name(name)}.md")
    if there and there.error:  # it may say just this, and another might be no easier to read
        raise NoteError(there.error)
    vault.create(f"{folder}/Inbox", file_name(name), text)


def withdraw(vault: Vault, page: NoteVersion) -> None:
    """Deletes the note, unless the person has written in it."""
    note = vault.index.read(page.path)
    if digest(note.body) == note.properties.get("written") and set(note.properties) <= _PROPERTIES:
        (vault.home.vault / page.path).unlink()
        vault.refresh(page.path)
    else:
        vault.update(page.path, lambda text: set_properties(text, {"status": "resolved"}))
