"""Tells when a move has finished. Sync delivers one file by file, and in any order.

Until then the vault is half in each place. A task may be there without its report, or without the
plan that makes it private, so the daemon does nothing.
"""

import posixpath
from collections.abc import Iterable, Iterator, Set
from math import inf

from vault_council._folders.finder import FolderFinder
from vault_council._notes.layout import deepest_around, is_filed_in, path_within
from vault_kit.index import Index
from vault_kit.links import fold

STILL_SECONDS = 20.0  # for which no file must have come or gone
OVERDUE_SECONDS = 120.0  # the same, while a note that was seen leaving has not arrived
_PRIVACY_SOURCES = ("playbooks", "chains", "plans", "plan.md")


class Arrival:
    """Watches notes come and go, for signs of a move and for its end."""

    def __init__(self, finder: FolderFinder, index: Index) -> None:
        self._finder, self._index = finder, index
        self._known = set(index.entries)
        self._private = set(filter(self._makes_others_private, index.entries))
        self._left: dict[str, float] = {}  # when each note left one of the folders
        self._suspected: set[str] = set()  # folders to which notes seem to be moving
        self._changed_at: float | None = None  # None while nothing is under way
        self._has_looked = False
        self._came_or_went: set[str] = set()
        index.listeners.append(self._note_changed)

    def see(self, changed: Set[str], now: float) -> None:
        """Takes in the notes that have come or gone. Only those in `changed` are not our doing."""
        entries, paths, self._came_or_went = self._index.entries, self._came_or_went, set()
        came = {path for path in paths if path in entries and path not in self._known}
        went = {path for path in paths if path not in entries and path in self._known}
        self._known |= came
        self._known -= went
        self._private.update(filter(self._makes_others_private, entries.keys() & changed))
        came, went = came & changed, went & changed
        if self._changed_at is None and self._left and not self._finder.moves:
            self._forget_deleted(now - STILL_SECONDS)
        ours = self._finder.recorded.folders
        self._left |= {path: now for path in went if deepest_around(path, ours)}
        if self._has_looked and (came or went):
            mirrors = {folder for path in came for folder in self._mirrors_of(path)}
            self._suspected |= mirrors
            goes_on = self._changed_at is not None and self._involves_any(came | went)
            if mirrors or goes_on or not self._private.isdisjoint(went):
                self._changed_at = now
        self._private -= went - self._left.keys()
        self._has_looked = True

    def begin(self, now: float) -> None:
        """Starts waiting, unless that has begun already."""
        if self._changed_at is None:
            self._changed_at = now

    def is_under_way(self, now: float) -> bool:
        moves = self._finder.moves
        if moves and all(map(self._finder.came_whole, moves)):
            return False
        if moves:
            self.begin(now)
        if self._changed_at is None:
            return False
        self._changed_at = min(self._changed_at, now)  # the clock may have been set back
        is_overdue = bool(moves or self._suspected) and any(self._awaited())
        return now < self._changed_at + (OVERDUE_SECONDS if is_overdue else STILL_SECONDS)

    def awaited_private_notes(self) -> list[str]:
        """Returns the new paths of the notes that make others private, and have not arrived."""
        layout = self._finder.layout
        moved = (p for p in self._awaited() if p in self._private and layout.current_path(p) != p)
        return sorted(map(layout.current_path, moved))

    def end(self) -> None:
        if self._changed_at is not None or self._finder.moves:
            self._changed_at, self._suspected = None, set()
            self._forget_deleted(inf)

    def _forget_deleted(self, before: float) -> None:
        """Stops expecting the notes that left before then, unless their whole folder is missing."""
        missing = self._finder.missing_folders()
        deleted = [p for p, at in self._left.items() if at < before]
        for path in (each for each in deleted if not deepest_around(each, missing)):
            del self._left[path]
            if path not in self._index.entries:
                self._private.discard(path)

    def _note_changed(self, path: str) -> None:
        if (path in self._index.entries) != (path in self._known):
            self._came_or_went.add(path)

    def _involves_any(self, paths: Iterable[str]) -> bool:
        layout = self._finder.layout
        folders = [*layout.folders, *layout.former, *self._suspected]
        return any(deepest_around(path, folders) for path in paths)

    def _awaited(self) -> Iterator[str]:
        """Yields the notes that have left, and are in none of the places to which they may go."""
        layout, recorded = self._finder.layout, self._finder.recorded
        for path in self._left:
            inner = path_within(path, deepest_around(path, recorded.folders) or "")
            places = [path, layout.current_path(path), *(f"{f}/{inner}" for f in self._suspected)]
            is_renamed_note = any(each.note == path for each in recorded.projects.values())
            if not (is_renamed_note or any(each in self._index for each in places)):
                yield path

    def _mirrors_of(self, path: str) -> Iterator[str]:
        """Yields the folder in which a new note has the same place as one in a folder of ours."""
        ours, folder = self._finder.recorded.folders, path
        while folder := posixpath.dirname(folder):
            if folder in ours:
                return
            if is_filed_in(path, folder):
                twins = (f"{each}/{path_within(path, folder)}" for each in ours)
                if any(twin in self._known or twin in self._left for twin in twins):
                    yield folder

    def _makes_others_private(self, path: str) -> bool:
        if '"privacy": ' not in self._index.entries[path].properties_json:
            return False
        return any(part in _PRIVACY_SOURCES for part in fold(path).split("/")[-2:])
