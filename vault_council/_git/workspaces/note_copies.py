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
from pathlib import Path
from typing import Protocol

from vault_council._git.workspaces import files
from vault_council._git.workspaces.pool import Pool, names_in
from vault_council._jobs.job import KNOWLEDGE_FOLDER, NOTES_FOLDER
from vault_council._state.atomic_write import write_atomically
from vault_kit.note import digest

MAX_NOTES = 10_000
MAX_BYTES = 50_000_000
INDEX_NAME = "INDEX.md"
_LENT = "lent"
READ_ONLY = 0o444
# Without this, ripgrep would skip the notes that the repo's `.gitignore` happens to match.
_IGNORE_NOTHING = "!*\n"

# Held while a spare copy is made, since waiting for that is quicker than making another.
_making_spare: dict[str, threading.Lock] = {}


class NoteSet(Protocol):
    """The notes that one job may read. Each has a name, which is its path in the copy."""

    @property
    def key(self) -> str:
        """Returns a name that is the same for the sets that can reuse one another's copies."""

    def versions(self) -> Mapping[str, int | str]:
        """Returns a value for each note that changes with its text, the best notes first."""

    def text(self, name: str) -> str | None:
        """Returns a note's filtered text, or None if it is withheld."""

    def index(self, folder: Path, names: Collection[str], is_cut: bool) -> str:
        """Returns the text of INDEX.md, for a folder that holds these notes."""


@dataclass
class _Manifest:
    """What a copy holds. A withheld note has a version and no file, so it is not read again."""

    versions: dict[str, int | str] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    stamps: dict[str, int] = field(default_factory=dict)  # of the files as we wrote them


class _Copy:
    """One copy, which the caller has claimed."""

    def __init__(self, pool: Pool, folder: Path) -> None:
        self._pool = pool
        self._manifest_file = folder / "manifest.json"
        self.notes = folder / "notes"
        try:
            self.manifest = _Manifest(**json.loads(self._manifest_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            self.manifest = _Manifest()
            pool.discard(self.notes)

    def update(self, notes: NoteSet) -> bool:
        """Makes the files match the notes. Returns whether some were left out for the limit."""
        manifest, wanted = self.manifest, notes.versions()
        self.notes.mkdir(parents=True, exist_ok=True)
        if wanted == manifest.versions:
            return False
        outdated = [name for name, had in manifest.versions.items() if wanted.get(name) != had]
        for name in outdated:
            self._remove(name)
        kept, count, size = set(), 0, 0
        for name, version in wanted.items():
            if count >= MAX_NOTES or size >= MAX_BYTES:
                break
            if name not in manifest.versions:
                self._write(name, version, notes.text(name))
            kept.add(name)
            if name in manifest.sizes:
                count, size = count + 1, size + manifest.sizes[name]
        for name in manifest.versions.keys() - kept:
            self._remove(name)
        self._save()
        return len(kept) < len(wanted)

    def undo_changes(self) -> None:
        """Removes whatever we did not write, and forgets the notes that were changed or deleted."""
        stamps, intact = self.manifest.stamps, set()
        folders = files.folders_of(stamps)
        for name, entry in files.walk(self.notes):
            if entry.is_file(follow_symlinks=False) and stamps.get(name) == _stamp(entry):
                intact.add(name)
            elif not (name in folders and entry.is_dir(follow_symlinks=False)):
                self._pool.discard(Path(entry))
        if lost := stamps.keys() - intact:
            for name in lost:
                self._remove(name)
            self._save()

    def _write(self, name: str, version: int | str, text: str | None) -> None:
        self.manifest.versions[name] = version
        if text is None:
            return
        path, data = f"{self.notes}/{name}", text.encode(errors="replace")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with suppress(FileExistsError):  # its name differs from another's only in letter case
            with open(path, "xb") as file:
                file.write(data)
            os.chmod(path, READ_ONLY)
            self.manifest.sizes[name], self.manifest.stamps[name] = len(data), _stamp(path)

    def _remove(self, name: str) -> None:
        del self.manifest.versions[name]
        if self.manifest.stamps.pop(name, None) is not None:
            del self.manifest.sizes[name]
            files.remove_within(self.notes, name)

    def _save(self) -> None:
        data = json.dumps(vars(self.manifest)).encode()
        write_atomically(self._manifest_file, data, only_writer=True)


class NoteCopies:
    """The copies of one vault's notes."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._root = pool.note_copies

    def lend(self, notes: NoteSet, workspace: Path) -> None:
        """Puts an up-to-date copy and its index in the workspace, which must have neither."""
        claimed = self._claim(notes.key, workspace.name)
        copy = _Copy(self._pool, claimed)
        is_cut = copy.update(notes)
        (folder := workspace / KNOWLEDGE_FOLDER).mkdir(parents=True, exist_ok=True)
        index = notes.index(copy.notes, copy.manifest.sizes.keys(), is_cut)
        for name, text in ((INDEX_NAME, index), (".ignore", _IGNORE_NOTHING)):
            (folder / name).write_text(text, "utf-8", errors="replace")
            (folder / name).chmod(READ_ONLY)
        copy.notes.rename(workspace / NOTES_FOLDER)
        (claimed / "key").write_text(notes.key)  # without this, it is never lent again

    def take_back(self, workspace: Path) -> None:
        """Moves a lent copy out of a workspace whose jobs have ended, if it has one."""
        if not (claimed := self._root / f"{_LENT}.{workspace.name}").exists():
            return
        with suppress(OSError):  # the job has damaged it, or we were cut off while lending it
            key = (claimed / "key").read_text()
            (claimed / "key").unlink()
            on_the_way = (Path(NOTES_FOLDER), *Path(NOTES_FOLDER).parents)
            if key and all(files.is_folder(workspace / each) for each in on_the_way):
                copy = _Copy(self._pool, claimed)
                (workspace / NOTES_FOLDER).rename(copy.notes)
                copy.undo_changes()
                self._free(claimed, key)
        self._pool.discard(claimed)

    def make_spare(self, notes: NoteSet) -> None:
        """Makes a copy for the next job, unless one is free."""
        with _making_spare.setdefault(notes.key, threading.Lock()):
            if not self.free(notes.key):
                staged = self._root / f"{_LENT}.{uuid.uuid4().hex}"
                try:
                    _Copy(self._pool, staged).update(notes)
                    self._free(staged, notes.key)
                finally:
                    files.remove(staged)  # it is still there only if, say, the disk is full

    def free(self, key: str = "") -> list[Path]:
        """Returns the copies that are not lent, for one key or for all. The latest used is last."""
        names = (name.split(".", 1) for name in sorted(names_in(self._root)) if "." in name)
        return [
            self._root / f"{own}.{rest}" for own, rest in names if own != _LENT and key in ("", own)
        ]

    def _claim(self, key: str, workspace: str) -> Path:
        """Returns the folder of a copy that nobody else will use. It may be empty."""
        self._pool.discard(claimed := self._root / f"{_LENT}.{workspace}")
        if not self.free(key):
            with _making_spare.setdefault(key, threading.Lock()):
                pass
        for folder in reversed(self.free(key)):
            with suppress(FileNotFoundError):  # another job has just taken it
                os.utime(folder)  # or `council gc` might take it for unused
                return folder.rename(claimed)
        return claimed

    def _free(self, claimed: Path, key: str) -> None:
        # The time in its name lets the surplus after a busy hour go unused, and so expire.
        changed = claimed.stat().st_mtime_ns
        claimed.rename(self._root / f"{key}.{changed}-{digest(claimed.name)}")


def _stamp(file: str | os.DirEntry[str]) -> int:
    """Returns a number that changes when a file is written, linked or given another mode."""
    found = os.lstat(file)
    return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_mode))
