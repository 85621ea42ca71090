"""Holds the summaries of cached tasks, and drops one when anything it was made from changes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from vault_council._core.summaries import Plain, TaskSummaries, TaskSummary
from vault_council._snapshot.summaries.table import SummaryTable
from vault_kit.index import Index

# For one project: the stamp of its refs when they last matched, and the highest id among them.
CheckedRefs = tuple[object, str]


class SummaryCache:
    """The summary table, in memory.

    `on_invalidated` is called with the paths of the notes that have to be read again.
    """

    def __init__(
        self, file: Path, index: Index, on_invalidated: Callable[[set[str]], object]
    ) -> None:
        self._table = SummaryTable(file)
        self._index = index
        self._on_invalidated = on_invalidated
        self._dependencies: Counter[Plain] = Counter()  # how many summaries have each
        self.summaries = TaskSummaries()
        rows, checked_refs = self._table.load()
        self._checked_refs: dict[str, CheckedRefs] = checked_refs or {}
        self._has_unsaved_refs = False
        saved = _summaries_of(rows)
        self._add([each for each in saved if self._notes_are_unchanged(each)])
        self._unsaved = {each.id for each in saved} - self.summaries.tasks.keys()

    @property
    def checked_refs(self) -> Mapping[str, CheckedRefs]:
        return self._checked_refs

    def mark_refs_checked(self, project: str, checked: CheckedRefs) -> None:
        if self._checked_refs.get(project) != checked:
            self._checked_refs[project] = checked
            self._has_unsaved_refs = True

    def put(self, tasks: Collection[TaskSummary]) -> None:
        self._add(tasks)
        self._unsaved.update(each.id for each in tasks)

    def invalidate(self, ids: Iterable[str]) -> bool:
        """Drops the summaries of these tasks, and returns whether there were any."""
        tasks = [self.summaries.tasks[id_] for id_ in set(ids) if id_ in self.summaries.tasks]
        if tasks:
            self.summaries = self.summaries.changed(remove=tasks)
            self._dependencies -= Counter(each for task in tasks for each in task.dependencies)
            self._unsaved.update(task.id for task in tasks)
            self._on_invalidated({path for task in tasks for path in task.notes})
        return bool(tasks)

    def invalidate_edited(self, paths: Iterable[str]) -> None:
        """Drops the summaries that were made from an earlier text of one of these notes."""
        touched = filter(None, map(self.summaries.by_path.get, paths))
        self.invalidate([each.id for each in touched if not self._notes_are_unchanged(each)])

    def invalidate_outdated(self, is_current: Callable[[Plain], bool]) -> bool:
        """Drops the summaries with a dependency that has changed, and returns whether any had."""
        outdated = {each for each in self._dependencies if not is_current(each)}
        if not outdated:
            return False
        tasks = self.summaries.tasks.values()
        return self.invalidate([t.id for t in tasks if not outdated.isdisjoint(t.dependencies)])

    def save(self) -> None:
        """Writes what has changed to the table."""
        if self._unsaved or self._has_unsaved_refs:
            self._table.save(self.summaries.tasks, self._unsaved, self._checked_refs)
            self._unsaved.clear()
            self._has_unsaved_refs = False

    def _add(self, tasks: Collection[TaskSummary]) -> None:
        self.summaries = self.summaries.changed(add=tasks)
        self._dependencies.update(each for task in tasks for each in task.dependencies)

    def _notes_are_unchanged(self, task: TaskSummary) -> bool:
        for path, digest in zip(task.notes, task.digests, strict=True):
            entry = self._index.entries.get(path)
            if entry is None or entry.digest != digest or entry.error:
                return False
        return True


def _summaries_of(rows: Iterable[Plain]) -> list[TaskSummary]:
    """Makes summaries that share equal dependencies, which most have, to save memory."""
    shared: dict[Plain, Plain] = {}
    return [
        TaskSummary._make((*others, shared.setdefault(dependencies, dependencies)))
        for *others, dependencies in rows
    ]
