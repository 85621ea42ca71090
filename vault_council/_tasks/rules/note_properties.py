"""Works out the properties that the notes of tasks and executors should have."""

from collections.abc import Iterator

from vault_council._core import user_input
from vault_council._core.actions import Edit, ShownStatus
from vault_council._core.edit_if_changed import edit_if_changed
from vault_council._core.facts import (
    AttemptFacts,
    ExecutorFacts,
    Facts,
    QuestionFacts,
    TaskFacts,
)
from vault_council._notes.other_tools import task_changes
from vault_council._notes.other_tools.ownership import has_their_status, is_other_tools_task
from vault_council._tasks.rules.lifecycle import is_running
from vault_council._tasks.rules.scope_requests import scope_to_write
from vault_council._usage.rules.wording import usage_properties
from vault_kit import inert
from vault_kit.edit import Changes, NewValue
from vault_kit.links import wikilink


def edits(task: TaskFacts, view: ShownStatus, further: Changes) -> Iterator[Edit]:
    """Yields the edits that bring a task's note, reports and questions up to date.

    `further` holds more properties for the task's own note.
    """
    is_over = view.status in ("merged", "cancelled") and not is_running(task)
    if task.note and not task.empty:
        has_just_merged = view.status == "merged" and task.note.status != "merged"
        we_wrote_it = bool(task.note.step or task.page.properties.get("fixes"))
        spent = has_just_merged and we_wrote_it
        values = task_changes(task.page.properties, {**_task(task, view), **further})
        yield from edit_if_changed(task.page, values, boxes_are_spent=spent)
    for each in task.attempts:
        spent = is_over or each.report.attempt < task.started
        yield from edit_if_changed(each.page, _report(task, view, each), boxes_are_spent=spent)
    for asked in task.questions:
        # An answer that was delivered can be corrected, or remembered, until the task is over.
        was_skipped = asked.question.attempt < task.started and not user_input.last_receipt(
            task, asked
        )
        spent = is_over or was_skipped
        yield from edit_if_changed(asked.page, _question(task, asked), boxes_are_spent=spent)


def executor_edits(executor: ExecutorFacts, facts: Facts, now: float) -> Iterator[Edit]:
    """Yields the edit that shows its trust, health and usage, and clears a past cooldown."""
    if executor.page:
        trust = "trusted" if executor.record.trusted else "probation"
        has_ended = (executor.settings.cooldown_until or 0) <= now
        over: Changes = {"cooldown_until": None, "cooldown_why": None} if has_ended else {}
        shown = {**executor.shown, **usage_properties(executor, facts)}
        yield from edit_if_changed(
            executor.page, {**shown, **over, "council": "executor", "trust": trust}
        )


def _task(task: TaskFacts, view: ShownStatus) -> dict[str, NewValue]:
    assert task.note
    latest, note = task.latest, task.note
    values: dict[str, NewValue] = {} if task.page.properties.get("council") else {"council": "task"}
    if note.id != task.id:
        values["id"] = task.id
    if is_other_tools_task(task.page.properties):  # it need not name its project, as dashboards ask
        values["council_project"] = task.project if task.is_elsewhere else None
    if note.status != view.status or has_their_status(task.page.properties):
        values["status"] = view.status
    if note.attempt < (user_input.feedback_used_in(task) or 0):
        values["feedback"] = None
    if scope := scope_to_write(task):
        values["scope"] = scope
    values["why"] = inert.line(view.why)
    is_ambiguous = view.status in ("queued", "approved")
    values["status_source"] = view.source.value if is_ambiguous else None
    if task.started and latest is None:
        return values | {"attempt": task.started}
    pulls = (each.report.pull_request for each in task.attempts[::-1])
    return values | {
        "superseded": [inert.line(name) for name in task.outdated] or None,
        "attempt": task.started or None,
        "executor": inert.line(task.author) or None,
        "branch": task.branch_name if task.branch.tip else None,
        "commit": (latest and latest.report.commit) or None,
        "output_digest": (latest and latest.report.output_digest) or None,
        "pull_request": next(filter(None, pulls), None),
        "report": wikilink(latest.page.path) if latest else None,
    }


def _report(task: TaskFacts, view: ShownStatus, attempt: AttemptFacts) -> dict[str, NewValue]:
    values, report = _link(task, attempt.linked), attempt.report
    later = [each.report for each in task.attempts if each.report.attempt > report.attempt]
    if task.pull and task.pull.url and not later:
        values["pull_request"] = inert.line(task.pull.url)
        if task.pull.state == "closed" and report.verdict is None:
            values["verdict"] = "cancelled"
    if report.verdict is None and later and later[0].cause == "rejected":
        values["verdict"] = "rejected"
    if report.verdict is None and not later and view.status == "cancelled" and not is_running(task):
        values["verdict"] = "cancelled"
    return values


def _question(task: TaskFacts, asked: QuestionFacts) -> dict[str, NewValue]:
    values = _link(task, asked.linked)
    is_granted = any(
        (each.report.attempt, each.report.cause) == (asked.question.attempt + 1, "grant")
        for each in task.attempts
    )
    if (is_granted or user_input.last_receipt(task, asked)) and asked.question.status != "answered":
        values["status"] = "answered"
    return values


def _link(task: TaskFacts, linked: str | None) -> dict[str, NewValue]:
    """Returns a corrected `task` link. Only Obsidian updates links when it renames a note."""
    stale = task.missing_since is None and linked != task.page.path
    return {"task": wikilink(task.page.path)} if stale else {}
