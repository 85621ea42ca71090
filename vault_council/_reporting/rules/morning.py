"""Builds the morning view: what needs the person, what is running, and what has just merged."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import inf
from typing import NamedTuple

from vault_council._core.actions import RoundPlan, ShownStatus
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._core.task_identity import id_order
from vault_council._reporting.rules.inbox import Inbox
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._reporting.rules.needs_you import needs_you, reason_for
from vault_kit.links import title_of

_MOST_QUEUED, _MOST_MERGED, _MOST_DRAFTS = 10, 30, 10
_KIND_BY_STATUS = {
    "running": RowKind.RUNNING,
    "planning": RowKind.RUNNING,
    "approved": RowKind.MERGING,
    "review": RowKind.MERGING,  # or it would need the person
    "ready": RowKind.QUEUED,
    "queued": RowKind.QUEUED,
    "rejected": RowKind.QUEUED,
}
_RUNNING_ORDER = (RowKind.RUNNING, RowKind.MERGING, RowKind.QUEUED, RowKind.REPEATING)


class RecentMerge(NamedTuple):
    """A task's merge. There may be thousands, so only those shown are made into rows."""

    moment: float
    task_id: str
    project: str
    path: str
    title: str


class WaitingDraft(NamedTuple):
    """A draft task. As with merges, only those shown are made into rows."""

    task_id: str
    title: str
    project: str
    path: str
    why: str


@dataclass(frozen=True)
class Morning:
    """The morning view. Each list of rows is in the order in which it is shown."""

    needs_you: list[MorningRow]
    under_way: list[MorningRow]  # the queued ones come last
    repeating: list[MorningRow]
    merges: list[RecentMerge]  # the latest first
    drafts: list[WaitingDraft]  # the newest first

    @property
    def running(self) -> list[MorningRow]:
        """The work under way, with one row in place of the end of a long queue."""
        started = [row for row in self.under_way if row.kind is not RowKind.QUEUED]
        queued = [row for row in self.under_way if row.kind is RowKind.QUEUED]
        rows = [*started, *queued[:_MOST_QUEUED]]
        if (more := len(queued) - _MOST_QUEUED) > 0:
            rows.append(MorningRow(RowKind.QUEUED, "", f"{more} more", "", "", "after those."))
        return rows

    @property
    def merged(self) -> list[MorningRow]:
        """The latest merges, and one row that counts the rest."""
        rows = [_merged_row(each) for each in self.merges[:_MOST_MERGED]]
        if (more := len(self.merges) - _MOST_MERGED) > 0:
            text = f"since {_date_and_time(self.merges[-1].moment)}"
            rows.append(MorningRow(RowKind.MERGED, "", f"{more} more", "", "", text))
        return rows

    @property
    def draft_rows(self) -> list[MorningRow]:
        """The newest drafts, and one row that counts the rest."""
        rows = [MorningRow(RowKind.DRAFT, *each) for each in self.drafts[:_MOST_DRAFTS]]
        if (more := len(self.drafts) - _MOST_DRAFTS) > 0:
            rows.append(MorningRow(RowKind.DRAFT, "", f"{more} more", "", "", "older than those."))
        return rows

    @property
    def sections(self) -> dict[str, list[MorningRow]]:
        """The rows by the name that their section has in properties and in JSON."""
        return {
            "needs_you": self.needs_you,
            "running": self.running,
            "merged_since_yesterday": self.merged,
            "drafts": self.draft_rows,
            "repeating": self.repeating,
        }

    @property
    def valid_until(self) -> float:
        """The midnight at which the first of its merges is no longer one since yesterday."""
        return _midnight(self.merges[-1].moment, days_later=2) if self.merges else inf

    def of(self, projects: Collection[str]) -> "Morning":
        """Returns the view of these projects, with the problems that concern every project."""
        return Morning(
            [row for row in self.needs_you if not row.project or row.project in projects],
            [row for row in self.under_way if row.project in projects],
            [row for row in self.repeating if row.project in projects],
            [merge for merge in self.merges if merge.project in projects],
            [draft for draft in self.drafts if draft.project in projects],
        )


def morning(facts: Facts, decision: RoundPlan, inbox: Inbox, now: float) -> Morning:
    """Returns the morning view of every project."""
    waiting = needs_you(facts, decision, inbox)
    listed = {row.id for row in waiting}
    rows = [row for row in _under_way(facts, decision) if row.id not in listed]
    rows.sort(key=lambda row: (_RUNNING_ORDER.index(row.kind), row.priority, id_order(row.id)))
    running = [row for row in rows if row.kind is not RowKind.REPEATING]
    repeating = [row for row in rows if row.kind is RowKind.REPEATING]
    merges = list(merges_since(_midnight(now, days_later=-1), facts, decision))
    merges.sort(key=lambda each: (each.moment, len(each.task_id), each.task_id), reverse=True)
    drafts = list(_drafts(facts, decision, waiting))
    drafts.sort(key=lambda each: (len(each.task_id), each.task_id), reverse=True)
    return Morning(waiting, running, repeating, merges, drafts)


def _drafts(facts: Facts, decision: RoundPlan, waiting: list[MorningRow]) -> Iterator[WaitingDraft]:
    """Yields the drafts, except those that need the person already, alone or through a plan."""
    for each in facts.cached.tasks.values():
        if each.status == "draft":
            yield WaitingDraft(each.id, each.title, each.project, each.path, each.why)
    listed = {row.id for row in waiting}
    plans = {row.path for row in waiting if row.kind is RowKind.PLAN}
    for id_, view in decision.views.items():
        task = facts.tasks[id_]
        if view.status == "draft" and task.note and id_ not in listed and task.plan not in plans:
            yield WaitingDraft(id_, task.title, task.project, task.page.path, view.why)


def _under_way(facts: Facts, decision: RoundPlan) -> Iterator[MorningRow]:
    work: list[tuple[WorkFacts, ShownStatus]] = [
        *((facts.tasks[id_], view) for id_, view in decision.views.items()),
        *((facts.meetings[id_], view) for id_, view in decision.meetings.items()),
        # A plan that is `running` only waits for its tasks, which have rows of their own.
        *((facts.plans[i], view) for i, view in decision.plans.items() if view.status != "running"),
    ]
    for each, view in work:
        if kind := _KIND_BY_STATUS.get(view.status):
            path, why = each.page.path, reason_for(each, view).removeprefix("Queued: ")
            row = MorningRow(kind, each.id, title_of(path), each.project, path, why)
            yield _of_task(row, each) if isinstance(each, TaskFacts) else row


def _of_task(row: MorningRow, task: TaskFacts) -> MorningRow:
    if row.kind is RowKind.RUNNING:
        # Its `why` names the stage, and would have every view written again at each stage.
        by = f", by {task.author}" if task.author else ""
        row = replace(row, text=f"Attempt {task.started}{by}.")
    elif row.kind is RowKind.QUEUED and task.note and task.note.repeat:
        row = replace(row, kind=RowKind.REPEATING)
    return replace(row, title=task.title, priority=task.note.priority) if task.note else row


def merges_since(start: float, facts: Facts, decision: RoundPlan) -> Iterator[RecentMerge]:
    """Yields the tasks that merged at or after `start`, in no particular order."""
    for each in facts.cached.merged():
        if each.merged_at is None or each.merged_at < start:
            break
        yield RecentMerge(each.merged_at, each.id, each.project, each.path, each.title)
    for id_ in (id_ for id_, view in decision.views.items() if view.status == "merged"):
        task = facts.tasks[id_]
        moment = task.latest.report.decided if task.latest else None
        if moment and moment >= start and task.missing_since is None:
            yield RecentMerge(moment, id_, task.project, task.page.path, task.title)


def _merged_row(merge: RecentMerge) -> MorningRow:
    moment, id_, project, path, title = merge
    text = _date_and_time(moment)  # the Dataview dashboard looks for this date
    return MorningRow(RowKind.MERGED, id_, title, project, path, text, since=moment)


def _date_and_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def _midnight(moment: float, days_later: int) -> float:
    """Returns the start of a day in local time, counted from the day of `moment`."""
    start = datetime.fromtimestamp(moment).replace(hour=0, minute=0, second=0, microsecond=0)
    return (start + timedelta(days=days_later)).timestamp()
