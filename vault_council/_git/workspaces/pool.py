"""Which lease has which workspace folder.

The table is a folder of empty files, each named for its row. So a change is one rename: a crash
cannot tear it, and of two processes only one can make it. Only the daemon adds rows.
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
from vault_council._state.home import VaultHome

FolderStatus = Literal[
    "leased",
    "parked",  # its work is on the branch, so the lease may be taken away
    "used",  # released, and not yet scrubbed
    "busy",  # in the janitor's hands
    "idle",
]


@dataclass(frozen=True)
class Place:
    slot: int
    kind: str  # only a lease of the same kind gets it next; with none, nobody does
    status: FolderStatus
    lease: str = ""

    @property
    def name(self) -> str:
        return str(self.slot) if self.kind else self.lease

    @property
    def row(self) -> str:
        return f"{self.slot},{self.kind},{self.status},{self.lease}"


class Pool:
    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.trash = home.root / "trash"
        self.conversations = home.root / "conversations"  # private homes, by the lease they lost
        self.changed = threading.Event()
        self.tending = threading.Lock()  # held while a place is busy
        self._table = home.root / "pool"
        self._lock = threading.RLock()

    def places(self) -> list[Place]:
        with self._lock:
            rows = [row.split(",", 3) for row in names_in(self._table) if row.count(",") >= 3]
        return [
            Place(int(n), kind, cast(FolderStatus, status), lease)
            for n, kind, status, lease in rows
        ]

    def having(self, status: FolderStatus) -> list[Place]:
        """The one that was last used comes first."""

        def last_used(place: Place) -> int:
            with suppress(FileNotFoundError):
                return (self._table / place.row).stat().st_mtime_ns
            return 0

        found = (each for each in self.places() if each.status == status)
        return sorted(found, key=last_used, reverse=True)

    def find(self, lease: str) -> Place | None:
        return next((each for each in self.places() if each.lease == lease), None)

    def take(self, lease: str, kind: str) -> Place:
        """The lease's own place, or else the warmest of its kind."""
        found = self._reuse(lease, kind)
        if not found and any(each.kind == kind for each in self.having("busy")):
            with self.tending:  # that one will be ready sooner than a new one
                found = self._reuse(lease, kind)
        return found or self.add(kind, "leased", lease)

    def add(self, kind: str, status: FolderStatus, lease: str = "") -> Place:
        with self._lock:
            slots = {each.slot for each in self.places()}
            place = Place(next(n for n in count(1) if n not in slots), kind, status, lease)
            self._table.mkdir(parents=True, exist_ok=True)
            self.clear(place.name, keep_home=not kind)
            (self._table / place.row).touch()
        return place

    def put_last(self, place: Place) -> None:
        os.utime(self._table / place.row, (0, 0))

    def move(self, place: Place, status: FolderStatus, lease: str = "") -> Place | None:
        """None if another has changed it first."""
        moved = replace(place, status=status, lease=lease)
        with self._lock, suppress(FileNotFoundError):
            (self._table / place.row).rename(self._table / moved.row)
            if place.status == "leased":
                os.utime(self._table / moved.row)
            return moved
        return None

    def drop(self, place: Place, *, keep_home: bool = False) -> None:
        self.clear(place.name, keep_home=keep_home)
        (self._table / place.row).unlink(missing_ok=True)

    def clear(self, name: str, *, keep_home: bool = False) -> None:
        self.discard(self.home.shadows / name)
        self.discard(self.home.workspaces / name)
        if not keep_home:
            self.discard(self.home.homes / name)

    def discard(self, path: Path) -> None:
        """Takes no time, whatever its size. The janitor empties the trash."""
        if is_folder(path):
            with suppress(OSError):
                self.trash.mkdir(exist_ok=True)
                path.rename(self.trash / uuid.uuid4().hex)
                if not self.tending.locked():  # else a chore that fails would wake itself
                    self.changed.set()
        remove(path)

    def _reuse(self, lease: str, kind: str) -> Place | None:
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
    """Shared, for the sake of its locks."""
    return _pools.get(home.root) or _pools.setdefault(home.root, Pool(home))


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
