"""Tells which notes have changed since an index saw them, without loading that index."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vault_kit import _files as files
from vault_kit.entry import EntryCache, stamp_of
from vault_kit.note import decode
from vault_kit.properties import NoteError

__all__ = ["Checkpoint"]


class Checkpoint(NamedTuple):
    """What an index knew after `rescan_kept`. It holds built-in values only, and can be stored."""

    folders: tuple[str, ...]  # those in which every note has an entry
    stamps: dict[str, int]  # of every note with an entry
    names: set[str] | None  # the paths of all notes, if a link was resolved among them

    def edited(self, root: Path, database: Path) -> list[str] | None:
        """Returns the notes that were saved since, or None if any was added, moved or deleted."""
        stamps: dict[str, int] = {}
        tops = [top for folder in self.folders for top in files.spellings(root, folder)]
        for top in tops:
            for batch in files.walk(root, top):
                stamps |= batch.notes
        # Another process may have found more notes that need an entry, so the database is asked.
        for path in EntryCache(database, ()).paths_outside(tops[0] if tops else "/"):
            if path not in stamps:
                with suppress(OSError):
                    stamps[path] = stamp_of(os.stat(f"{root}/{path}"))
        if self.names is not None and self.names != _all_names(root):
            return None
        known = self.stamps.get
        edited = [path for path, stamp in stamps.items() if known(path) != stamp]
        same_notes = len(stamps) == len(self.stamps) and all(p in self.stamps for p in edited)
        return edited if same_notes else None

    def has_same_properties(self, root: Path, database: Path, path: str) -> bool:
        """Returns whether an edited note is still readable, with the same properties and tags."""
        before = EntryCache(database, ()).entry(path)
        if before is None or before.stamp != self.stamps[path] or before.error:
            return False
        try:
            after = before.of_text(decode(files.read(root, path)[1]))
        except (OSError, NoteError):
            return False
        return (after.properties_json, after.tags) == (before.properties_json, before.tags)

    def add(self, root: Path, path: str, text: str) -> None:
        """Records the stamp of a note that was just written, unless it no longer holds `text`."""
        with suppress(OSError):
            stat, data = files.read(root, path)
            if data == text.encode():
                self.stamps[path] = stamp_of(stat)
                if self.names is not None:
                    self.names.add(path)


def _all_names(root: Path) -> set[str]:
    return {path for batch in files.walk(root, stamps=False) for path in batch.notes}
