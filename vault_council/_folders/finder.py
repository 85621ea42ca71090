"""Keeps track of where a vault's folders are, as the index reads notes."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from vault_council._folders.rules import locate
from vault_council._folders.rules.locate import FolderMove, Landmark
from vault_council._notes import fields
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._notes.layout import (
    DEFAULT_COUNCIL_FOLDER,
    FolderPlace,
    Layout,
    Located,
    is_filed_in,
    save_layout,
)
from vault_council._state.home import VaultHome
from vault_kit.entry import Entry
from vault_kit.index import Index

_MARK = '"council": '


class FolderFinder:
    """Finds the council folder and the projects' folders, starting from the recorded layout."""

    def __init__(self, home: VaultHome, index: Index, recorded: Layout | None) -> None:
        self._home, self._index = home, index
        self._recorded = recorded
        self._landmarks: dict[str, Landmark] = {}
        self._located: Located | None = None
        self._note_names: set[str] = set()
        self._has_searched = False
        self._expect_notes_of(self.recorded)

    @property
    def recorded(self) -> Layout:
        return self._recorded or Layout()

    @property
    def located(self) -> Located:
        if self._located is None:
            self._located = locate.locate(self.recorded, self._landmarks, self._work_in)
            if self._recorded is None:
                self._located = self._located._replace(layout=_from_default(self._located.layout))
        return self._located

    @property
    def layout(self) -> Layout:
        return self.located.layout

    @property
    def moves(self) -> list[FolderMove]:
        """Returns the moves that have not been recorded yet."""
        return locate.moves_between(self._recorded, self.layout) if self._recorded else []

    def see(self, paths: Iterable[str]) -> None:
        """Takes in notes that have changed."""
        is_unsure = bool(self._located and (self._located.strays or self._lost()))
        for path in paths:
            before = self._landmarks.pop(path, None)
            if landmark := self._landmark(path):
                self._landmarks[path] = landmark
            if landmark != before or is_unsure:
                self._located = None

    def is_in_place(self) -> bool:
        """Returns whether the disk still has each folder where the index last saw it."""
        layout, vault = self.layout, self._home.vault
        notes = [each.note for each in layout.projects.values() if each.note in self._index.entries]
        council = layout.council.folder
        was_there = any(path.startswith(f"{council}/") for path in self._landmarks)
        is_there = (vault / council).is_dir() or not was_there
        return is_there and all(_exists(vault / note) for note in notes)

    def is_as_recorded(self) -> bool:
        """Returns whether no folder is on its way, or yet to be found."""
        return not (self.moves or self._lost(newly=True))

    def missing_folders(self) -> list[str]:
        """Returns the last places of the folders that are nowhere to be seen."""
        layout = self.layout
        is_there = any(path.startswith(f"{layout.council.folder}/") for path in self._landmarks)
        lost = [layout.projects[key].folder for key in self._lost()]
        return lost if is_there else [layout.council.folder, *lost]

    def needs_search(self) -> bool:
        """Returns whether a folder has left its place, or is being looked for the first time."""
        if self._has_searched:
            return False
        is_missing = not (self._home.vault / self.layout.council.folder).is_dir()
        return not self.is_as_recorded() or (is_missing and not self.layout.council.is_lost)

    def finish_search(self) -> None:
        """Ends a search, after the index has looked at every note."""
        if self._lost():  # a project's note without properties has no entry, and so is not seen
            every = self._index.under("")
            self.see([path for path in every if posixpath.basename(path) in self._note_names])
        self._has_searched = True

    def came_whole(self, move: FolderMove) -> bool:
        """Returns whether a folder was moved in one step, and not file by file."""
        has_same_files = not set(move.old.stamps).isdisjoint(move.new.stamps)
        old, new = f"{move.old.folder}/", f"{move.new.folder}/"
        left = (p for p in self._index.entries if p.startswith(old) and not p.startswith(new))
        return has_same_files and (new.startswith(old) or old.startswith(new) or not any(left))

    def remember(self, now: float, *, marks_lost: bool = False) -> None:
        """Records the present layout, if it has changed."""
        layout, moves = locate.with_backups(self.located, now), self.moves
        if not layout.projects:  # `init` has yet to choose the place
            return
        if moves or (layout.former and self._recorded is None):
            self._move_permissions(layout)
        if moves:
            left_at = layout.left_at | {old.folder: now for old, _ in moves}
            layout = layout.model_copy(update={"left_at": left_at})
        if marks_lost and self._has_searched:
            layout = self._with_lost_marked(layout)
        self.record(layout)

    def record(self, layout: Layout) -> None:
        """Makes this the layout from which the next search starts."""
        if layout != self._recorded:
            save_layout(self._home, layout)
            self._recorded, self._located = layout, None
            self._expect_notes_of(layout)
        self._has_searched = False

    def _with_lost_marked(self, layout: Layout) -> Layout:
        lost = {"is_lost": True}
        projects = {key: layout.projects[key].model_copy(update=lost) for key in self._lost()}
        has_council = (self._home.vault / layout.council.folder).is_dir()
        council = layout.council if has_council else layout.council.model_copy(update=lost)
        return layout.model_copy(
            update={"council": council, "projects": layout.projects | projects}
        )

    def _lost(self, *, newly: bool = False) -> list[str]:
        """Returns the projects whose notes are nowhere to be seen."""
        lost = self.layout.projects.keys() - self.located.project_notes.keys()
        return [key for key in lost if not (newly and self.layout.projects[key].is_lost)]

    def _move_permissions(self, layout: Layout) -> None:
        """Keeps what `council allow` accepted of the notes that have moved."""
        allowed = load_allowed(self._home)
        checks = {layout.current_path(path): each for path, each in allowed.checks.items()}
        own_setup = [layout.current_path(mark) for mark in allowed.own_setup]
        moved = allowed.model_copy(update={"checks": checks, "own_setup": own_setup})
        if moved != allowed:
            save_allowed(self._home, moved)

    def _expect_notes_of(self, layout: Layout) -> None:
        self._note_names = {posixpath.basename(each.note) for each in layout.projects.values()}

    def _landmark(self, path: str) -> Landmark | None:
        entry = self._index.entries.get(path)
        is_expected = "/" in path and posixpath.basename(path) in self._note_names
        if entry is None and is_expected and self._index.stamp(path):
            entry = self._index.entry(path)
        if entry is None:
            return None
        kind = _declared_kind(entry)
        if not (is_expected or locate.may_be_landmark(path, kind)):
            return None
        named = entry.properties.get("id")
        return Landmark(kind, str(named) if named else None, entry.stamp, entry.digest)

    def _work_in(self, folder: str) -> int:
        prefix, entries = f"{folder}/", self._index.entries.items()
        marked = (
            p for p, entry in entries if p.startswith(prefix) and _MARK in entry.properties_json
        )
        return sum(is_filed_in(path, folder) for path in marked)


def _exists(note: Path) -> bool:
    return os.path.exists(note) or os.path.exists(note.with_name(f".{note.name}.icloud"))


def _declared_kind(entry: Entry) -> str | None:
    kind = fields.word(entry.properties.get("council")) if _MARK in entry.properties_json else None
    return kind if isinstance(kind, str) else None


def _from_default(layout: Layout) -> Layout:
    """Takes folders that this machine has no record of to have started in their default places."""
    moves = [
        FolderMove(FolderPlace(folder=f"{DEFAULT_COUNCIL_FOLDER}/{key}"), place)
        for key, place in layout.projects.items()
        if place.folder != f"{DEFAULT_COUNCIL_FOLDER}/{key}"
    ]
    return locate.with_moves(layout, moves)
