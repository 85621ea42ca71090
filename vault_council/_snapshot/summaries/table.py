"""Stores task summaries in SQLite. No other module opens that file.

The file is only a cache: if it cannot be read or written, that costs time and nothing else. Each
value has a checksum that also covers the version of the code that wrote it, so a value that is
damaged, or that other rules produced, reads as absent.
"""

import marshal
import os
import sqlite3
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import vault_council
import vault_kit

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS summaries (id PRIMARY KEY, checksum, data);
    CREATE TABLE IF NOT EXISTS extras (name PRIMARY KEY, checksum, data);
"""
_ALL_SUMMARIES = "SELECT checksum, data FROM summaries"
_BUSY_SECONDS = 0.2
_BUSY_OR_FULL = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)
_FAILURES = (sqlite3.Error, OSError, UnicodeError)

Row = tuple[Any, ...]


class SummaryTable:
    """Holds one row for each cached task, and a few named values that go with them.

    Several processes may write. The rows and the record of which git refs they were checked
    against are only valid together, so a process that finds that another has written since it
    last did replaces all of them with its own.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self._seed = zlib.crc32(code_version().encode())
        self._revision: bytes | None = None  # a random mark of the write that we last saw

    def load(self) -> tuple[list[Row], Any]:
        """Returns every intact summary, and the record of checked refs or None."""
        with suppress(*_FAILURES), self._transaction() as database:
            stored = [self._decode(*each) for each in database.execute(_ALL_SUMMARIES)]
            rows = list(filter(None, stored))
            if len(rows) == len(stored):  # otherwise the next save replaces the bad rows too
                self._revision = self._get(database, "revision")
            return rows, self._get(database, "checked refs")
        return [], None

    def save(self, rows: Mapping[str, Row], changed: Collection[str], checked_refs: object) -> None:
        """Makes the table equal to `rows`. Only the ids in `changed` differ from the last save."""
        known, self._revision = self._revision, None
        revision = os.urandom(8)
        with suppress(*_FAILURES), self._transaction("IMMEDIATE") as database:
            if known is None or known != self._get(database, "revision"):
                database.execute("DELETE FROM summaries")
                changed = rows.keys()
            removed = ((id_,) for id_ in changed if id_ not in rows)
            written = ((id_, *self._encode(tuple(rows[id_]))) for id_ in changed if id_ in rows)
            database.executemany("DELETE FROM summaries WHERE id = ?", removed)
            database.executemany("REPLACE INTO summaries VALUES (?, ?, ?)", written)
            self._put(database, "checked refs", checked_refs)
            self._put(database, "revision", revision)
            self._revision = revision

    def get(self, name: str) -> Any:
        """Returns a named value, or None if there is no usable one."""
        with suppress(*_FAILURES), self._transaction() as database:
            return self._get(database, name)
        return None

    def put(self, name: str, value: object) -> None:
        """Stores a named value, which may consist of built-in types only."""
        with suppress(*_FAILURES), self._transaction("IMMEDIATE") as database:
            self._put(database, name, value)

    def _get(self, database: sqlite3.Connection, name: str) -> Any:
        query = "SELECT checksum, data FROM extras WHERE name = ?"
        found = database.execute(query, (name,)).fetchone()
        return self._decode(*found) if found else None

    def _put(self, database: sqlite3.Connection, name: str, value: object) -> None:
        database.execute("REPLACE INTO extras VALUES (?, ?, ?)", (name, *self._encode(value)))

    def _encode(self, value: Any) -> tuple[int, bytes]:
        # Unlike JSON, marshal keeps tuples and sets, so loading needs no conversion.
        data = marshal.dumps(value)
        return zlib.crc32(data, self._seed), data

    def _decode(self, checksum: object, data: object) -> Any:
        if isinstance(data, bytes) and zlib.crc32(data, self._seed) == checksum:
            return marshal.loads(data)
        return None

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        """Runs the block in one transaction. An unusable file is deleted, to be made anew."""
        self._file.parent.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file, timeout=_BUSY_SECONDS)) as database:
                database.executescript(f"{_SCHEMA} BEGIN {mode};")
                yield database
                database.commit()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) not in _BUSY_OR_FULL:
                self._file.unlink(missing_ok=True)
            raise


@cache
def code_version() -> str:
    """Returns a text that changes with Python's version, ours, or any of our source files.

    The version number alone would miss an upgrade from one commit to another.
    """
    files: list[tuple[str, int, int]] = []
    folders = [*vault_council.__path__, *vault_kit.__path__]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as listing:
            for child in listing:
                if child.name.endswith(".py"):
                    stat = child.stat()
                    files.append((child.path, stat.st_size, stat.st_mtime_ns))
                elif child.name != "__pycache__" and child.is_dir():
                    folders.append(child.path)
    return f"{vault_council.__version__} {sys.version} {sorted(files)!a}"
