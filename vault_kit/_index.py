"""Every note's properties, kept in step with the vault and cached in SQLite."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from vault_kit._body import inline_tags
from vault_kit._links import LinkResolver
from vault_kit._note import Note, decode, digest, parse
from vault_kit._properties import NoteError, Value

MAX_NOTE_BYTES = 10_000_000
_TABLE = "notes_2"  # a new layout takes a new name, and so starts empty
_ICLOUD_STUB = re.compile(r"\.(.+\.md)\.icloud", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_EMPTY = digest("")
_READ_AGAIN = ""  # a stamp that no file has


class Entry(NamedTuple):
    path: str
    stamp: str
    modified: float = 0
    digest: str = ""
    body_digest: str = ""
    body_modified: float = 0  # a change to the properties alone does not move this
    properties_json: str = "{}"
    tags: str = ""  # lower case, space-separated
    error: str | None = None  # if set, the properties are the last that could be read

    @property
    def file_id(self) -> str:
        """It outlasts a rename and a save in place, but a later file may be given it too."""
        return self.stamp.rpartition(" ")[2]

    @property
    def is_empty(self) -> bool:
        """As a new note is, or one that is halfway through being saved."""
        return self.digest == _EMPTY

    @property
    def properties(self) -> dict[str, Value]:
        properties: dict[str, Value] = json.loads(self.properties_json)
        return properties


class Index:
    """Each process keeps its own entries. The database only spares the next one the reading."""

    def __init__(self, root: Path, database: Path) -> None:
        self.root = root
        self._database = database
        self.entries = {entry.path: entry for entry in self._load()}
        self.links = LinkResolver(self.entries)

    def read(self, path: str) -> Note:
        return parse(self.text(path))

    def rescan(self) -> set[str]:
        """Looks at every note, and returns the paths that changed. Raises if the root is gone."""
        stamps = dict(self._walk(""))
        known = self.entries
        stale = [p for p, stamp in stamps.items() if p not in known or known[p].stamp != stamp]
        return self.refresh([*stale, *(known.keys() - stamps.keys())])

    def refresh(self, paths: Iterable[str]) -> set[str]:
        """Reads these notes again, and returns the paths that changed."""
        changed = set()
        for path in paths:
            entry = self._entry(path)
            if entry == self.entries.get(path):
                continue
            changed.add(path)
            if entry:
                self.entries[path] = entry
                self.links.add(path)
            else:
                del self.entries[path]
                self.links.remove(path)
        if changed:
            self._save(changed)
        return changed

    def _walk(self, folder: str) -> Iterator[tuple[str, str | None]]:
        with os.scandir(self.root / folder) as listing:
            children = list(listing)
        for child in children:
            path = folder + child.name
            try:
                if stub := _ICLOUD_STUB.fullmatch(child.name):
                    yield folder + stub[1], None
                elif child.name.startswith("."):
                    continue
                elif child.is_dir():
                    if not (child.is_symlink() and self._loops(child.path)):
                        yield from self._walk(f"{path}/")
                elif child.name.lower().endswith(".md"):
                    yield path, _stamp(child.stat())
            except OSError:
                continue  # its known notes are looked at one by one, which tells gone from closed

    def _loops(self, link: str) -> bool:
        """Like Obsidian, we follow a linked folder only if it is apart from the vault."""
        target = Path(link).resolve()
        above = (parent.resolve() for parent in Path(link).parents)
        inside = target.is_relative_to(self.root.resolve())
        return inside or any(folder.is_relative_to(target) for folder in above)

    def _entry(self, path: str) -> Entry | None:
        if _SURROGATE.search(path):
            return None  # the name is not UTF-8, so no link can reach it and no note can name it
        file = self.root / path
        last = self.entries.get(path) or Entry(path, _READ_AGAIN)
        try:
            stat = file.stat()
            if not file.is_file() or self._is_other_spelling(path):
                return None
            last = last._replace(stamp=_stamp(stat), modified=stat.st_mtime)
            text = self.text(path)
            note = parse(text)
        except NoteError as error:
            return last._replace(error=str(error))
        except (FileNotFoundError, NotADirectoryError):
            if not file.with_name(f".{file.name}.icloud").exists():
                return None
            return last._replace(stamp=_READ_AGAIN, error="iCloud has not downloaded this note")
        except OSError as error:
            return last._replace(stamp=_READ_AGAIN, error=f"it cannot be read ({error.strerror})")
        body = digest(note.body)
        typed = last.body_modified if body == last.body_digest else stat.st_mtime
        properties = json.dumps(note.properties)
        return Entry(
            path, last.stamp, stat.st_mtime, digest(text), body, typed, properties, _tags(note)
        )

    def _is_other_spelling(self, path: str) -> bool:
        """Where names ignore case, a note renamed from `a` to `A` still opens as `a`."""
        file = self.root / path
        twin = file.with_name(file.name.swapcase())
        return twin.exists() and file.name not in os.listdir(file.parent)

    def text(self, path: str) -> str:
        file = self.root / path
        if file.stat().st_size > MAX_NOTE_BYTES:
            raise NoteError(f"the note is larger than {MAX_NOTE_BYTES // 1_000_000} MB; split it")
        return decode(file.read_bytes())

    def _connect(self) -> sqlite3.Connection:
        self._database.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._database, timeout=0.2)
        connection.execute("PRAGMA synchronous = OFF")
        columns = ", ".join(Entry._fields)
        connection.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE} ({columns}, PRIMARY KEY (path))")
        return connection

    def _load(self) -> list[Entry]:
        try:
            with closing(self._connect()) as connection:
                return [Entry(*row) for row in connection.execute(f"SELECT * FROM {_TABLE}")]
        except sqlite3.OperationalError:  # busy
            return []
        except sqlite3.DatabaseError:  # corrupt
            self._database.unlink(missing_ok=True)
            return []

    def _save(self, paths: set[str]) -> None:
        rows = [self.entries[path] for path in paths if path in self.entries]
        gone = [(path,) for path in paths if path not in self.entries]
        slots = ", ".join("?" * len(Entry._fields))
        unsaved = suppress(sqlite3.Error, OSError, UnicodeError)  # costs time later, nothing more
        with unsaved, closing(self._connect()) as connection, connection:
            connection.executemany(f"DELETE FROM {_TABLE} WHERE path = ?", gone)
            connection.executemany(f"REPLACE INTO {_TABLE} VALUES ({slots})", rows)


def _tags(note: Note) -> str:
    named = note.properties.get("tags") or []
    words = re.findall(
        r"[\w/-]+", " ".join(map(str, named)) if isinstance(named, list) else str(named)
    )
    return " ".join(sorted({tag.lower() for tag in (*words, *inline_tags(note.body))}))


def _stamp(stat: os.stat_result) -> str:
    # Sync tools restore modification times, but cannot restore the change time.
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
