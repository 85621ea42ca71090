"""Writes notes without losing what someone else writes at the same moment."""

import os
import shutil
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from vault_kit._links import fold
from vault_kit._note import decode
from vault_kit._properties import NoteError

_TRIES = 20
_MAX_HELD_FILES = 64


@dataclass(frozen=True)
class _Replaced:
    """A file that we replaced, kept open because an editor may still be writing to it."""

    path: Path
    handle: BinaryIO
    content: bytes
    until: float


class Writer:
    """Paths are relative to the vault. Call `close` before the process ends."""

    def __init__(self, root: Path, hold_seconds: float = 1.0) -> None:
        self._root = root
        self._hold_seconds = hold_seconds
        self._held: deque[_Replaced] = deque()
        self._written: dict[Path, bytes] = {}
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None

    def create(self, path: str, content: str | bytes) -> bool:
        """False if the note exists, be it only as an iCloud stub."""
        file = self._root / path
        if file.exists() or file.with_name(f".{file.name}.icloud").exists():
            return False
        self._root.stat()  # an unmounted vault must not be made anew
        file.parent.mkdir(parents=True, exist_ok=True)
        with _staged(file, content.encode() if isinstance(content, str) else content) as staged:
            try:
                os.link(staged, file)  # unlike a rename, this fails if someone else got there
            except FileExistsError:
                return False
            except OSError:  # a file system without hard links
                staged.rename(file)
        return True

    def create_unique(self, folder: str, name: str, text: str) -> str:
        """Creates `name.md`, or `name 2.md` and so on, and returns its path."""
        taken = {fold(file.name) for file in (self._root / folder).glob("*")}
        names = (f"{name}.md" if number == 1 else f"{name} {number}.md" for number in count(1))
        paths = (f"{folder}/{name}" for name in names if fold(name) not in taken)
        return next(path for path in paths if self.create(path, text))

    def update(self, path: str, change: Callable[[str], str]) -> str | None:
        """Applies `change` to the current text. Returns the new text, or None if it is the same."""
        file = (self._root / path).resolve()
        with self._lock:
            for _ in range(_TRIES):
                before = file.read_bytes()
                after = change(decode(before))
                if after.encode() == before:
                    return None
                if self._replace(file, before, after.encode()):
                    return after
        raise NoteError("the note keeps changing; try again when it is at rest")

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            while self._held:
                time.sleep(max(0, self._held[0].until - time.monotonic()))
                self._carry_over(self._held.popleft())

    def _replace(self, file: Path, before: bytes, after: bytes) -> bool:
        with _staged(file, after) as staged:
            shutil.copymode(file, staged)
            handle = file.open("rb", buffering=0)
            if handle.read() != before or os.fstat(handle.fileno()).st_ino != file.stat().st_ino:
                handle.close()
                return False
            staged.replace(file)
        self._written[file] = after
        self._held.append(_Replaced(file, handle, before, time.monotonic() + self._hold_seconds))
        self._release()
        return True

    def _release(self) -> None:
        with self._lock:
            held = self._held
            while held and (held[0].until <= time.monotonic() or len(held) > _MAX_HELD_FILES):
                self._carry_over(held.popleft())
            if self._timer:
                self._timer.cancel()
            if held:
                self._timer = threading.Timer(held[0].until - time.monotonic(), self._release)
                self._timer.start()

    def _carry_over(self, old: _Replaced) -> None:
        with old.handle:
            old.handle.seek(0)
            late = old.handle.read()
        if late and late != old.content and not self._restore(old, late):
            copy = old.path.parent / f"{old.path.stem} (conflict {uuid.uuid4().hex[:6]}).md"
            copy.write_bytes(late)
        if all(other.path != old.path for other in self._held):
            self._written.pop(old.path, None)

    def _restore(self, old: _Replaced, late: bytes) -> bool:
        """Puts a late write into the note. False if the note has moved on as well."""
        with suppress(FileNotFoundError):
            if late.startswith(old.content):
                with os.fdopen(os.open(old.path, os.O_WRONLY | os.O_APPEND), "wb") as file:
                    file.write(late[len(old.content) :])
                return True
            # Their save wins over our edit, which is worked out again from what they wrote.
            return self._replace(old.path, self._written[old.path], late)
        return False


@contextmanager
def _staged(file: Path, data: bytes) -> Iterator[Path]:
    """A complete copy beside `file`, under a name that Obsidian and its sync ignore."""
    staged = file.with_name(f".council-{uuid.uuid4().hex}.tmp")
    try:
        with staged.open("xb") as handle:
            handle.write(data)
            handle.flush()
            os.fsync(handle.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
