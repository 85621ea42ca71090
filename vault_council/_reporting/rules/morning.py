"""Builds the morning view: what needs the person, what is running, and what has just merged."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile
from math import inf

from vault_council._core.actions import RoundPlan, ShownStatus
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._core.task_identity import id_order
from vault_council._reporting.rules.inbox import Inbox
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._reporting.rules.needs_you import needs_you, reason_for
from vault_kit.links import title_of

MOST_QUEUED, MOST_MERGED = 10, 30
_KIND_BY_STATUS = {
    "running": RowKind.RUNNING,
    "planning": RowKind.RUNNING,
    "approved": RowKind.MERGING,
    "review": RowKind.MERGING,  # or it would need the person
    "ready": RowKind.QUEUED,
    "queued": RowKind.QUEUED,
    "rejected": RowKind.QUEUED,
}
_RUNNING_ORDER = (RowKind.RUNNING, RowKind.MERGING, RowKind.QUEUED)


@dataclass(frozen=True)
class Morning:
    """The rows of the morning view, each list in the order in which it is shown."""

    needs_you: list[MorningRow]
    running: list[MorningRow]  # the queued ones come last
    merged: list[MorningRow]  # the latest first

    @property
    def sections(self) -> dict[str, list[MorningRow]]:
        """The rows by the name that their section has in properties and in JSON."""
        return {
            "needs_you": self.needs_you,
            "running": self.running,
            "merged_since_yesterday": self.merged,
        }

    def of(self, projects: Collection[str]) -> "Morning":
        """Returns the rows of these projects, and those that concern every project."""

        def kept(rows: list[MorningRow]) -> list[MorningRow]:
            return [row for row in rows if not row.project or row.project in projects]

        return Morning(kept(self.needs_you), kept(self.running), kept(self.merged))

    def shortened(self) -> "Morning":
        """Returns the view with one row in place of the end of a long queue or list of merges."""
        started = [row for row in self.running if row.kind is not RowKind.QUEUED]
        queued = [row for row in self.running if row.kind is RowKind.QUEUED]
        running = [*started, *_first(queued, MOST_QUEUED)]
        return Morning(self.needs_you, running, _first(self.merged, MOST_MERGED))

    @property
    def valid_until(self) -> float:
        """The midnight at which the first of its merges is no longer one since yesterday."""
        return _midnight(self.merged[-1].since, days_later=2) if self.merged else inf


def morning(facts: Facts, decision: RoundPlan, inbox: Inbox, now: float) -> Morning:
    """Returns the morning view of every project."""
    waiting = needs_you(facts, decision, inbox)
    listed = {row.id for row in waiting}
    running = [row for row in _under_way(facts, decision) if row.id not in listed]
    running.sort(key=lambda row: (_RUNNING_ORDER.index(row.kind), row.priority, id_order(row.id)))
    merged = list(_merged_since(_midnight(now, days_later=-1), facts, decision))
    merged.sort(key=lambda row: (row.since, id_order(row.id)), reverse=True)
    return Morning(waiting, running, merged)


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
    return replace(row, priority=task.note.priority) if task.note else row


def _merged_since(start: float, facts: Facts, decision: RoundPlan) -> Iterator[MorningRow]:
    for each in takewhile(lambda task: (task.merged_at or 0) >= start, facts.cached.merged()):
        yield _merged(each.id, each.project, each.path, each.merged_at or 0)
    for id_ in (id_ for id_, view in decision.views.items() if view.status == "merged"):
        task = facts.tasks[id_]
        moment = task.latest.report.decided if task.latest else None
        if moment and moment >= start and task.missing_since is None:
            yield _merged(id_, task.project, task.page.path, moment)


def _merged(id_: str, project: str, path: str, moment: float) -> MorningRow:
    text = _date_and_time(moment)  # the Dataview dashboard looks for this date
    return MorningRow(RowKind.MERGED, id_, title_of(path), project, path, text, since=moment)


def _first(rows: list[MorningRow], most: int) -> list[MorningRow]:
    """Returns the first rows, and one that counts the rest."""
    if len(rows) <= most + 1:
        return rows
    last = rows[-1]
    text = f"since {_date_and_time(last.since)}." if last.kind is RowKind.MERGED else "after those."
    rest = MorningRow(last.kind, "", f"{len(rows) - most} more", "", "", text, since=last.since)
    return [*rows[:most], rest]


def _date_and_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def _midnight(moment: float, days_later: int) -> float:
    """Returns the start of a day in local time, counted from the day of `moment`."""
    start = datetime.fromtimestamp(moment).replace(hour=0, minute=0, second=0, microsecond=0)
    return (start + timedelta(days=days_later)).timestamp()
