"""Defines what is remembered of a note, and caches it in SQLite for the next process."""

import json
import os
import re
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from vault_kit.body import inline_tags
from vault_kit.note import Note, digest, parse
from vault_kit.properties import Value

__all__ = ["Entry"]

UNREAD = 0  # a stamp that no file has
_TABLE = "notes_3"  # a new layout takes a new name, and so starts empty
_EMPTY = digest("")


class Entry(NamedTuple):
    path: str
    stamp: int
    modified: float = 0
    digest: str = ""
    body_digest: str = ""
    body_modified: float = 0  # a change to the properties alone does not move this
    properties_json: str = "{}"
    tags: str = ""  # lower case, space-separated
    error: str | None = None  # if set, the properties are the last that could be read
    file_id: str = ""  # it outlasts a rename and a save in place, but a later file may get it too

    @property
    def is_empty(self) -> bool:
        """Returns whether the file is empty, as when it is new or halfway through being saved."""
        return self.digest == _EMPTY

    @property
    def properties(self) -> dict[str, Value]:
        return _loads(self.properties_json).copy()

    def of_file(self, stat: os.stat_result) -> "Entry":
        return self._replace(stamp=stamp_of(stat), modified=stat.st_mtime, file_id=str(stat.st_ino))

    def of_text(self, text: str) -> "Entry":
        note = parse(text)
        body = digest(note.body)
        typed = self.body_modified if body == self.body_digest else self.modified
        parsed = digest(text), body, typed, json.dumps(note.properties), _tags(note)
        return Entry(self.path, self.stamp, self.modified, *parsed, None, self.file_id)


def stamp_of(stat: os.stat_result) -> int:
    # Sync tools restore modification times, but cannot restore the change time.
    inode = stat.st_ino if os.name != "nt" else 0  # a listing there does not give it
    return hash((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, inode))


class EntryCache:
    """Stores entries in SQLite. Any failure here costs time later, and nothing more."""

    def __init__(self, database: Path, words: Collection[str]) -> None:
        self._database = database
        self._words = " ".join(sorted(words))

    def entries(self) -> dict[str, Entry]:
        entries = map(_interned, self._rows(f"SELECT * FROM {_TABLE}"))
        return {entry.path: entry for entry in entries}

    def entry(self, path: str) -> Entry | None:
        rows = self._rows(f"SELECT * FROM {_TABLE} WHERE path = ?", path)
        return Entry._make(rows[0]) if rows else None

    def paths_outside(self, prefix: str) -> list[str]:
        """Returns the paths of the entries that do not begin with `prefix`."""
        query = f"SELECT path FROM {_TABLE} WHERE instr(path, ?) != 1"
        return [path for (path,) in self._rows(query, prefix)]

    def others(self) -> dict[str, int]:
        """Returns the stamps of the notes that were found to hold none of the words."""
        for (stamps,) in self._rows("SELECT stamps FROM others WHERE words = ?", self._words):
            with suppress(ValueError):
                return dict(json.loads(stamps))
        return {}

    def save(
        self, entries: Iterable[Entry], gone: Iterable[str], others: Mapping[str, int] | None
    ) -> None:
        slots = ", ".join("?" * len(Entry._fields))
        unsaved = suppress(sqlite3.Error, OSError, UnicodeError)
        with unsaved, closing(self._connect()) as connection, connection:
            connection.executemany(f"DELETE FROM {_TABLE} WHERE path = ?", zip(gone))
            connection.executemany(f"REPLACE INTO {_TABLE} VALUES ({slots})", entries)
            if others is not None:
                row = self._words, json.dumps(others)
                connection.execute("REPLACE INTO others VALUES (?, ?)", row)

    def _connect(self) -> sqlite3.Connection:
        self._database.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._database, timeout=0.2)
        columns = ", ".join(Entry._fields)
        try:
            connection.executescript(
                "PRAGMA synchronous = OFF;"
                f"CREATE TABLE IF NOT EXISTS {_TABLE} ({columns}, PRIMARY KEY (path));"
                "CREATE TABLE IF NOT EXISTS others (words PRIMARY KEY, stamps);"
            )
        except sqlite3.Error:
            connection.close()  # or Windows would not let a damaged file be deleted
            raise
        return connection

    def _rows(self, query: str, *values: str) -> list[Any]:
        try:
            with closing(self._connect()) as connection:
                return connection.execute(query, values).fetchall()
        except (sqlite3.OperationalError, OSError):  # busy, or no room
            return []
        except sqlite3.DatabaseError:  # corrupt
            with suppress(OSError):
                self._database.unlink()
            return []


def _interned(row: tuple[Any, ...]) -> Entry:
    """Makes an entry whose path and digests are shared with any other cache that interns them."""
    path, stamp, modified, whole, body, *rest = row
    return Entry(intern(path), stamp, modified, intern(whole), intern(body), *rest)


@lru_cache(maxsize=1024)
def _loads(text: str) -> dict[str, Value]:
    properties: dict[str, Value] = json.loads(text)
    return properties


def _tags(note: Note) -> str:
    named = note.properties.get("tags") or []
    words = re.findall(
        r"[\w/-]+", " ".join(map(str, named)) if isinstance(named, list) else str(named)
    )
    return " ".join(sorted({tag.lower() for tag in (*words, *inline_tags(note.body))}))
