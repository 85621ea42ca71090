"""Stores the words, places and links of tasks in SQLite. No other module opens that file.

The file is only a cache. It is on disk since a daemon cannot hold this for thousands of tasks.
"""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from vault_council._core.task_identity import id_order
from vault_council._notes.fields import PRIVACY_ORDER, Privacy
from vault_council._ranking.rules.earlier_tasks import COMMON, Use
from vault_council._ranking.rules.places import RepoPlace, keys_to_look_up, keys_to_store

_LAYOUT = 1  # raise it when the tables, or what is stored in them, change
_TABLES = (
    "CREATE TABLE tasks (id PRIMARY KEY, version, path, links, keys)",
    """CREATE TABLE uses (pool, key, number, task, glob, size, privacy,
        PRIMARY KEY (pool, key, number, task, glob)) WITHOUT ROWID""",
    f"PRAGMA user_version = {_LAYOUT}",
)
_USES = "FROM uses WHERE pool = ? AND key = ? AND privacy <= ? AND task != ?"
_EVERY_TASK = "task"  # a key that every task of a pool has
_WAIT_SECONDS = 1.0


class TaskPool(StrEnum):
    """The tasks that are compared with a new one, for one purpose."""

    LINKING = "linking"  # they link notes, which may be relevant again
    MERGED = "merged"  # their summaries may be


class TaskRow(NamedTuple):
    """What is stored of a task."""

    id: str
    version: str
    project: str
    path: str
    privacy: Privacy
    links: Sequence[str]  # as typed, since the notes that they reach can change
    places: Sequence[RepoPlace]
    words: Mapping[TaskPool, Collection[str]]  # for each pool that it is in


@dataclass(frozen=True)
class Visible:
    """The tasks that one ranking may draw on. No other task has any effect on it."""

    project: str
    clearance: Privacy
    own_id: str = ""  # the task that the ranking is for


class HistoryTable:
    """One transaction. `revision` changes with each write, be it by another process."""

    def __init__(self, database: Path | str) -> None:
        self._connection = sqlite3.connect(database, timeout=_WAIT_SECONDS, isolation_level=None)
        self._run = self._connection.execute
        try:
            self._run("PRAGMA synchronous = OFF")
            self._run("BEGIN IMMEDIATE")
            if self._run("PRAGMA user_version").fetchone()[0] != _LAYOUT:
                for statement in ("DROP TABLE IF EXISTS tasks", "DROP TABLE IF EXISTS uses"):
                    self._run(statement)
                for statement in _TABLES:
                    self._run(statement)
                self._revise()
        except sqlite3.Error:
            self.close()
            raise

    def commit(self) -> None:
        self._connection.commit()

    def close(self) -> None:
        self._connection.close()

    @property
    def revision(self) -> int:
        return int(self._run("PRAGMA application_id").fetchone()[0])

    def _revise(self) -> None:
        self._run(f"PRAGMA application_id = {int.from_bytes(os.urandom(4)) // 2}")

    def versions(self, ids: Collection[str] | None = None) -> dict[str, str]:
        """Returns the stored versions of these tasks, or of all."""
        if ids is None:
            return dict(self._run("SELECT id, version FROM tasks"))
        query = "SELECT id, version FROM tasks WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._run(query, (json.dumps([*ids]),)))

    def remove(self, ids: Iterable[str]) -> None:
        statement = "DELETE FROM uses WHERE pool = ? AND key = ? AND number = ? AND task = ?"
        for id_ in ids:
            for (keys,) in self._run("SELECT keys FROM tasks WHERE id = ?", (id_,)).fetchall():
                task = _number(id_), id_
                rows = ((pool, key, *task) for pool, all_ in json.loads(keys) for key in all_)
                self._connection.executemany(statement, rows)
                self._run("DELETE FROM tasks WHERE id = ?", (id_,))
                self._revise()

    def add(self, task: TaskRow) -> None:
        """Stores a task, which must not be there already."""
        number, privacy = _number(task.id), PRIVACY_ORDER.index(task.privacy)
        places = [(k, p.glob, len(task.places)) for p in task.places for k in keys_to_store(p)]
        keys = []
        for pool, words in task.words.items():
            name = f"{pool} {task.project}"
            uses = [(_EVERY_TASK, "", 0), *places, *((f"word {w}", "", len(words)) for w in words)]
            rows = ((name, key, number, task.id, glob, size, privacy) for key, glob, size in uses)
            self._connection.executemany("REPLACE INTO uses VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            keys.append((name, [key for key, _, _ in uses]))
        row = task.id, task.version, task.path, json.dumps(task.links), json.dumps(keys)
        self._run("INSERT INTO tasks VALUES (?, ?, ?, ?, ?)", row)
        self._revise()

    def links(self, id_: str) -> tuple[str, list[str]]:
        """Returns the path of a task's note, and its links."""
        path, links = self._run("SELECT path, links FROM tasks WHERE id = ?", (id_,)).fetchone()
        return path, json.loads(links)

    def count(self, pool: TaskPool, visible: Visible) -> int:
        return self._count(pool, visible, _EVERY_TASK, -1)

    def latest(self, pool: TaskPool, visible: Visible, limit: int) -> list[str]:
        return [use.task for use in self._uses(pool, visible, _EVERY_TASK, limit)]

    def uses_of_words(
        self, pool: TaskPool, visible: Visible, words: Iterable[str]
    ) -> dict[str, list[Use]]:
        """Returns the uses of each word that is not `COMMON`."""
        keys = (f"word {word}" for word in words)
        rare = (key for key in keys if self._count(pool, visible, key, COMMON) < COMMON)
        return {key: self._uses(pool, visible, key, COMMON) for key in rare}

    def uses_near(
        self, pool: TaskPool, visible: Visible, places: Sequence[RepoPlace]
    ) -> dict[RepoPlace, list[Use]]:
        """Returns, for each place, the latest uses of the places that may be close to it."""
        keys = {place: keys_to_look_up(place) for place in places}
        uses = {key: self._uses(pool, visible, key, COMMON) for key in set().union(*keys.values())}
        return {place: [use for key in keys[place] for use in uses[key]] for place in places}

    def _count(self, pool: TaskPool, visible: Visible, key: str, most: int) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 {_USES} LIMIT ?)"
        return int(self._run(query, (*_values(pool, visible, key), most)).fetchone()[0])

    def _uses(self, pool: TaskPool, visible: Visible, key: str, most: int) -> list[Use]:
        query = f"SELECT task, size, glob {_USES} ORDER BY number DESC, task DESC LIMIT ?"
        return list(map(Use._make, self._run(query, (*_values(pool, visible, key), most))))


def _values(pool: TaskPool, visible: Visible, key: str) -> tuple[str, str, int, str]:
    return f"{pool} {visible.project}", key, PRIVACY_ORDER.index(visible.clearance), visible.own_id


def _number(task_id: str) -> int:
    return min(id_order(task_id)[0], 2**62)  # a person may type an id of any length
