"""Keeps an index fresh. File events are only hints of where to look, so it also rescans."""

import os
import threading
import time
from collections.abc import Callable

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from vault_kit._index import Index

RESCAN_SECONDS = 60.0
POLL_SECONDS = 2.0  # where the system gives no events
_REPLACE_SECONDS = 0.1  # some editors save by removing or emptying the file, then writing it
_WRITES: list[type[events.FileSystemEvent]] = [  # reading emits events too
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """`wake` is called, on another thread, when `catch_up` has something to do."""

    def __init__(self, index: Index, wake: Callable[[], None]) -> None:
        self._index = index
        self._wake = wake
        self._lock = threading.Lock()
        self._hints: set[str] = set()
        self._observer: BaseObserver | None = None
        self._watched_inode = 0
        self._rescan_at = 0.0

    def seconds_to_rescan(self) -> float:
        return max(0, self._rescan_at - time.monotonic())

    def hint(self, path: str | None) -> None:
        """Has the next `catch_up` read this note again; or all notes, given None."""
        with self._lock:
            if path is None:
                self._rescan_at = 0
            else:
                self._hints.add(path)
        self._wake()

    def catch_up(self) -> set[str]:
        """Updates the index, and returns the paths that changed. Raises if the vault is gone."""
        if any(self._vanished(path) for path in self._hints.copy()):
            time.sleep(_REPLACE_SECONDS)
        with self._lock:
            hints, self._hints = self._hints, set()
            due = not self.seconds_to_rescan()
            if due:
                self._rescan_at = time.monotonic() + RESCAN_SECONDS
        try:
            changed = self._rescan() if due else set()
        except OSError:
            self._rescan_at = time.monotonic() + POLL_SECONDS
            raise
        return changed | self._index.refresh(hints)

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for raw in filter(None, (event.src_path, event.dest_path)):
            path = os.path.relpath(os.fsdecode(raw), self._index.root).replace(os.sep, "/")
            if path != "." and any(part.startswith(".") for part in path.split("/")):
                continue
            if event.is_directory:
                self.hint(None)  # a folder that moves gives no events for its notes
            elif path.lower().endswith(".md"):
                self.hint(path)

    def _vanished(self, path: str) -> bool:
        try:
            return path in self._index.entries and not os.path.getsize(self._index.root / path)
        except OSError:
            return True

    def _rescan(self) -> set[str]:
        inode = self._index.root.stat().st_ino
        # An observer outlives its emitters, which end when the root is deleted.
        alive = self._observer and all(each.is_alive() for each in self._observer.emitters)
        if not alive or inode != self._watched_inode:
            self.close()
            self._observer, self._watched_inode = self._observe(), inode
        if self._observer is None:
            self._rescan_at = time.monotonic() + POLL_SECONDS
        return self._index.rescan()

    def _observe(self) -> BaseObserver | None:
        observer = Observer()
        try:
            observer.schedule(self, str(self._index.root), recursive=True, event_filter=_WRITES)
            observer.start()
        except OSError:  # out of inotify watches
            return None
        return observer
