"""The life cycle of a plan: split into draft tasks, approved, and followed until they merge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from vault_council._calls.rules.caps import project_cap_reached
from vault_council._calls.rules.restriction import reading_obstacle, refused_readers
from vault_council._core import actions as do
from vault_council._core import user_input
from vault_council._core.edit_if_changed import edit_if_changed
from vault_council._core.facts import AttemptStage, Facts, PlanFacts, PlanForm, TaskFacts
from vault_council._core.network import with_network
from vault_council._core.status_requests import (
    WorkState,
    next_attempt,
    requested_status,
    waiting,
    waiting_for_note,
    was_cut_off,
)
from vault_council._core.task_identity import id_order
from vault_council._executors.rules import routing
from vault_council._issues.rules.untrusted import own_issue
from vault_council._notes.kinds import MAX_FAILURES, OUTAGES
from vault_council._notes.knowledge_kinds import Plan, Split
from vault_council._notes.other_tools import task_changes
from vault_council._notes.other_tools.ownership import id_property
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit import inert
from vault_kit.links import fold, wikilink

_REPEATED_OUTCOMES = (*OUTAGES, "interrupted")  # a split that ends so is tried again at once
_PROGRESS_STATUSES = ("planning", "blocked", "review", "running", "done", "failed")
_CUT_OFF = (
    "It was being split, but this machine has no record of that, as when its local state was"
    " deleted. Set the status to ready to try again."
)


def may_be_split(note: Plan, last: Split | None) -> bool:
    """Returns whether a split could start, and so whether the plan's text has to be parsed."""
    if note.status in ("ready", "approved"):
        return True
    return last is not None and last.outcome in (*_REPEATED_OUTCOMES, "blocked")


def tasks_of(plan: PlanFacts, facts: Facts) -> list[TaskFacts]:
    """Returns all of the plan's tasks, including the finished ones that are cached."""
    cached = (facts.tasks[each.id] for each in facts.cached.of_plan(plan.page.path))
    return [*cached, *live_tasks_of(plan, facts)]


def live_tasks_of(plan: PlanFacts, facts: Facts) -> list[TaskFacts]:
    """Returns the plan's tasks, except the merged and cancelled ones that are cached."""
    return [task for task in facts.live.values() if task.plan == plan.page.path and task.note]


def drafts_to_approve(plan: PlanFacts, facts: Facts) -> list[TaskFacts]:
    """Returns the drafts that the plan's approval sets to ready.

    An issue's task is not among them, since its text may arrive after the person has approved.
    """
    return [each for each in live_tasks_of(plan, facts) if _is_draft(each) and not own_issue(each)]


def steps_of(plan: PlanFacts, facts: Facts) -> dict[str, TaskFacts]:
    """Returns the tasks that planning made, by key. Of copies, the lowest id counts."""
    tasks = sorted(tasks_of(plan, facts), key=lambda task: id_order(task.id), reverse=True)
    return {t.note.step.partition("/")[2]: t for t in tasks if t.note and t.note.step}


def assess_plan(plan: PlanFacts, facts: Facts, load: Counter[str], now: float) -> WorkState:
    """Returns the plan's status and next actions. `load` counts each executor's running calls."""
    tasks, asked = live_tasks_of(plan, facts), requested_status(plan, _PROGRESS_STATUSES)
    if plan.run:
        return _planning(plan, asked)
    if was_cut_off(plan, "planning"):
        return WorkState("failed", _CUT_OFF)
    if asked == "ready" or (asked == "approved" and not (plan.splits or tasks_of(plan, facts))):
        return _split(plan, "ready", facts, load, now)
    if asked == "approved":
        drafts = [
            do.Edit(each.page, task_changes(each.page.properties, {"status": "ready"}))
            for each in drafts_to_approve(plan, facts)
        ]
        if drafts:
            return WorkState("approved", "Its tasks are being set to ready.", drafts)
    elif asked:
        return WorkState(asked, _how_to_split(plan, facts))
    return _after_a_split(plan, tasks, facts, load, now)


def plan_edits(plan: PlanFacts, view: do.ShownStatus, facts: Facts) -> Iterator[do.Edit]:
    """Yields the edits that bring a plan's note and its questions up to date."""
    # The note's `attempt` is the only trace of a split that was cut off.
    attempt = plan.note.attempt if was_cut_off(plan, "planning") else plan.started
    yield from edit_if_changed(
        plan.page,
        {
            "council": "plan",
            **({} if plan.problem else {id_property(plan.page.properties): plan.id}),
            "status": view.status,
            "why": inert.line(view.why),
            "attempt": attempt or None,
            "progress": progress(plan, facts) or None,
        },
    )
    for asked in plan.questions:
        if asked.linked != plan.page.path:
            yield from edit_if_changed(asked.page, {"task": wikilink(plan.page.path)})
        is_past = asked.question.attempt < plan.started
        is_answered = is_past and bool(user_input.answer_to(asked).text)
        # An answer can be remembered until the plan is over.
        spent = view.status in ("done", "cancelled") or (is_past and not is_answered)
        values = {"status": "answered"} if is_answered else {}
        yield from edit_if_changed(asked.page, values, boxes_are_spent=spent)


def progress(plan: PlanFacts, facts: Facts) -> str:
    """Returns a phrase such as "2 of 5 merged", or nothing if the plan has no tasks."""
    merged = [is_merged(task) for task in live_tasks_of(plan, facts) if _is_wanted(task)]
    merged += [True for each in facts.cached.of_plan(plan.page.path) if each.status == "merged"]
    return f"{sum(merged)} of {len(merged)} merged" if merged else ""


def _planning(plan: PlanFacts, asked: str | None) -> WorkState:
    run = plan.run
    assert run
    actions: list[do.PlanAction] = []
    if run.stage == AttemptStage.FINISHED:
        actions.append(do.ConcludePlan(plan.id))
    elif not run.job_running or (asked == "cancelled" and not run.stopping):
        actions.append(do.AdvancePlan(plan.id, stop=asked == "cancelled"))
    why = f"{run.executor or 'Its checklist'} is splitting it into tasks."
    return WorkState(asked or "planning", why, actions)


def _split(plan: PlanFacts, status: str, facts: Facts, load: Counter[str], now: float) -> WorkState:
    """Returns the state that starts a split, or that says what the split waits for."""
    if problem := plan.problem or facts.projects[plan.project].problem:
        return waiting(status, problem)
    if state := waiting_for_note(plan, status, now):
        return state
    planner = ""
    if plan.form is PlanForm.PROSE:
        if why := project_cap_reached(plan.project, facts, now) or reading_obstacle(plan, facts):
            return waiting(status, why)
        planner, why_not = _planner(plan, facts, load, now)
        if not planner:
            return replace(waiting(status, why_not), lacks_executor=True)
    start = do.StartPlan(plan.id, next_attempt(plan), planner)
    return WorkState(status, "It is about to be split.", [start])


def _planner(plan: PlanFacts, facts: Facts, load: Counter[str], now: float) -> tuple[str, str]:
    """Returns the name of the executor that will plan, or else the reason why none can."""
    able = [each.name for each in routing.readers("plan", plan.privacy, facts, now)]
    assigned = plan.note.assigned_to.rpartition("/")[2]
    names = [name for name in (*able, *facts.executors) if fold(assigned) in ("", fold(name))]
    settings = with_network(facts.projects[plan.project].settings, plan.note.network)
    refusals, cannot_restrict = {}, refused_readers(plan.project, settings, facts)
    for each in (facts.executors[name] for name in names):
        lacks_role = None if assigned or each.name in able else "may neither plan nor implement"
        busy = "is busy" if routing.is_full(each, load) else None
        why = routing.ineligible_reason(each, plan.privacy) or routing.unavailable_reason(
            each, facts, now, as_seat=True
        )
        if not (why := why or cannot_restrict.get(each.name) or lacks_role or busy):
            return each.name, ""
        refusals[each.name] = f"{each.name} {why}"
    if not refusals:
        return "", f"there is no executor {assigned}".strip()
    return "", f"no executor can plan it ({'; '.join(refusals.values())})"


def _after_a_split(
    plan: PlanFacts, tasks: list[TaskFacts], facts: Facts, load: Counter[str], now: float
) -> WorkState:
    last = plan.splits[-1][1] if plan.splits else None
    if last and last.outcome == "interrupted" and _interruptions(plan) >= MAX_FAILURES:
        why = f"Gave up after {_interruptions(plan)} failures. {last.why}"
        return WorkState("failed", f"{why} Set the status to ready to try again.")
    if last and last.outcome in _REPEATED_OUTCOMES:
        return _split(plan, "planning", facts, load, now)
    if last and last.outcome == "blocked":
        asked = [each for each in plan.questions if each.question.attempt == last.attempt]
        answers = list(map(user_input.answer_to, asked))
        if open_ones := sum(not answer.text for answer in answers):
            which = "a question" if open_ones == 1 else f"{open_ones} questions"
            return WorkState("blocked", f"Waiting for you to answer {which} in the inbox.")
        if (counts_at := max((each.counts_at for each in answers), default=0)) > now:
            return WorkState("blocked", "An answer is being typed.", wake_at=counts_at)
        return _split(plan, "planning", facts, load, now)
    if last and last.outcome != "done":
        return WorkState("failed", f"{last.why} Set the status to ready to try again.")
    if drafts := len(drafts_to_approve(plan, facts)):
        which = "its draft task" if drafts == 1 else f"its {drafts} draft tasks"
        why = f"Read {which}, then set the status to approved. {last.why if last else ''}"
        return WorkState("review", why.strip())
    if left := [task.id for task in tasks if _is_wanted(task) and not is_merged(task)]:
        first = sorted(left, key=id_order)[:10]
        why = f"Waiting for {', '.join(first)} to merge."
        if unread := sorted((task.id for task in tasks if _is_draft(task)), key=id_order)[:10]:
            why += f" Read {', '.join(unread)} and set each to ready, since it quotes an issue."
        return WorkState("running", why)
    if not progress(plan, facts):
        return WorkState("draft", _how_to_split(plan, facts))
    return WorkState("done", "All its tasks have merged.")


def _how_to_split(plan: PlanFacts, facts: Facts) -> str:
    if not tasks_of(plan, facts):
        return "Set the status to ready to have it split into tasks."
    again = "Set the status to ready to have it split again."
    return again if progress(plan, facts) else f"All its tasks are cancelled. {again}"


def _interruptions(plan: PlanFacts) -> int:
    """Counts the latest splits that were interrupted in a row, passing over outages."""
    outcomes = [split.outcome for _, split in plan.splits if split.outcome not in OUTAGES]
    return len(list(takewhile(lambda outcome: outcome == "interrupted", reversed(outcomes))))


def _is_draft(task: TaskFacts) -> bool:
    return bool(task.note and task.note.status == "draft" and not task.started)


def _is_wanted(task: TaskFacts) -> bool:
    return is_merged(task) or bool(task.note and task.note.status != "cancelled")
