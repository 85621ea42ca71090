"""Summaries that stand in for inactive tasks, so that a round need not read their notes.

A task is *cached* while the rules would never act on it and nothing it was read from has changed.
Every other task is *live*. The rules read only the summary of a cached task, unless a live task
refers to it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from vault_council._core.task_identity import highest_id, id_order
from vault_council._notes.fields import Privacy

if TYPE_CHECKING:
    from vault_council._core.facts import TaskFacts

CACHEABLE_STATUSES = ("draft", "merged", "cancelled")

Total = TypeVar("Total")
Plain = tuple[Any, ...]


class TaskSummary(NamedTuple):
    """What the rules need of a cached task. It holds built-in values only, which load quickly."""

    id: str
    their_id: str  # the one that another tool gave it
    project: str
    path: str
    title: str
    status: str
    shown_status: str
    why: str
    attempt: int
    executor: str | None
    commit: str | None
    report: str | None  # the path of the latest report
    reports: tuple[str, ...]
    questions: tuple[str, ...]
    privacy: Privacy
    plan: str | None
    scope: tuple[str, ...]
    branch_prefix: str
    answered_at: float | None  # the time of its latest answer that another task's brief could hold
    merged_at: float | None
    events: tuple[Plain, ...]  # these three hold the fields of TrustEvent, Spend and Merge
    spends: tuple[Plain, ...]
    merges: tuple[Plain, ...]
    fates: tuple[tuple[str, str], ...]  # a lesson's path, and what to count for it
    bodies: tuple[str, ...]  # the digest of each note's body
    # The summary is valid for as long as these four are unchanged.
    digests: tuple[str, ...]  # of its notes
    branch: Plain
    last_run: int
    dependencies: tuple[Plain, ...]  # see CacheDependencies

    @property
    def notes(self) -> tuple[str, ...]:
        return self.path, *self.reports, *self.questions


class TaskSummaries:
    """The summaries of all cached tasks. It is immutable, so each total is computed only once."""

    def __init__(self) -> None:
        self.tasks: dict[str, TaskSummary] = {}
        self.by_path: dict[str, TaskSummary] = {}  # by the path of each of a task's notes
        self.highest = ""  # the highest id that has been cached
        self._totals: dict[Hashable, Any] = {}
        self._version = object()
        # The version that this is a copy of, and the ids that differ from it.
        self._last_change: tuple[object, set[str]] = None, set()

    def changed(
        self, add: Collection[TaskSummary] = (), remove: Collection[TaskSummary] = ()
    ) -> "TaskSummaries":
        """Returns a copy with these summaries added and removed."""
        new = TaskSummaries()
        new.tasks = self.tasks | {each.id: each for each in add}
        new.by_path = self.by_path | {path: each for each in add for path in each.notes}
        new.highest = highest_id([self.highest, *(each.id for each in add)])
        new._last_change = self._version, {each.id for each in (*add, *remove)}
        for each in remove:
            del new.tasks[each.id]
            for path in each.notes:
                del new.by_path[path]
        if all(each.status == "draft" for each in (*add, *remove)):
            new._totals = self._totals
        return new

    def changed_since(self, earlier: "TaskSummaries") -> set[str]:
        """Returns the ids of the summaries that have been added, replaced or removed."""
        if earlier is self:
            return set()
        if self._last_change[0] is earlier._version:  # this spares a start a look at every task
            return self._last_change[1]
        differing = {id_ for id_, each in self.tasks.items() if earlier.tasks.get(id_) is not each}
        return differing | (earlier.tasks.keys() - self.tasks.keys())

    @cached_property
    def in_order(self) -> list[str]:
        return sorted(self.tasks, key=id_order)

    def total(self, key: Hashable, add_up: Callable[[list[TaskSummary]], Total]) -> Total:
        """Returns `add_up` of the summaries, remembering the result under `key`.

        Drafts are left out, since one is cached only if it has no history and no plan.
        """
        if key not in self._totals:
            self._totals[key] = add_up([t for t in self.tasks.values() if t.status != "draft"])
        total: Total = self._totals[key]
        return total

    def paths_in(self, project: str) -> set[str]:
        return {path for path, each in self.by_path.items() if each.project == project}

    def classes(self) -> set[Privacy]:
        return {each.privacy for each in self.tasks.values()}

    def fates(self) -> Counter[tuple[str, str]]:
        return self.total("fates", lambda tasks: Counter(f for t in tasks for f in t.fates)).copy()

    def answered(self) -> list[TaskSummary]:
        """Returns the tasks that have an answered question, the latest answer first."""

        def by_time(tasks: list[TaskSummary]) -> list[TaskSummary]:
            answered = [each for each in tasks if each.answered_at is not None]
            return sorted(answered, key=lambda each: each.answered_at or 0, reverse=True)

        return self.total("answered", by_time)

    def merged(self) -> list[TaskSummary]:
        """Returns the merged tasks, the latest merge first."""

        def by_time(tasks: list[TaskSummary]) -> list[TaskSummary]:
            merged = [each for each in tasks if each.status == "merged"]
            return sorted(merged, key=lambda each: each.merged_at or 0, reverse=True)

        return self.total("merged", by_time)

    def of_plan(self, path: str) -> list[TaskSummary]:
        """Returns the tasks of the plan whose note is at `path`."""

        def by_plan(tasks: list[TaskSummary]) -> dict[str | None, list[TaskSummary]]:
            found = defaultdict(list)
            for each in tasks:
                found[each.plan].append(each)
            return found

        return self.total("plans", by_plan).get(path, [])


class Tasks(Mapping[str, "TaskFacts"]):
    """Every task, by id.

    Looking up a cached task calls `read`, which opens its notes, unless it has been loaded.
    """

    def __init__(
        self,
        live: Mapping[str, "TaskFacts"],
        cached: TaskSummaries,
        read: Callable[[TaskSummary], "TaskFacts"],
    ) -> None:
        self.live = live
        self.cached = cached
        self._read = read
        self._loaded: dict[str, TaskFacts] = {}

    def with_live(self, live: Mapping[str, "TaskFacts"]) -> "Tasks":
        """Returns a copy with other live tasks. What has been loaded stays loaded."""
        copy = Tasks(live, self.cached, self._read)
        copy._loaded = self._loaded
        return copy

    def load(self, id_: str) -> "TaskFacts":
        """Returns a cached task in full. Only the first call reads its notes."""
        if id_ not in self._loaded:
            self._loaded[id_] = self._read(self.cached.tasks[id_])
        return self._loaded[id_]

    def __getitem__(self, id_: str) -> "TaskFacts":
        return self.live[id_] if id_ in self.live else self.load(id_)

    def __contains__(self, id_: object) -> bool:
        return id_ in self.live or id_ in self.cached.tasks

    def __iter__(self) -> Iterator[str]:
        yield from self.cached.tasks
        yield from self.live

    def __len__(self) -> int:
        return len(self.live) + len(self.cached.tasks)
