"""Tasks that want nothing, and whose notes have not changed, rest outside each round's work.

The rules read a summary of each. Asking `Facts.tasks` for one reads it from its notes again, so
code that goes through every task is still right, and only slow.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from vault_council._core.task_ids import highest_id, id_order
from vault_council._notes.fields import Privacy

if TYPE_CHECKING:
    from vault_council._core.facts import TaskFacts

RESTING_STATUSES = ("draft", "merged", "cancelled")

Total = TypeVar("Total")
Plain = tuple[Any, ...]


class TaskSummary(NamedTuple):
    """Of plain values, so that ten thousand load at once."""

    id: str
    project: str
    path: str
    status: str
    why: str
    attempt: int
    executor: str | None
    commit: str | None
    report: str | None  # the path of the latest
    reports: tuple[str, ...]
    questions: tuple[str, ...]
    privacy: Privacy
    plan: str | None
    scope: tuple[str, ...]
    answered_at: float | None  # its latest answer that another task could be told
    events: tuple[Plain, ...]  # of trust.Event, ledger.Spend and savings.Merge
    spends: tuple[Plain, ...]
    merges: tuple[Plain, ...]
    fates: tuple[tuple[str, str], ...]  # a lesson's path, and what to count for it
    bodies: tuple[str, ...]  # the digest of each note's
    # It rests for as long as these four hold.
    digests: tuple[str, ...]  # of its notes
    branch: Plain
    last_run: int
    premises: tuple[Plain, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.path, *self.reports, *self.questions


class TaskSummaries:
    """It never changes, so what is added up from it is added up once."""

    def __init__(self) -> None:
        self.tasks: dict[str, TaskSummary] = {}
        self.by_path: dict[str, TaskSummary] = {}  # of each of its notes
        self.highest = ""  # of the ids that have rested
        self._totals: dict[Hashable, Any] = {}

    def changed(
        self, add: Collection[TaskSummary] = (), remove: Collection[TaskSummary] = ()
    ) -> "TaskSummaries":
        new = TaskSummaries()
        new.tasks = self.tasks | {each.id: each for each in add}
        new.by_path = self.by_path | {path: each for each in add for path in each.notes}
        new.highest = highest_id([self.highest, *(each.id for each in add)])
        for each in remove:
            del new.tasks[each.id]
            for path in each.notes:
                del new.by_path[path]
        if all(each.status == "draft" for each in (*add, *remove)):
            new._totals = self._totals
        return new

    @cached_property
    def in_order(self) -> list[str]:
        return sorted(self.tasks, key=id_order)

    def total(self, key: Hashable, add_up: Callable[[list[TaskSummary]], Total]) -> Total:
        """Over all but the drafts, which rest only if they have no history and no plan."""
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
        """The latest first."""

        def by_time(tasks: list[TaskSummary]) -> list[TaskSummary]:
            answered = [each for each in tasks if each.answered_at is not None]
            return sorted(answered, key=lambda each: each.answered_at or 0, reverse=True)

        return self.total("answered", by_time)

    def of_plan(self, path: str) -> list[TaskSummary]:
        def by_plan(tasks: list[TaskSummary]) -> dict[str | None, list[TaskSummary]]:
            found = defaultdict(list)
            for each in tasks:
                found[each.plan].append(each)
            return found

        return self.total("plans", by_plan).get(path, [])


class Tasks(Mapping[str, "TaskFacts"]):
    """Every task, by id."""

    def __init__(
        self,
        live: Mapping[str, "TaskFacts"],
        resting: TaskSummaries,
        read: Callable[[TaskSummary], "TaskFacts"],
    ) -> None:
        self.live = live
        self.resting = resting
        self._read = read
        self._known: dict[str, TaskFacts] = {}

    def with_live(self, live: Mapping[str, "TaskFacts"]) -> "Tasks":
        return Tasks(live, self.resting, self._read)

    def __getitem__(self, id_: str) -> "TaskFacts":
        if id_ in self.live:
            return self.live[id_]
        if id_ not in self._known:
            self._known[id_] = self._read(self.resting.tasks[id_])
        return self._known[id_]

    def __contains__(self, id_: object) -> bool:
        return id_ in self.live or id_ in self.resting.tasks

    def __iter__(self) -> Iterator[str]:
        yield from self.resting.tasks
        yield from self.live

    def __len__(self) -> int:
        return len(self.live) + len(self.resting.tasks)
