"""Builds the overview of some projects that the history, the handoff and a chair are shown."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from vault_council._core.actions import RoundPlan, ShownStatus
from vault_council._core.facts import ExecutorFacts, Facts, LessonFacts
from vault_council._core.summaries import CACHEABLE_STATUSES, TaskSummary
from vault_council._core.task_identity import id_order
from vault_council._reporting.rules.needs_you import needs_you


@dataclass(frozen=True)
class OverviewItem:
    """One task or plan in an overview."""

    id: str
    path: str
    status: str
    why: str
    executor: str = ""
    act_in: str | None = None  # the path of the report or question in which the user acts
    progress: str = ""
    title: str = ""  # of a task; it is not inert
    shown_status: str = ""  # of a task: the word for a person


@dataclass(frozen=True)
class Overview:
    """The tasks, plans, executors and active lessons of some projects."""

    live: list[OverviewItem]  # in id order, as are the summaries below
    cached: list[TaskSummary]
    plans: list[OverviewItem]
    needs_you: list[OverviewItem]  # the greatest impact first
    executors: list[tuple[ExecutorFacts, Counter[str]]]  # each with a count of its tasks by status
    lessons: list[LessonFacts]

    @cached_property
    def tasks(self) -> list[OverviewItem]:
        """Returns every task, in id order."""
        return self.latest(self.count)

    @property
    def count(self) -> int:
        return len(self.live) + len(self.cached)

    def latest(self, most: int) -> list[OverviewItem]:
        """Returns the `most` tasks with the highest ids, in id order."""
        cached = self.cached[-most:]
        items = [
            OverviewItem(
                t.id,
                t.path,
                t.status,
                t.why,
                t.executor or "",
                t.report,
                title=t.title,
                shown_status=t.shown_status,
            )
            for t in cached
        ]
        return sorted([*items, *self.live], key=lambda each: id_order(each.id))[-most:]

    def having(self, *statuses: str) -> list[OverviewItem]:
        """Returns the tasks that have one of these statuses."""
        among = self.live if set(statuses).isdisjoint(CACHEABLE_STATUSES) else self.tasks
        return [item for item in among if item.status in statuses]


def view_of(task_id: str, facts: Facts, decision: RoundPlan) -> ShownStatus:
    """Returns a task's status and reason, from its summary or else from this round's plan."""
    summary = facts.cached.tasks.get(task_id)
    return ShownStatus(summary.status, summary.why) if summary else decision.views[task_id]


def overview(facts: Facts, decision: RoundPlan, projects: Collection[str]) -> Overview:
    """Builds the overview of these projects."""
    cached = [
        t
        for t in map(facts.cached.tasks.__getitem__, facts.cached.in_order)
        if t.project in projects
    ]
    tasks = []
    for id_, view in decision.views.items():
        task = facts.tasks[id_]
        if task.project in projects and task.missing_since is None:
            asked = [q.page.path for q in task.questions if q.question.attempt == task.started]
            report = task.latest.page.path if task.latest else None
            act_in = asked[0] if asked and view.status == "blocked" else report
            tasks.append(
                OverviewItem(
                    id_,
                    task.page.path,
                    view.status,
                    view.why,
                    task.author,
                    act_in,
                    title=task.title,
                    shown_status=task.shown_status(view.status),
                )
            )
    counts = Counter(map(attrgetter("executor", "status"), [*tasks, *cached]))
    plans = [
        OverviewItem(
            id_,
            plan.page.path,
            view.status,
            view.why,
            progress=str(plan.page.properties.get("progress") or ""),
        )
        for id_, view in decision.plans.items()
        if (plan := facts.plans[id_]).project in projects
    ]
    by_id = {item.id: item for item in (*plans, *tasks)}
    waiting = dict.fromkeys(row.id for row in needs_you(facts, decision))
    return Overview(
        tasks,
        cached,
        plans,
        [by_id[id_] for id_ in waiting if id_ in by_id],
        [
            (executor, Counter({status: n for (by, status), n in counts.items() if by == name}))
            for name, executor in sorted(facts.executors.items())
        ],
        [
            each
            for each in facts.lessons
            if each.project in projects and each.note.status == "active"
        ],
    )
