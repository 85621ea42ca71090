"""Keeps the history table in step with the tasks, reading only the notes that have changed."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.summaries import TaskSummaries, TaskSummary
from vault_council._core.task_identity import id_order
from vault_council._executors.rules.routing import privacy_of
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Task
from vault_council._ranking.history_table import HistoryTable, TaskPool, TaskRow
from vault_council._ranking.rules.places import places_in
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit.index import Index
from vault_kit.links import title_of
from vault_kit.note import Note, digest
from vault_kit.search import links_of, terms_in, without_comments

# How much of a task's text is compared. Most tasks end up merged, so less is kept for that pool.
OPENING = {TaskPool.LINKING: 800, TaskPool.MERGED: 300}
PATIENCE = 200  # how many tasks a brief reads itself, if `step` is there to read the rest
_IN_A_STEP = 100
# These properties link other work, and not notes to read.
_NOT_KNOWLEDGE = {*Task.model_fields, "report", "project", "executor", "fixes"} - {"output"}

Result = TypeVar("Result")


class _TaskState(NamedTuple):
    """What the facts say of a task. If this is unchanged, so is its row."""

    project: str
    path: str
    digest: str
    privacy: Privacy
    scope: tuple[str, ...]
    is_merged: bool

    @property
    def version(self) -> str:
        return digest(repr(tuple(self)))


class TaskHistory:
    """The words, places and links of every task, whatever its status."""

    def __init__(self, index: Index, database: Path) -> None:
        self._index = index
        self._database = database
        self._lock = threading.Lock()
        self._revision: int | None = None  # of the table, when the next three were last true of it
        self._cached = TaskSummaries()
        self._live: dict[str, _TaskState] = {}
        self._unread: dict[str, _TaskState] = {}  # the latest last

    @property
    def backlog(self) -> int:
        return len(self._unread)

    def step(self, facts: Facts) -> None:
        """Reads some of the tasks that have changed, so that the next brief need not."""
        if self._unread or facts.cached is not self._cached or _live(facts) != self._live:
            with self._lock:
                self._on_the_file(lambda table: self._update(table, facts, _IN_A_STEP))

    def read_on(self) -> None:
        """Reads some more of the backlog, without looking for other changes."""

        def read(table: HistoryTable) -> None:
            if table.revision == self._revision:
                self._add_unread(table, _IN_A_STEP)
            else:  # another process has written, so the next `step` compares every task
                self._forget()

        with self._lock:
            self._on_the_file(read)

    def query(self, facts: Facts, ask: Callable[[HistoryTable], Result], *, waits: bool) -> Result:
        """Returns `ask` of the table. Unless it `waits`, older tasks may not have been read yet."""

        def update_and_ask(table: HistoryTable) -> Result:
            self._update(table, facts, None if waits else PATIENCE)
            return ask(table)

        with self._lock:
            answers = self._on_the_file(update_and_ask) or [self._on(":memory:", update_and_ask)]
        return answers[0]

    def _on_the_file(self, work: Callable[[HistoryTable], Result]) -> list[Result]:
        """Returns the result in a list, which is empty if the file is busy or cannot be written."""
        with suppress(OSError):
            self._database.parent.mkdir(parents=True, exist_ok=True)
            for _ in range(2):
                try:
                    return [self._on(self._database, work)]
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                        break
                    self._database.unlink(missing_ok=True)
        self._revision, self._unread = None, {}
        return []

    def _on(self, database: Path | str, work: Callable[[HistoryTable], Result]) -> Result:
        with closing(HistoryTable(database)) as table:
            try:
                result = work(table)
                revision = table.revision
                table.commit()
            except BaseException:
                self._revision = None
                raise
        self._revision = revision
        return result

    def _update(self, table: HistoryTable, facts: Facts, most: int | None) -> None:
        """Removes every row that is out of date, and reads at most so many tasks, latest first."""
        is_known = table.revision == self._revision
        if not is_known:
            self._forget()
        cached, live = facts.cached.tasks, _live(facts)
        changed = [id_ for id_, state in live.items() if self._live.get(id_) != state]
        changed += self._live.keys() - live.keys()
        changed += facts.cached.changed_since(self._cached)
        self._cached, self._live = facts.cached, live
        stored = table.versions(changed if is_known else None)
        table.remove(id_ for id_ in stored if id_ not in cached and id_ not in live)
        stale = {}
        for id_ in changed:
            self._unread.pop(id_, None)
            state = _of_summary(cached[id_]) if id_ in cached else live.get(id_)
            if state and stored.get(id_) != state.version:
                stale[id_] = state
        table.remove(stale.keys() & stored.keys())
        self._unread |= {id_: stale[id_] for id_ in sorted(stale, key=id_order)}
        self._add_unread(table, most)

    def _forget(self) -> None:
        self._cached, self._live, self._unread = TaskSummaries(), {}, {}

    def _add_unread(self, table: HistoryTable, most: int | None) -> None:
        for _ in range(min(len(self._unread), most or len(self._unread))):
            if row := self._read(*self._unread.popitem()):
                table.add(row)
        self._unread = self._unread or {}  # an emptied dictionary keeps its memory

    def _read(self, id_: str, state: _TaskState) -> TaskRow | None:
        """Returns a task's row, or None if its note has changed again, as the facts will say."""
        if (known := self._index.as_known(state.path)) is None:
            return None
        note = known[1]
        theirs = {key: value for key, value in note.properties.items() if key not in _NOT_KNOWLEDGE}
        links = sorted(links_of(Note(theirs, note.body)))
        text = f"{title_of(state.path)}\n{without_comments(note.body)}"
        is_in = {TaskPool.LINKING: bool(links), TaskPool.MERGED: state.is_merged}
        words = {pool: terms_in(text[: OPENING[pool]]) for pool in TaskPool if is_in[pool]}
        where = state.project, state.path, state.privacy
        return TaskRow(id_, state.version, *where, links, places_in(state.scope), words)


def _live(facts: Facts) -> dict[str, _TaskState]:
    return {id_: _of_task(task) for id_, task in facts.live.items() if task.note}


def _of_task(task: TaskFacts) -> _TaskState:
    assert task.note
    page, has_merged = task.page, bool(task.latest) and is_merged(task)
    return _TaskState(
        task.project, page.path, page.digest, privacy_of(task), task.note.scope, has_merged
    )


def _of_summary(task: TaskSummary) -> _TaskState:
    has_merged = task.status == "merged" and task.report is not None
    return _TaskState(
        task.project, task.path, task.digests[0], task.privacy, task.scope, has_merged
    )
