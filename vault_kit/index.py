"""The vault's notes, kept in step with the disk.

Only the notes that matter to the caller are parsed. Any other costs a name and a stamp.
"""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import suppress
from pathlib import Path

from vault_kit import _files as files
from vault_kit.entry import UNREAD, Entry, EntryCache, stamp_of
from vault_kit.index_checkpoint import Checkpoint
from vault_kit.links import LinkResolver, fold
from vault_kit.note import Note, check_size, decode, parse
from vault_kit.properties import NoteError

__all__ = ["Index"]

_NEVER_ATTACHED = (".markdown", ".mdx")  # these may carry a privacy class, and comments
_WORTH_SAVING = 200  # fewer other notes are sooner read again than all their stamps written


class Index:
    """`entries` has the notes that are in `folders`, hold one of `words`, or cannot be read.

    Methods that look at the disk return the paths that changed, be they of other notes.
    """

    def __init__(
        self,
        root: Path,
        database: Path,
        folders: Iterable[str] = ("",),
        words: Collection[str] = (),
    ) -> None:
        self.root = root
        self.saves_at_once = True
        self.listeners: list[Callable[[str], None]] = []  # told of each note whose stamp changes
        self.unread: dict[str, None] = {}  # other notes, which may yet turn out to need an entry
        self._folders = tuple(map(_prefix, folders))
        self._words = words
        self._marks = [word.encode() for word in words]
        self._cache = EntryCache(database, words)
        self.entries = self._cache.entries()
        self._stamps = {path: entry.stamp for path, entry in self.entries.items()}
        self._files: set[str] = set()
        self._under: dict[str, set[str]] = {}
        self._listed = self._looked = False
        self._unsaved: set[str] = set()
        self._unsaved_others = 0
        self.links = LinkResolver(self._stamps, ".md", self._list)
        self._attachments = LinkResolver(self._files, "", self._list)

    def __contains__(self, path: object) -> bool:
        return path in self._stamps or path in self.under("")

    def __len__(self) -> int:
        return len(self.under(""))

    def under(self, folder: str) -> Set[str]:
        self._list()
        if not (prefix := _prefix(folder)):
            return self._stamps.keys()
        if prefix not in self._under:
            self._under[prefix] = {path for path in self._stamps if fold(path).startswith(prefix)}
        return self._under[prefix]

    def attachment(self, target: str, source: str) -> str | None:
        """Returns the file other than a note that a link reaches."""
        path = self._attachments.resolve(target, source) if "." in target else None
        return path if path and not path.lower().endswith(_NEVER_ATTACHED) else None

    def stamp(self, path: str) -> int:
        return self._stamps.get(path, UNREAD)

    def modified(self, path: str) -> float:
        with suppress(OSError):
            return os.stat(f"{self.root}/{path}").st_mtime
        return 0

    def entry(self, path: str) -> Entry | None:
        """Returns the entry of any note, reading the note if it is not in `entries`."""
        return self.entries.get(path) or (self._read(path) if path in self else None)

    def read(self, path: str) -> Note:
        return parse(self.text(path))

    def text(self, path: str) -> str:
        return _text(*files.read(self.root, path))

    def as_known(self, path: str) -> tuple[int, Note] | None:
        """Returns a note with its stamp, or None if its properties have changed since indexing."""
        try:
            stat, data = files.read(self.root, path)
            note = parse(_text(stat, data))
        except (OSError, NoteError):
            return None
        if entry := self.entries.get(path):
            same = json.dumps(note.properties) == entry.properties_json and not entry.error
        else:
            same = note.properties.keys().isdisjoint(self._words)
        return (stamp_of(stat), note) if same else None

    def keep(self, folders: Iterable[str]) -> set[str]:
        """Gives every note in these folders an entry too, from now on."""
        new = [each for each in map(_prefix, folders) if not each.startswith(self._folders)]
        self._folders += tuple(new)
        return self._saved(self._look_into(new)) if new else set()

    def keeps_linked_folder(self) -> bool:
        """Returns whether a kept folder involves a symbolic link, from which no events come."""
        tops = (top for folder in self._folders for top in files.spellings(self.root, folder))
        return any(files.has_link(self.root, top) for top in tops)

    def rescan(self) -> set[str]:
        """Looks at every note. Raises if the root is gone."""
        changed = set().union(*self.look())
        return self._saved(changed | self.read_on(len(self.unread)))

    def rescan_kept(self) -> set[str]:
        """Looks only at `folders`, and at the entries outside them."""
        os.listdir(self.root)
        outside = [path for path in self.entries if not fold(path).startswith(self._folders)]
        changed = self._look_into(self._folders)
        return self._saved(changed | self._take(filter(self._has_changed, outside), listed=False))

    def checkpoint(self) -> Checkpoint:
        """Returns what a later process needs to tell whether `rescan_kept` would find a change."""
        stamps = {path: entry.stamp for path, entry in self.entries.items()}
        return Checkpoint(self._folders, stamps, set(self._stamps) if self._listed else None)

    def look(self, top: str = "") -> Iterator[set[str]]:
        """Walks a folder in small batches. Other notes that have changed are left in `unread`."""
        if not top and not self._looked:
            self._recall()
        unseen = {path for path in self._stamps if path.startswith(top)} if top else {*self._stamps}
        unseen_files = {path for path in self._files if path.startswith(top)}
        for batch in files.walk(self.root, top):
            unseen.difference_update(batch.notes)
            unseen_files.difference_update(batch.files)
            yield self._take_batch(batch)
        self._listed = self._listed or not top
        yield self._take([*unseen, *unseen_files], listed=False)

    def read_on(self, count: int) -> set[str]:
        """Looks into some of `unread`, the latest found first."""
        paths = [self.unread.popitem()[0] for _ in range(min(count, len(self.unread)))]
        return self._take(paths, listed=True)

    def refresh(self, paths: Iterable[str]) -> set[str]:
        """Reads these notes again. Of any other file, sees whether it is there."""
        return self._saved(self._take(paths, listed=False))

    @property
    def is_saved(self) -> bool:
        return not self._unsaved and (self._unsaved_others < _WORTH_SAVING or not self._looked)

    def save(self) -> None:
        if self.is_saved:
            return
        entries, others = self.entries, None
        if self._looked and self._unsaved_others >= _WORTH_SAVING:
            others = {p: stamp for p, stamp in self._stamps.items() if stamp and p not in entries}
            self._unsaved_others = 0
        paths, self._unsaved = self._unsaved, set()
        self._cache.save(
            [entries[p] for p in paths if p in entries], paths - entries.keys(), others
        )

    def _saved(self, changed: set[str]) -> set[str]:
        if self.saves_at_once:
            self.save()
        return changed

    def _recall(self) -> None:
        self._looked = True
        others = self._cache.others()
        if self._listed or self._under:
            for path in others.keys() - self.entries.keys():
                self._set(path, others[path])
        else:  # nothing has been built on the names yet
            self._stamps.update(others | self._stamps)

    def _list(self) -> None:
        """Lists the notes' names without stamps, if the vault has not been walked yet."""
        if not self._listed:
            for batch in files.walk(self.root, stamps=False):
                self._stamps.update({p: UNREAD for p in batch.notes if p not in self._stamps})
                self._files.update(batch.files)
            self._listed = True

    def _look_into(self, folders: Iterable[str]) -> set[str]:
        changed: set[str] = set()
        for folder in folders:
            unseen = set(self.entries)
            for top in files.spellings(self.root, folder):
                for batch in files.walk(self.root, top):
                    unseen.difference_update(batch.notes)
                    changed |= self._take_batch(batch)
            changed |= self._take([p for p in unseen if fold(p).startswith(folder)], listed=False)
        return changed

    def _take_batch(self, batch: files.Batch) -> set[str]:
        for path in batch.files:
            if path not in self._files:
                self._files.add(path)
                self._attachments.add(path)
        known, entries = self._stamps.get, self.entries
        stale = [path for path, stamp in batch.notes.items() if known(path) != stamp or not stamp]
        if fold(batch.folder).startswith(self._folders):
            return self._take({*stale, *(p for p in batch.notes if p not in entries)}, listed=True)
        for path in stale:
            if path not in entries:
                self._set(path, UNREAD)
                self.unread[path] = None
        return self._take([path for path in stale if path in entries], listed=True)

    def _has_changed(self, path: str) -> bool:
        try:
            return stamp_of(os.stat(f"{self.root}/{path}")) != self.stamp(path)
        except OSError:
            return True

    def _take(self, paths: Iterable[str], *, listed: bool) -> set[str]:
        changed = set()
        for path in filter(files.is_nameable, paths):
            if not files.is_note(path):
                self._take_file(path)
                continue
            self.unread.pop(path, None)
            found = self._examine(path, listed)
            if found == self.entries.get(path, self._stamps.get(path)):
                continue
            changed.add(path)
            if isinstance(found, Entry):
                self.entries[path] = found
                self._unsaved.add(path)
            elif self.entries.pop(path, None):
                self._unsaved.add(path)
            else:
                self._unsaved_others += 1
            self._set(path, found.stamp if isinstance(found, Entry) else found)
        return changed

    def _take_file(self, path: str) -> None:
        if os.path.isfile(f"{self.root}/{path}"):
            self._files.add(path)
            self._attachments.add(path)
        else:
            self._files.discard(path)
            self._attachments.remove(path)

    def _set(self, path: str, stamp: int | None) -> None:
        if stamp is None:
            del self._stamps[path]
            self.links.remove(path)
            for paths in self._under.values():
                paths.discard(path)
        else:
            if path not in self._stamps:
                self.links.add(path)
                for prefix, paths in self._under.items():
                    if fold(path).startswith(prefix):
                        paths.add(path)
            self._stamps[path] = stamp
        for listener in self.listeners:
            listener(path)

    def _examine(self, path: str, listed: bool) -> Entry | int | None:
        """Returns a note's entry, or only its stamp if it needs no entry and never had one."""
        if not listed and files.is_other_spelling(self.root, path):
            return None
        if path not in self.entries and not fold(path).startswith(self._folders):
            with suppress(OSError):
                stat, data = files.read(self.root, path)
                lower = data.lower()
                if not any(map(lower.__contains__, self._marks)):
                    return stamp_of(stat)
        return self._read(path)

    def _read(self, path: str) -> Entry | None:
        last = self.entries.get(path) or Entry(path, UNREAD)
        try:
            stat, data = files.read(self.root, path)
            last = last.of_file(stat)
            return last.of_text(_text(stat, data))
        except NoteError as error:
            return last._replace(error=str(error))
        except (FileNotFoundError, NotADirectoryError):
            file = self.root / path
            if not os.path.exists(file.with_name(f".{file.name}.icloud")):
                return None
            return last._replace(stamp=UNREAD, error="iCloud has not downloaded this note")
        except OSError as error:
            return last._replace(stamp=UNREAD, error=f"it cannot be read ({error.strerror})")


def _text(stat: os.stat_result, data: bytes) -> str:
    check_size(max(stat.st_size, len(data)))
    return decode(data)


def _prefix(folder: str) -> str:
    return f"{fold(folder).rstrip('/')}/" if folder else ""
