"""Writes an inbox note for each problem, and removes it when the problem is gone."""

from vault_council._core.facts import NoteVersion, Problem
from vault_council._reporting.rules.notice_keys import notice_key
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_kit.edit import new_note, set_properties
from vault_kit.links import file_name, title_of
from vault_kit.note import Note, digest
from vault_kit.properties import NoteError

_PROPERTIES = {"council", "status", "about", "written"}


def notify(vault: Vault, folder: str, problem: Problem) -> None:
    """Writes a notice of the problem into the inbox of the project in `folder`."""
    body = render("notes/notice.md", problem=problem)
    values = {"council": "notice", "status": "open", "about": notice_key(problem)}
    name = f"{problem.title} - {title_of(problem.path)}" if problem.path else problem.title
    text = new_note(values | {"written": digest(body)}, body)
    existing = vault.index.entries.get(f"{folder}/Inbox/{file_name(name)}.md")
    if existing and existing.error:  # it may be this very notice, so a second would not help
        raise NoteError(existing.error)
    vault.create(f"{folder}/Inbox", file_name(name), text)


def is_unedited_notice(note: Note) -> bool:
    is_as_written = digest(note.body) == note.properties.get("written")
    return is_as_written and set(note.properties) <= _PROPERTIES


def withdraw(vault: Vault, page: NoteVersion) -> None:
    """Deletes the notice. If the user has written in it, it is marked resolved instead."""
    if is_unedited_notice(vault.index.read(page.path)):
        (vault.home.vault / page.path).unlink()
        vault.refresh(page.path)
    else:
        vault.update(page.path, lambda text: set_properties(text, {"status": "resolved"}))
