"""Finds the vault's folder of daily notes, for `init` to offer as one of a project's `folders`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from vault_council._capture.earlier_lines import list_earlier_lines
from vault_council._capture.sources import obsidian_setting
from vault_council._install.vault_files import update_dashboards
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._notes.catalog import is_inside
from vault_council._snapshot.command_session import Session
from vault_kit.edit import set_properties
from vault_kit.index import Index

_DATED_NOTE = re.compile(r"(?:^|/)\d{4}-\d\d-\d\d[^/]*\.md$")
_DATE_FOLDERS = re.compile(r"(?:^|/)\d{4}(?:[-/].*)?$")  # as in `Journal/2027/01`
_DAILY_NAME = re.compile(r"\b(?:daily|dailies|diary|journals?)\b[^/]*$", re.IGNORECASE)
_FEWEST_DATED_NOTES = 3  # unless the folder's name says what they are


def daily_notes_folder(index: Index) -> str | None:
    """Returns the folder that Obsidian's settings name, or else the one with most dated notes.

    The top of the vault is never returned, since that would be every note.
    """
    named = obsidian_setting(index, "daily-notes.json", "folder")
    return named or folder_of_dated_notes(index.under(""))


def folder_of_dated_notes(paths: Iterable[str]) -> str | None:
    dated = (posixpath.dirname(path) for path in paths if _DATED_NOTE.search(path))
    counts = Counter(_DATE_FOLDERS.sub("", folder) for folder in dated)
    likely = (
        f for f, count in counts.items() if count >= _FEWEST_DATED_NOTES or _DAILY_NAME.search(f)
    )
    return max(sorted(likely), key=counts.__getitem__, default="") or None


def folder_to_offer(session: Session, project: str) -> str | None:
    """Returns the folder of daily notes, unless the project's `folders` hold it already."""
    folder = daily_notes_folder(session.vault.index)
    return folder if folder and project not in projects_listing(session, folder) else None


def projects_listing(session: Session, folder: str) -> list[str]:
    """Returns the projects whose `folders`, as written, hold this one."""
    return [
        key
        for key, found in session.glance().catalog.project_notes.items()
        if found.note and any(not f or is_inside(f"{folder}/", f) for f in found.note.folders)
    ]


def add_folder(session: Session, project: str, folder: str) -> None:
    """Adds the folder to the project's `folders`, and allows that one."""
    catalog = session.snapshot().catalog
    found = catalog.project_notes[project]
    written = [*(found.note.folders if found.note else ()), folder]
    session.vault.update(found.path, lambda text: set_properties(text, {"folders": written}))
    allowed = load_allowed(session.home)
    if settings := allowed.projects.get(project):  # otherwise all its settings wait for `allow`
        folders = (*settings.folders, folder)
        list_earlier_lines(session.vault, catalog, {project: folders})
        allowed.projects[project] = settings.model_copy(update={"folders": folders})
        save_allowed(session.home, allowed)
        update_dashboards(session)
