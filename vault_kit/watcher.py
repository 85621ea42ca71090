"""Keeps an index fresh. File events are only hints of where to look, so it also rescans.

What a task may be waiting for is done in `catch_up`. All else is done in small steps.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from vault_kit import clock
from vault_kit._files import is_note
from vault_kit.index import Index
from vault_kit.search import Search

__all__ = ["Watcher"]

RESCAN_SECONDS = 60.0
POLL_SECONDS = 2.0  # where the system gives no events
_RESCAN_SHARE, _POLL_SHARE = 0.002, 0.02  # of a core; in a large vault they come less often
_SAVE_SECONDS = 0.5
_REPLACE_SECONDS = 0.1  # some editors save by removing or emptying the file, then writing it
_AT_ONCE, _IN_A_STEP = 2000, 200  # notes
_MAX_FOLDER_HINTS = 20
# These take a watch, and then say nothing of what another machine writes.
_REMOTE = ("nfs", "cifs", "smb", "9p", "drvfs", "virtiofs", "vboxsf", "fuse.")
_WRITES: list[type[events.FileSystemEvent]] = [  # reading emits events too
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Watches a vault. `on_change` is called, on any thread, when `catch_up` has work to do."""

    def __init__(
        self, index: Index, on_change: Callable[[], None], search: Search | None = None
    ) -> None:
        index.saves_at_once = False
        self._index = index
        self._on_change = on_change
        self._search = search
        self._lock = threading.Lock()
        self._hints: set[str] = set()
        self._folders = {""}
        self._changed: set[str] = set()
        self._observer: BaseObserver | None = None
        self._watched_inode = 0
        self._rescan: Iterator[set[str]] | None = None
        self._rescan_cost = 0.0
        self._rescan_at = self._poll_at = self._save_at = float("inf")
        self._total = 0

    @property
    def progress(self) -> tuple[int, int] | None:
        """Returns how many notes have been read and how many there are, or None if none is left."""
        left = len(self._index.unread) + (self._search.backlog if self._search else 0)
        self._total = max(self._total, left) if left else 0
        if not left:
            return None
        notes = min(self._total, len(self._index)) or 1  # a searched note is in both counts
        return notes * (self._total - left) // self._total, notes

    def seconds_to_rescan(self) -> float:
        """Returns the time until `step` has something to do."""
        if self._rescan or self._folders or self.progress:
            return 0
        return max(0, min(self._rescan_at, self._poll_at, self._next_save()) - clock.monotonic())

    def hint(self, path: str | None) -> None:
        """Has the next `catch_up` read this note again; or all notes, given None."""
        with self._lock:
            if path is None:
                self._folders.add("")
            else:
                self._hints.add(path)
        self._on_change()

    def catch_up(self) -> set[str]:
        """Updates the index, and returns the paths that changed. Raises if the vault is gone."""
        if any(self._vanished(path) for path in self._hints.copy()):
            clock.sleep(_REPLACE_SECONDS)
        if not (self._hints or self._folders):
            self.step()
        if self._search:
            self._search.end_transaction()
        with self._lock:
            hints, self._hints = self._hints, set()
            folders, self._folders = self._folders, set()
        try:
            self._look({""} if "" in folders or len(folders) > _MAX_FOLDER_HINTS else folders)
        except OSError:
            with self._lock:
                self._folders.add("")
            raise
        changed, self._changed = self._changed | self._index.refresh(hints), set()
        return changed

    def step(self) -> bool:
        """Does a few milliseconds of background work, and returns whether any was due."""
        index, now = self._index, clock.monotonic()
        try:
            if self._folders:
                self._on_change()
                return False
            if now >= self._poll_at:
                self._poll()
            elif index.unread:
                self._found(index.read_on(_IN_A_STEP), always_notify=not index.unread)
            elif now >= self._next_save():
                self._save_at = float("inf")
                index.save()
                index.links.prepare()
            elif self._search and self._search.backlog:
                self._search.step()
            elif self._rescan or now >= self._rescan_at:
                self._rescan_on()
            else:
                return False
        except OSError:
            self.hint(None)  # and `catch_up` says what is wrong
            return False
        return True

    def close(self) -> None:
        self._stop()
        self._index.save()
        if self._search:
            self._search.end_transaction()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self.hint(None)
            return
        for raw in filter(None, (event.src_path, event.dest_path)):
            path = os.path.relpath(os.fsdecode(raw), self._index.root).replace(os.sep, "/")
            if path != "." and any(part.startswith(".") for part in path.split("/")):
                continue
            with self._lock:
                if event.is_directory:  # one that moves gives no events for its notes
                    self._folders.add("" if path == "." else f"{path}/")
                else:
                    self._hints.add(path)
            if event.is_directory or is_note(path):
                self._on_change()

    def _vanished(self, path: str) -> bool:
        try:
            return path in self._index.entries and not os.path.getsize(self._index.root / path)
        except OSError:
            return True

    def _found(self, changed: set[str], *, always_notify: bool = False) -> None:
        self._changed |= changed
        if always_notify or not self._index.entries.keys().isdisjoint(changed):
            self._on_change()

    def _next_save(self) -> float:
        if not self._index.is_saved:
            self._save_at = min(self._save_at, clock.monotonic() + _SAVE_SECONDS)
        return self._save_at

    def _look(self, folders: set[str]) -> None:
        unread, began = len(self._index.unread), clock.thread_time()
        if "" in folders:
            self._watch()
        elif folders and self._poll_at == float("inf") and not _can_watch(self._index.root):
            self._stop()  # a new folder has been left unwatched, and nothing says so
            self._watch()
        for folder in folders:
            for changed in self._index.look(folder):
                self._changed |= changed
        if "" in folders:
            self._rescanned(clock.thread_time() - began)
            self._save_at = clock.monotonic() + _SAVE_SECONDS
        self._changed |= self._index.read_on(min(_AT_ONCE, len(self._index.unread) - unread))

    def _rescan_on(self) -> None:
        began = clock.thread_time()
        if self._rescan is None:
            self._watch()
            self._rescan, self._rescan_cost = self._index.look(), 0
        changed = next(self._rescan, None)
        self._rescan_cost += clock.thread_time() - began
        if changed is None:
            self._rescanned(self._rescan_cost)
        elif changed:
            self._found(changed, always_notify=True)

    def _rescanned(self, cost: float) -> None:
        self._rescan = None
        self._rescan_at = clock.monotonic() + max(RESCAN_SECONDS, cost / _RESCAN_SHARE)

    def _poll(self) -> None:
        began, self._poll_at = clock.thread_time(), clock.monotonic() + POLL_SECONDS
        changed = self._index.rescan_kept()
        cost = clock.thread_time() - began
        self._poll_at = clock.monotonic() + max(POLL_SECONDS, cost / _POLL_SHARE)
        self._found(changed, always_notify=bool(changed))

    def _watch(self) -> None:
        root = self._index.root
        inode = root.stat().st_ino
        # An observer outlives its emitters, which end when the root is deleted.
        alive = self._observer and all(each.is_alive() for each in self._observer.emitters)
        if not alive or inode != self._watched_inode:
            self._stop()
            self._observer, self._watched_inode = self._observe(), inode
        silent = self._observer is None or self._is_remote() or self._index.keeps_linked_folder()
        self._poll_at = clock.monotonic() + POLL_SECONDS if silent else float("inf")

    def _observe(self) -> BaseObserver | None:
        observer = Observer()
        try:
            observer.schedule(self, str(self._index.root), recursive=True, event_filter=_WRITES)
            observer.start()
        except OSError:  # out of inotify watches
            return None
        return observer

    def _is_remote(self) -> bool:
        return _is_remote(self._index.root)

    def _stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None


def _can_watch(folder: Path) -> bool:
    """Returns whether the system has a watch to spare."""
    observer = Observer()
    try:
        observer.schedule(events.FileSystemEventHandler(), str(folder))
        observer.start()
    except OSError:
        return False
    observer.stop()
    return True


def _is_remote(root: Path) -> bool:
    with suppress(OSError, ValueError):
        table = Path("/proc/self/mounts").read_text(errors="replace")
        mounts = {
            row[1].replace(r"\040", " "): row[2] for row in map(str.split, table.splitlines())
        }
        return mounts[max(filter(root.is_relative_to, mounts), key=len)].startswith(_REMOTE)
    return False
