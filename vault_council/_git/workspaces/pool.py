"""Records which lease has which workspace folder.

A lease is a named claim on one folder. The table is a folder of empty files, each named for its
row. So a change is one rename: a crash cannot leave it half done, and if two processes try it only
one succeeds. Only the daemon adds rows.
"""

import os
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal, cast

from vault_council._git.workspaces.files import is_folder, remove
from vault_council._jobs.job import git_objects_of
from vault_council._state.home import VaultHome

FolderStatus = Literal[
    "leased",
    "parked",  # its work is on the branch, so the folder may be given to another lease
    "used",  # released, and not yet reset
    "busy",  # being reset, filled or deleted by pool maintenance
    "idle",
]


@dataclass(frozen=True)
class Place:
    """One row of the pool's table: a folder, its status and its lease."""

    slot: int
    kind: str  # only a lease of the same kind may reuse the folder; if empty, none may
    status: FolderStatus
    lease: str = ""

    @property
    def name(self) -> str:
        """Returns the folder's name: its slot number, or its lease if it is never reused."""
        return str(self.slot) if self.kind else self.lease

    @property
    def row(self) -> str:
        """Returns the name of the file that stores this row."""
        return f"{self.slot},{self.kind},{self.status},{self.lease}"


class Pool:
    """The table of one vault's workspace folders. Use `pool_of()` to get the shared instance."""

    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.trash = home.root / "trash"
        self.conversations = home.root / "conversations"  # private homes of evicted leases
        self.histories = home.root / "histories"  # the packs that `history: full` shares
        self.note_copies = home.root / "note-copies"  # what jobs find in `.council/knowledge`
        self.changed = threading.Event()
        self.maintenance_lock = threading.Lock()  # held while pool maintenance has a busy place
        self._table = home.root / "pool"
        self._lock = threading.RLock()

    def places(self) -> list[Place]:
        """Returns every row of the table."""
        with self._lock:
            rows = [row.split(",", 3) for row in names_in(self._table) if row.count(",") >= 3]
        return [
            Place(int(n), kind, cast(FolderStatus, status), lease)
            for n, kind, status, lease in rows
        ]

    def having(self, status: FolderStatus) -> list[Place]:
        """Returns the places with this status, most recently used first."""

        def last_used(place: Place) -> int:
            with suppress(FileNotFoundError):
                return (self._table / place.row).stat().st_mtime_ns
            return 0

        found = (each for each in self.places() if each.status == status)
        return sorted(found, key=last_used, reverse=True)

    def find(self, lease: str) -> Place | None:
        return next((each for each in self.places() if each.lease == lease), None)

    def take(self, lease: str, kind: str) -> Place:
        """Leases the lease's own place, or else a free one of this kind, or else a new one."""
        found = self._reuse(lease, kind)
        if not found and any(each.kind == kind for each in self.having("busy")):
            with self.maintenance_lock:  # the busy one will be ready sooner than a new one
                found = self._reuse(lease, kind)
        return found or self.add(kind, "leased", lease)

    def add(self, kind: str, status: FolderStatus, lease: str = "") -> Place:
        """Adds a row in the lowest free slot, and clears any old files under its name."""
        with self._lock:
            slots = {each.slot for each in self.places()}
            place = Place(next(n for n in count(1) if n not in slots), kind, status, lease)
            self._table.mkdir(parents=True, exist_ok=True)
            self.clear(place.name, keep_home=not kind)
            (self._table / place.row).touch()
        return place

    def mark_least_recent(self, place: Place) -> None:
        """Marks the place as the least recently used, so that others are reused before it."""
        os.utime(self._table / place.row, (0, 0))

    def move(self, place: Place, status: FolderStatus, lease: str = "") -> Place | None:
        """Changes a place's status and lease. Returns None if someone else changed it first."""
        moved = replace(place, status=status, lease=lease)
        with self._lock, suppress(FileNotFoundError):
            (self._table / place.row).rename(self._table / moved.row)
            if place.status == "leased":
                os.utime(self._table / moved.row)
            return moved
        return None

    def drop(self, place: Place, *, keep_home: bool = False) -> None:
        """Removes a place's folders and its row."""
        self.clear(place.name, keep_home=keep_home)
        (self._table / place.row).unlink(missing_ok=True)

    def clear(self, name: str, *, keep_home: bool = False) -> None:
        """Discards the workspace of this name, what git knows of it and, by default, its home."""
        self.discard(self.home.private_git_dirs / name)
        self.discard(self.home.workspaces / name)
        self.discard(git_objects_of(self.home.workspaces / name))
        if not keep_home:
            self.discard(self.home.homes / name)

    def discard(self, path: Path) -> None:
        """Removes a path quickly, by moving a folder to the trash, which is emptied later."""
        if is_folder(path):
            with suppress(OSError):
                self.trash.mkdir(exist_ok=True)
                path.rename(self.trash / uuid.uuid4().hex)
                # Or a maintenance step that fails would trigger itself again.
                if not self.maintenance_lock.locked():
                    self.changed.set()
        remove(path)

    def _reuse(self, lease: str, kind: str) -> Place | None:
        """Leases the lease's own place, or else a free one of this kind, if there is either."""
        with self._lock:
            if own := self.find(lease):
                return self.move(own, "leased", lease)
            for place in (*self.having("idle"), *self.having("used")):
                if place.kind == kind and (taken := self.move(place, "leased", lease)):
                    self.changed.set()
                    return taken
        return None


_pools: dict[Path, Pool] = {}


def pool_of(home: VaultHome) -> Pool:
    """Returns the vault's one Pool, which all threads must share for its locks to work."""
    return _pools.get(home.root) or _pools.setdefault(home.root, Pool(home))


def names_in(folder: Path) -> list[str]:
    """Returns the names in a folder, or nothing if it does not exist."""
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
