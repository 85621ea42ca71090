"""Keeps folders of filtered notes, and lends each to one workspace at a time.

Copying thousands of notes for each job would be slow, and Seatbelt cannot mount a shared folder.
So a *copy* is moved into a workspace by one rename, and moved out again when the job has ended.
Each job has files of its own, and only the notes that have changed are written again.

A copy that is not in use is the folder `KEY.ID`, which holds `notes/` and a manifest. To lend it,
that folder is first renamed to `lent.WORKSPACE`, which only one process can do.
"""

import json
import os
import threading
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Protocol

from vault_council._git.workspaces import files
from vault_council._git.workspaces.pool import Pool, names_in
from vault_council._jobs.job import KNOWLEDGE_FOLDER, NOTES_FOLDER
from vault_council._state.atomic_write import write_atomically

INDEX_NAME = "INDEX.md"
_LENT = "lent"
_KEY, _MANIFEST = "key", "manifest.json"
READ_ONLY = 0o444
# Without this, search tools would skip the notes that the repo's `.gitignore` happens to match.
_IGNORE_NOTHING = "!*\n"


class NoteSet(Protocol):
    """The notes that one job may read. Each has a name, which is its path in the copy."""

    @property
    def key(self) -> str:
        """Returns a name that is the same for the sets that can reuse one another's copies."""

    def versions(self) -> Mapping[str, int | str]:
        """Returns a value for each note that changes whenever its text may have."""

    def text(self, name: str) -> str | None:
        """Returns a note's filtered text, or None if it is withheld."""

    def index(self, folder: Path, names: Collection[str]) -> str:
        """Returns the text of INDEX.md, for a folder that holds these notes."""


@dataclass
class _Manifest:
    """What a copy holds. A withheld note has a version and no file, so it is not read again."""

    versions: dict[str, int | str] = field(default_factory=dict)
    stamps: dict[str, int] = field(default_factory=dict)  # of the files as we wrote them


class _Copy:
    """One copy, which the caller has claimed."""

    def __init__(self, pool: Pool, folder: Path, manifest: _Manifest | None = None) -> None:
        self._pool = pool
        self.folder = folder
        self.notes = folder / "notes"
        self.manifest = manifest or self._stored_manifest()

    def update(self, notes: NoteSet) -> None:
        """Makes the files match the notes."""
        had, wanted = self.manifest.versions, notes.versions()
        self.notes.mkdir(parents=True, exist_ok=True)
        for name in {name for name, _ in had.items() ^ wanted.items()} & had.keys():
            self._remove(name)
        for name in wanted.keys() - had.keys():
            self._write(name, wanted[name], notes.text(name))

    def undo_changes(self) -> None:
        """Removes whatever is not as the manifest says, so that `update` writes it again."""
        stamps, intact = self.manifest.stamps, set()
        folders = files.folders_of(stamps)
        for name, entry in files.walk(self.notes):
            if entry.is_file(follow_symlinks=False) and stamps.get(name) == _stamp(entry):
                intact.add(name)
            elif not (name in folders and entry.is_dir(follow_symlinks=False)):
                self._pool.discard(Path(entry))
        for name in stamps.keys() - intact:
            self._remove(name)

    def save(self) -> None:
        data = json.dumps(vars(self.manifest)).encode()
        write_atomically(self.folder / _MANIFEST, data, only_writer=True)

    def _stored_manifest(self) -> _Manifest:
        try:
            return _Manifest(**json.loads((self.folder / _MANIFEST).read_bytes()))
        except (FileNotFoundError, ValueError):
            return _Manifest()

    def _write(self, name: str, version: int | str, text: str | None) -> None:
        self.manifest.versions[name] = version
        if text is None:
            return
        path = f"{self.notes}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with suppress(FileExistsError):  # its name differs from another's only in letter case
            with open(path, "xb") as file:
                file.write(text.encode(errors="replace"))
            os.chmod(path, READ_ONLY)
            self.manifest.stamps[name] = _stamp(path)

    def _remove(self, name: str) -> None:
        del self.manifest.versions[name]
        if self.manifest.stamps.pop(name, None) is not None:
            files.remove_within(self.notes, name)


class NoteCopies:
    """The copies of one vault's notes. Use `copies_of()` to get the shared instance."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._root = pool.note_copies
        # Held while a spare is made, since waiting for that is quicker than making another.
        self._making_spare: dict[str, threading.Lock] = {}
        # These two spare a job the reading and the checking of a manifest. They may be lost.
        self._last_freed: dict[str, _Copy] = {}  # by key
        self._lent: dict[str, _Copy] = {}  # by workspace

    def lend(self, notes: NoteSet, workspace: Path) -> None:
        """Puts an up-to-date copy and its index in the workspace, which must have neither."""
        copy = self._claim(notes.key, workspace.name)
        copy.update(notes)
        (folder := workspace / KNOWLEDGE_FOLDER).mkdir(parents=True, exist_ok=True)
        index = notes.index(copy.notes, copy.manifest.stamps.keys())
        for name, text in ((INDEX_NAME, index), (".gitignore", _IGNORE_NOTHING)):
            (folder / name).write_text(text, "utf-8", errors="replace")
            (folder / name).chmod(READ_ONLY)
        copy.notes.rename(workspace / NOTES_FOLDER)
        (copy.folder / _KEY).write_text(notes.key)  # without this, it is never lent again
        self._lent[workspace.name] = copy

    def take_back(self, workspace: Path) -> None:
        """Moves a lent copy out of a workspace whose jobs have ended, if it has one."""
        copy = self._lent.pop(workspace.name, None)
        if not (claimed := self._root / f"{_LENT}.{workspace.name}").exists():
            return
        with suppress(OSError):  # the job has damaged it, or we were cut off while lending it
            key = (claimed / _KEY).read_text()
            (claimed / _KEY).unlink()
            on_the_way = (Path(NOTES_FOLDER), *Path(NOTES_FOLDER).parents)
            if key and all(files.is_folder(workspace / each) for each in on_the_way):
                # After a restart the manifest is an older one, which only costs some rewriting.
                copy = copy or _Copy(self._pool, claimed)
                (workspace / NOTES_FOLDER).rename(copy.notes)
                copy.undo_changes()
                self._free(copy, key)
        self._pool.discard(claimed)

    def make_spare(self, notes: NoteSet) -> None:
        """Makes a copy for the next job, unless one is free."""
        with self._making_spare.setdefault(notes.key, threading.Lock()):
            if not self.free(notes.key):
                staged = self._root / f"{_LENT}.{uuid.uuid4().hex}"
                try:
                    (copy := _Copy(self._pool, staged)).update(notes)
                    self._free(copy, notes.key)
                finally:
                    files.remove(staged)  # it is still there only if, say, the disk is full

    def free(self, key: str = "") -> list[Path]:
        """Returns the copies that are not lent, for one key or for all. The latest used is last."""
        names = (name for name in names_in(self._root) if not name.startswith(f"{_LENT}."))
        return [self._root / name for name in sorted(names) if name.startswith(key)]

    def _claim(self, key: str, workspace: str) -> _Copy:
        """Returns a sound copy that nobody else will use. It may be empty."""
        self._pool.discard(claimed := self._root / f"{_LENT}.{workspace}")
        if not self.free(key):
            with self._making_spare.setdefault(key, threading.Lock()):
                pass  # any spare that was under way is now done
        for folder in reversed(self.free(key)):
            try:
                os.utime(folder)  # or `council gc` might take it for unused
                folder.rename(claimed)
            except FileNotFoundError:  # another job has just taken it
                continue
            if (known := self._last_freed.pop(key, None)) and known.folder == folder:
                return _Copy(self._pool, claimed, known.manifest)
            (
                copy := _Copy(self._pool, claimed)
            ).undo_changes()  # a power cut may have emptied files
            return copy
        return _Copy(self._pool, claimed)

    def _free(self, copy: _Copy, key: str) -> None:
        copy.save()
        # The time in its name lets the surplus after a busy hour go unused, and so expire.
        name = f"{key}.{copy.folder.stat().st_mtime_ns}-{uuid.uuid4().hex[:8]}"
        self._last_freed[key] = _Copy(self._pool, self._root / name, copy.manifest)
        copy.folder.rename(self._root / name)


@cache
def copies_of(pool: Pool) -> NoteCopies:
    """Returns the vault's one NoteCopies, which all threads share."""
    return NoteCopies(pool)


def _stamp(file: str | os.DirEntry[str]) -> int:
    """Returns a number that changes when a file is written, linked or given another mode."""
    found = os.lstat(file)
    return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_mode))
