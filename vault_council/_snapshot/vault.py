"""Gives access to a vault: its catalogued notes, when each was last edited, and safe writes."""

from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from vault_council._core.facts import NoteVersion
from vault_council._core.summaries import TaskSummary
from vault_council._core.user_input import QUIET_SECONDS, SETTLE_SECONDS
from vault_council._folders.finder import FolderFinder
from vault_council._issues.untrusted_notes import MarkedNotes
from vault_council._notes.allowed_settings import Allowed
from vault_council._notes.catalog import Catalog, Cataloguer
from vault_council._notes.layout import Layout, Located, deepest_around, load_layout
from vault_council._snapshot import cache_folder
from vault_council._snapshot.summaries.cache import SummaryCache
from vault_council._state.home import VaultHome
from vault_kit.body import Body
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.properties import NoteError
from vault_kit.search import Search
from vault_kit.writer import Writer

if TYPE_CHECKING:
    from vault_council._ranking.history import TaskHistory

# A note outside our folder that has none of these is not parsed.
_WORDS = ("council", "privacy", "playbook", "output_of")

Reading = TypeVar("Reading")


class Vault:
    """Keeps the note index, the catalog and the task summaries in step with each other."""

    def __init__(self, home: VaultHome, hold_seconds: float) -> None:
        self.home = home
        cache_folder.move_old_caches(home)
        recorded = load_layout(home)
        kept = _outermost((recorded or Layout()).folders)
        self.index = Index(home.vault, cache_folder.index_file(home.cache), kept, _WORDS)
        self.folders = FolderFinder(home, self.index, recorded)
        self.cataloguer = Cataloguer(self.index)
        self.search = Search(self.index, cache_folder.search_file(home.cache))
        self.writer = Writer(home.vault, hold_seconds)
        self._seen: dict[str, dict[str, tuple[Hashable, float]]] = {}
        self._readings: dict[str, tuple[str, object]] = {}
        self.summary_cache = SummaryCache(
            cache_folder.summaries_file(home.cache), self.index, self.cataloguer.update
        )
        self.has_snapshot = False  # after the first snapshot, a change is known to be recent
        self._edited_while_cached: set[str] = set()  # notes of cached tasks that we saw change
        self._located: Located | None = None
        self.folders.see(self.index.entries.keys() - self.summary_cache.summaries.by_path.keys())
        self._use_folders()

    @property
    def council_folder(self) -> str:
        return self.folders.layout.council.folder

    def search_for_folders(self) -> set[str]:
        """Looks through the whole vault for a folder that has moved. Returns what had changed."""
        self.take_in(changed := self.index.rescan())
        self.folders.finish_search()
        self._use_folders()
        return changed

    def _use_folders(self) -> bool:
        """Brings everything in line with where the folders are. Returns whether one was new."""
        before, located = self._located, self.folders.located
        if located == before:
            return False
        self._located, layout = located, located.layout
        self.cataloguer.use(located)
        self.index.links.follow = layout.current_path if layout.former else None
        self.writer.movable_folders = [*layout.folders, *layout.former] if layout.projects else ()
        if before and before.layout.folders == layout.folders:
            return False
        for old, new in self.folders.moves:
            self.writer.folder_moved(old.folder, new.folder)
        self.cataloguer.update(
            self.index.entries.keys() - self.summary_cache.summaries.by_path.keys()
        )
        self.take_in(self.index.keep(_outermost(layout.folders)))
        return True

    @cached_property
    def history(self) -> "TaskHistory":
        from vault_council._ranking.history import TaskHistory  # most commands rank nothing

        return TaskHistory(self.index, cache_folder.history_file(self.home.cache))

    @cached_property
    def marked_notes(self) -> MarkedNotes:
        """The notes that are marked as holding text from an issue."""
        return MarkedNotes(self.index)

    def catalog(self, allowed: Allowed) -> Catalog:
        projects = self.cataloguer.catalog(allowed).projects.values()
        self.take_in(self.index.keep(f for each in projects for f in each.settings.folders))
        return replace(
            self.cataloguer.catalog(allowed), cached=self.summary_cache.summaries.by_path
        )

    def take_in(self, paths: set[str]) -> bool:
        """Takes in paths that the index has read again, and returns whether any may be ours."""
        for gone in (path for path in paths if path not in self.index.entries):
            self._seen.pop(gone, None)
            self._readings.pop(gone, None)
        cached_before = self.summary_cache.summaries.by_path
        self.summary_cache.invalidate_edited(paths)
        live = {path for path in paths if path not in self.summary_cache.summaries.by_path}
        for path in live if self.has_snapshot else ():
            if path in cached_before and path in self.index.entries and path not in self._seen:
                self._record_edit(path, cached_before[path])
        self.folders.see(live)
        return self.cataloguer.update(live) | self._use_folders()

    def cache_tasks(self, tasks: Collection[TaskSummary], now: float) -> None:
        """Replaces these tasks by their summaries, and frees what was parsed from their notes."""
        self.summary_cache.put(tasks)
        for path in (path for each in tasks for path in each.notes):
            self.cataloguer.set_aside([path])
            self._readings.pop(path, None)
            self._edited_while_cached.discard(path)
            moments = [at for _, at in self._seen.get(path, {}).values()]
            if max([self.index.entries[path].modified, *moments]) < now - SETTLE_SECONDS:
                self._seen.pop(path, None)

    def _record_edit(self, path: str, task: TaskSummary) -> None:
        """Records an edit to a cached task's note, any part of which may have changed just now."""
        place = task.notes.index(path)
        if self.index.entries[path].digest != task.digests[place]:
            self._seen[path] = {"body": (task.bodies[place], 0), "save": (task.digests[place], 0)}
            self._edited_while_cached.add(path)

    def refresh(self, *paths: str) -> None:
        self.take_in(self.index.refresh(paths))

    def since(self, entry: Entry, part: str, value: Hashable, now: float, *, body: bool) -> float:
        """Returns the time since which a part of a note has had this value.

        A change that we see happen dates from now, since sync keeps the other device's times.
        """
        seen = self._seen.setdefault(entry.path, {})
        if part not in seen and entry.path in self._edited_while_cached:
            seen[part] = value, now
        elif part not in seen:
            seen[part] = value, min(now, entry.body_modified if body else entry.modified)
        elif seen[part][0] != value or seen[part][1] > now:  # or the clock was set back
            seen[part] = value, now
        return seen[part][1]

    def page(self, entry: Entry, now: float) -> NoteVersion:
        """Returns the note's current version, with the time at which a person last typed in it."""
        typed_at = self.since(entry, "body", entry.body_digest, now, body=True)
        if entry.properties.get("written") == entry.body_digest:  # a notice, as we left it
            typed_at = 0
        # One save of the properties is a choice. Another soon after it is typing.
        seen = self._seen[entry.path]
        saved, saved_at = seen.setdefault("save", (entry.digest, 0))
        if saved != entry.digest:
            seen["save"] = entry.digest, now
            if 1 < now - saved_at < QUIET_SECONDS:
                typed_at = now
                seen["body"] = entry.body_digest, now
        return NoteVersion(entry.path, entry.digest, entry.properties, typed_at)

    def resolved(self, links: Iterable[str], source: str) -> tuple[str, ...]:
        return tuple(filter(None, (self.index.links.resolve(link, source) for link in links)))

    def reading(self, entry: Entry, read: Callable[[Body], Reading]) -> Reading:
        """Returns `read` of the note's body, which is parsed again only when it has changed."""
        known = self._readings.get(entry.path)
        if known is None or known[0] != entry.body_digest:
            body = ""
            with suppress(OSError, NoteError):  # it has changed again, and the index will say so
                body = self.index.read(entry.path).body
            known = self._readings[entry.path] = entry.body_digest, read(Body(body))
        return known[1]  # type: ignore[return-value]

    def create(self, folder: str, name: str, text: str) -> str:
        path = self.writer.create_unique(folder, name, text)
        self.wrote(path, typed_at=0)
        return path

    def create_numbered(self, folder: str, name: str, text: str) -> str:
        """Like `create`, for a name that has an id of ours, and so is nearly always free.

        It asks the index first, since listing a folder of thousands of reports would slow a start.
        """
        path = f"{folder}/{name}.md"
        if self.index.links.resolve(f"/{path}") or not self.writer.create(path, text):
            return self.create(folder, name, text)
        self.wrote(path, typed_at=0)
        return path

    def update(self, path: str, change: Callable[[str], str]) -> bool:
        """Applies `change` to a note's text, and returns whether that changed it."""
        try:
            written = self.writer.update(path, change) is not None
        finally:
            self.refresh(path)
        if written:
            self.wrote(path, self._seen.get(path, {}).get("body", (None, 0))[1])
        return written

    def wrote(self, path: str, typed_at: float) -> None:
        """Records a write of our own, so that it is not taken for a person's typing."""
        self.refresh(path)
        if entry := self.index.entries.get(path):
            self._seen.setdefault(path, {})["body"] = entry.body_digest, typed_at
            self._seen[path]["save"] = entry.digest, self._seen[path].get("save", (None, 0))[1]


def _outermost(folders: Collection[str]) -> list[str]:
    return [each for each in dict.fromkeys(folders) if not deepest_around(each, folders)]
