"""Decides what needs the person, and in which order. Every view shows this one rule's rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from vault_council._core.actions import RoundPlan, ShownStatus
from vault_council._core.facts import Facts, MeetingFacts, PlanFacts, QuestionFacts, TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._core.task_identity import id_order
from vault_council._core.user_input import answer_to
from vault_council._executors.rules.routing import executor_named
from vault_council._meetings.rules.lifecycle import open_questions
from vault_council._notes.kinds import PERSON_STATUSES, PRODUCT_STATUSES, Metered
from vault_council._plans.rules.lifecycle import live_tasks_of
from vault_council._reporting.rules.inbox import Inbox
from vault_council._reporting.rules.morning_row import NORMAL_PRIORITY, MorningRow, RowKind
from vault_council._reporting.rules.review_summary import review_summary
from vault_council._tasks.rules.lifecycle import AWAITS_REVIEW
from vault_kit.links import title_of

_KNOWN_STATUSES = (*PERSON_STATUSES, *PRODUCT_STATUSES, "planning", "done")
_NOT_WAITING = ("draft", "merged", "cancelled")
_KIND_BY_STATUS = {"failed": RowKind.FAILED, "blocked": RowKind.BLOCKED}
_NO_INBOX = Inbox()


def needs_you(facts: Facts, decision: RoundPlan, inbox: Inbox = _NO_INBOX) -> list[MorningRow]:
    """Returns everything that waits for the person, the greatest impact first.

    That is by priority, then by the number of tasks unblocked, then by age. Outdated notes come
    last, since they hold up nothing and one merge can bring many.
    """
    finder = _NeedFinder(facts, decision, inbox)
    rows = [*finder.problems(), *finder.decisions(), *inbox.to_read]
    for id_, view in decision.views.items():
        rows += finder.of_task(facts.tasks[id_], view)
    for id_, view in decision.plans.items():
        rows += finder.of_plan(facts.plans[id_], view)
    for id_, view in decision.meetings.items():
        rows += finder.of_meeting(facts.meetings[id_], view)
    return sorted(rows, key=_impact)


def _impact(row: MorningRow) -> tuple[object, ...]:
    is_last = row.kind is RowKind.OUTDATED
    return is_last, row.priority, -row.unblocks, row.since, id_order(row.id), row.path


def reason_for(work: WorkFacts, view: ShownStatus) -> str:
    """Returns the reason for the status. If another machine runs the task, it is in the note."""
    if isinstance(work, TaskFacts) and work.frozen:
        return str(work.page.properties.get("why") or view.why)
    return view.why


class _NeedFinder:
    """Makes the rows of each kind of note."""

    def __init__(self, facts: Facts, decision: RoundPlan, inbox: Inbox) -> None:
        self._facts, self._decision, self._inbox = facts, decision, inbox
        self._with_notice = {each.path for each in decision.problems.values()}
        self._dependants: defaultdict[str, set[str]] = defaultdict(set)
        for id_, view in decision.views.items():
            if view.status not in _NOT_WAITING:
                for each in facts.tasks[id_].dependencies:
                    self._dependants[each.task_id or ""].add(id_)

    def of_task(self, task: TaskFacts, view: ShownStatus) -> list[MorningRow]:
        if task.note is None or task.missing_since is not None:
            return []  # a note that cannot be read has a notice
        if view.status in ("merged", "cancelled") and not task.hold:
            return []
        is_stuck = view.is_stuck or task.problem or task.stalled or _is_held(task, view)
        awaits_review = view.status == "review" and not view.is_merging
        if not (is_stuck or awaits_review or view.status in ("blocked", "failed")):
            return []
        row = replace(
            self._row(task, view, task.latest.report if task.latest else None),
            title=task.title,
            priority=task.note.priority,
            unblocks=self._waiting_for(task.id),
        )
        report_path = task.latest.page.path if task.latest else row.path
        if view.status == "blocked":
            asked = [each for each in task.questions if each.question.attempt == task.started]
            return self._questions(row, asked) or [replace(row, path=report_path)]
        if view.status == "failed":
            return [replace(row, path=report_path)]
        if awaits_review and task.latest:
            report = task.latest.report
            text = f"{review_summary(report)} {row.text.removeprefix(AWAITS_REVIEW).strip()}"
            row = replace(row, kind=RowKind.REVIEW, path=report_path, text=text.strip())
            return [replace(row, problems=report.problems, warnings=report.warnings)]
        return [row]

    def of_plan(self, plan: PlanFacts, view: ShownStatus) -> list[MorningRow]:
        row = self._row(plan, view, plan.splits[-1][1] if plan.splits else None)
        if view.status == "blocked":
            asked = [each for each in plan.questions if each.question.attempt == plan.started]
            return self._questions(row, asked) or [row]
        if view.status == "review":
            notes = [task.note for task in live_tasks_of(plan, self._facts) if task.note]
            drafts = [note.priority for note in notes if note.status == "draft"]
            priority = min(drafts, default=NORMAL_PRIORITY)
            return [replace(row, kind=RowKind.PLAN, priority=priority, unblocks=len(drafts))]
        planner = plan.note.assigned_to if view.status == "ready" else ""
        lacks_planner = planner and not executor_named(planner, self._facts)
        return [row] if lacks_planner or self._has_stopped(plan, view) else []

    def of_meeting(self, meeting: MeetingFacts, view: ShownStatus) -> list[MorningRow]:
        row = self._row(meeting, view, None)
        if self._has_stopped(meeting, view):
            return [row]
        return self._questions(row, open_questions(meeting))

    def problems(self) -> Iterator[MorningRow]:
        """Yields a row for each problem, which leads to its notice once that has been written."""
        notices = {page.properties.get("about"): page.path for page in self._facts.notices}
        for key, problem in self._decision.problems.items():
            path = notices.get(key) or problem.path or ""
            title = f"{problem.title}: {title_of(problem.path)}" if problem.path else problem.title
            row = MorningRow(RowKind.NOTICE, "", title, problem.project, path, problem.text)
            row = replace(row, since=self._inbox.modified.get(path, inf))
            stopped = self._stopped_in(problem.project) if problem.stops_project else []
            priority = min(
                [NORMAL_PRIORITY, *(task.note.priority for task in stopped if task.note)]
            )
            yield replace(row, priority=priority, unblocks=len(stopped))

    def decisions(self) -> Iterator[MorningRow]:
        text = "It is proposed, and binds no task until you set its status to accepted."
        for each in self._facts.decisions:
            if each.status == each.note.status == "proposed":
                path, since = each.page.path, self._inbox.modified.get(each.page.path, inf)
                title = title_of(path).removeprefix(each.id).strip()
                yield MorningRow(
                    RowKind.DECISION, each.id, title, each.project, path, text, since=since
                )

    def _row(self, work: WorkFacts, view: ShownStatus, last_call: Metered | None) -> MorningRow:
        """Returns the row of work that has stopped, from which the others are made."""
        path = work.page.path
        if last_call and last_call.started:
            since = last_call.started + last_call.seconds
        else:
            since = self._inbox.modified.get(path, inf)
        kind, text = _KIND_BY_STATUS.get(view.status, RowKind.STUCK), reason_for(work, view)
        return MorningRow(kind, work.id, title_of(path), work.project, path, text, since=since)

    def _questions(self, row: MorningRow, asked: Sequence[QuestionFacts]) -> list[MorningRow]:
        """Returns a row for each question that has no answer yet."""
        rows = []
        for each in asked:
            if not answer_to(each).text:
                text = self._inbox.questions.get(each.page.path) or row.text
                if each.answer.text:
                    text = f"Tick Send, so that your answer counts. {text}"
                rows.append(replace(row, kind=RowKind.QUESTION, path=each.page.path, text=text))
        return rows

    def _has_stopped(self, work: PlanFacts | MeetingFacts, view: ShownStatus) -> bool:
        if view.status == "failed":
            return True
        is_stuck = work.problem or (work.run and work.run.stalled) or _is_held(work, view)
        return bool(is_stuck) and work.page.path not in self._with_notice

    def _waiting_for(self, task_id: str) -> int:
        """Counts the tasks that wait for this one, directly or through others."""
        found, unvisited = {task_id}, [task_id]
        while unvisited:
            new = self._dependants[unvisited.pop()] - found
            found |= new
            unvisited += new
        return len(found) - 1

    def _stopped_in(self, project: str) -> list[TaskFacts]:
        queued = (id_ for id_, view in self._decision.views.items() if view.status == "queued")
        return [task for id_ in queued if (task := self._facts.tasks[id_]).project == project]


def _is_held(work: WorkFacts, view: ShownStatus) -> bool:
    """Returns whether its last action failed, or its status is a word that we do not know."""
    return work.hold is not None or view.status not in _KNOWN_STATUSES
