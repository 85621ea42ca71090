"""Writes notes without losing what someone else writes at the same moment."""

import os
import shutil
import threading
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import BinaryIO

from vault_kit import clock
from vault_kit._rescue import loses_properties, with_lines
from vault_kit.links import fold
from vault_kit.note import MAX_NOTE_BYTES, check_size, decode
from vault_kit.properties import NoteError

__all__ = ["STAGED", "Writer"]

STAGED = ".council-*.tmp"  # Obsidian and its sync ignore the name
OPEN_FILES_STAY = os.name == "nt"  # Windows will not replace a file that is open
_APPENDING = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
_TRIES = 20
_PAUSE_SECONDS = 0.005
_ROUNDS = 10
_MAX_HELD_FILES = 64


@dataclass
class _Replaced:
    """A file that we replaced, and hold on to because an editor may still be writing to it."""

    path: Path
    old: BinaryIO | Path | None  # open, or under a second name
    before: bytes
    after: bytes
    modified: float
    until: float
    late: bytes = b""  # what was written to it, once we have let go
    rounds: int = 0
    rescued: bool = False

    def let_go(self) -> None:
        old, self.old = self.old, None
        if old is not None:
            with suppress(OSError), old.open("rb") if isinstance(old, Path) else old as handle:
                handle.seek(0)
                self.late = handle.read()
        if isinstance(old, Path):
            with suppress(OSError):
                old.unlink()


class Writer:
    """Writes notes at paths relative to the vault. Call `close` before the process ends."""

    def __init__(self, root: Path, hold_seconds: float = 1.0) -> None:
        self._root = root
        # Folders that the person may move at any moment. One that is gone is not made again.
        self.movable_folders: Collection[str] = ()
        self._began_empty = root.is_dir() and _is_empty(root)
        self._hold_seconds = hold_seconds
        self._held: deque[_Replaced] = deque()
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def create(self, path: str, content: str | bytes) -> bool:
        """Creates a note. Returns False if it exists already, even as an iCloud stub."""
        file = self._root / path
        if file.exists() or file.with_name(f".{file.name}.icloud").exists():
            return False
        # An unmounted vault must not be made anew, nor its empty mount point filled.
        if _is_empty(self._root) and not self._began_empty:
            raise FileNotFoundError(f"{self._root} is empty, as if it were not mounted")
        self.make_folder_for(path)
        with _staged(file, content.encode() if isinstance(content, str) else content) as staged:
            try:
                os.link(staged, file)  # unlike a rename, this fails if someone else got there
            except FileExistsError:
                return False
            except OSError:  # a file system without hard links
                if file.exists():
                    return False
                staged.rename(file)
        return True

    def make_folder_for(self, path: str) -> None:
        """Makes the folders above a file. Raises if one of them is a movable one, and is gone."""
        around = (each for each in self.movable_folders if fold(path).startswith(fold(f"{each}/")))
        parts = path.split("/")[:-1]
        if (top := max(around, key=len, default=None)) is None:
            self._root.joinpath(*parts).mkdir(parents=True, exist_ok=True)
            return
        for depth in range(top.count("/") + 2, len(parts) + 1):
            self._root.joinpath(*parts[:depth]).mkdir(exist_ok=True)

    def folder_moved(self, old: str, new: str) -> None:
        """Has a late save to a note that we have just replaced go to the note's new place."""
        with self._lock:
            for held in self._held:
                if held.path.is_relative_to(self._root / old) and not held.path.exists():
                    held.path = self._root / new / held.path.relative_to(self._root / old)

    def create_unique(self, folder: str, name: str, text: str) -> str:
        """Creates `name.md`, or `name 2.md` and so on, and returns its path."""
        taken = ""
        with suppress(FileNotFoundError):
            taken = fold(f"/{'/'.join(os.listdir(self._root / folder))}/")
        names = (f"{name}.md" if number == 1 else f"{name} {number}.md" for number in count(1))
        paths = (f"{folder}/{name}" for name in names if f"/{fold(name)}/" not in taken)
        return next(path for path in paths if self.create(path, text))

    def update(self, path: str, change: Callable[[str], str]) -> str | None:
        """Applies `change` to the current text. Returns the new text, or None if it is the same."""

        def changed(before: bytes) -> bytes:
            check_size(len(before))
            after = change(decode(before)).encode()
            check_size(len(after))
            return after

        file = (self._root / path).resolve()
        with self._lock:
            self._make_room(file)
            after = self._rewrite(file, changed)
        return None if after is None else after.decode()

    def close(self) -> None:
        with self._lock:
            while self._held:
                self._wait_for(self._held[0])
            if self._timer:
                self._timer.cancel()
                self._timer = None

    def _rewrite(
        self, file: Path, change: Callable[[bytes], bytes], *, may_append: bool = False
    ) -> bytes | None:
        for left in reversed(range(_TRIES)):
            with file.open("rb") as handle:
                before = handle.read(min(os.fstat(handle.fileno()).st_size, MAX_NOTE_BYTES) + 1)
            if not before and not self._stays_empty(file):
                continue  # a save in place begins by emptying the file
            if (after := change(before)) == before:
                return None
            if may_append and after.startswith(before):  # a replacement could need a rescue too
                with os.fdopen(os.open(file, _APPENDING), "wb") as end:
                    end.write(after[len(before) :])
                return after
            try:
                if self._replace(file, before, after):
                    return after
            except PermissionError:
                if not (OPEN_FILES_STAY and left):
                    raise
                clock.sleep(_PAUSE_SECONDS)
        raise NoteError("the note keeps changing; try again when nothing is editing it")

    def _stays_empty(self, file: Path) -> bool:
        emptied = file.stat().st_mtime
        until = min(emptied, clock.now()) + self._hold_seconds
        while not (stat := file.stat()).st_size and stat.st_mtime == emptied:
            if clock.now() >= until:
                return True
            clock.sleep(_PAUSE_SECONDS)
        return False

    def _replace(self, file: Path, before: bytes, after: bytes) -> bool:
        with _staged(file, after) as staged:
            shutil.copymode(file, staged)
            handle = file.open("rb", buffering=0)
            stat = os.fstat(handle.fileno())
            held, swapped = _Replaced(file, handle, before, after, stat.st_mtime, 0), False
            try:
                if OPEN_FILES_STAY:
                    held.old = _second_name(file)
                if handle.read() == before:
                    if OPEN_FILES_STAY:
                        handle.close()
                    if stat.st_ino == file.stat().st_ino:
                        staged.replace(file)
                        swapped = True
            finally:
                if not swapped:
                    held.let_go()
                    handle.close()
        if swapped:
            self._hold(held)
        return swapped

    def _hold(self, held: _Replaced) -> None:
        held.until = clock.monotonic() + self._hold_seconds
        self._held.append(held)
        if self._timer is None:
            self._timer = clock.call_later(self._hold_seconds, self._release)

    def _release(self) -> None:
        with self._lock:
            while self._held and self._held[0].until <= clock.monotonic():
                self._carry_over(self._held[0])
            self._timer = None
            if self._held:
                delay = self._held[0].until - clock.monotonic()
                self._timer = clock.call_later(delay, self._release)

    def _make_room(self, file: Path) -> None:
        """Releases the oldest held file of another note early, if too many are held."""
        while len(self._held) >= _MAX_HELD_FILES:
            if others := [each for each in self._held if each.old and each.path != file]:
                self._carry_over(min(others, key=lambda each: each.modified))
            else:
                self._wait_for(self._held[0])

    def _wait_for(self, held: _Replaced) -> None:
        clock.sleep(max(0, held.until - clock.monotonic()))
        self._carry_over(held)

    def _carry_over(self, held: _Replaced) -> None:
        """Merges in what an editor saved to the file that we replaced, and checks again later."""
        place = next(number for number, each in enumerate(self._held) if each is held)
        since = [each for each in [*self._held][place + 1 :] if each.path == held.path]
        del self._held[place]
        held.let_go()
        if held.late in (b"", held.before):
            return
        try:
            if self._rewrite(held.path, partial(_rescued, held, since), may_append=True) is None:
                return
            held.rescued = True
        except (FileNotFoundError, _ConflictError):
            held.rounds = _ROUNDS
        except (OSError, NoteError):
            pass
        held.rounds += 1
        if held.rounds < _ROUNDS:
            self._hold(held)
        else:
            copy = held.path.with_name(f"{held.path.stem} (conflict {uuid.uuid4().hex[:6]}).md")
            with suppress(OSError):  # there is nowhere left to put it
                copy.write_bytes(held.late)


class _ConflictError(Exception):
    """A late edit to the properties cannot be merged, since the note has changed as well."""


def _rescued(held: _Replaced, since: list[_Replaced], now: bytes) -> bytes:
    ours = [held, *since]
    untouched = now == ours[-1].after and all(a.after == b.before for a, b in pairwise(ours))
    if untouched and not held.rescued:
        if held.before and held.late.startswith(held.before):
            return now + held.late[len(held.before) :]
        return held.late  # their save wins over our edit, which is worked out again from it
    before, late, text = map(_text, (held.before, held.late, now))
    versions = [text, *(_text(each.before) for each in since)]
    if not held.rescued and loses_properties(before, late, versions):
        raise _ConflictError
    return with_lines(text, before, late).encode(errors="surrogateescape")


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _beside(file: Path) -> Path:
    return file.with_name(STAGED.replace("*", uuid.uuid4().hex))


def _second_name(file: Path) -> Path | None:
    with suppress(OSError):  # a file system without hard links
        os.link(file, name := _beside(file))
        return name
    return None


def _is_empty(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return next(entries, None) is None


@contextmanager
def _staged(file: Path, data: bytes) -> Iterator[Path]:
    """Yields a complete temporary copy beside `file`."""
    staged = _beside(file)
    try:
        with staged.open("xb") as handle:
            handle.write(data)
            handle.flush()
            os.fsync(handle.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
