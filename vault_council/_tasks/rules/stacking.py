"""The rules for stacking: starting a task on the gated commits of unmerged dependencies."""

from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import Facts, TaskFacts
from vault_council._tasks.rules.lifecycle import TaskState, is_merged, is_running, status_asked_for

Stack = tuple[tuple[str, str], ...]  # ids, each with a commit


def stacks(task: TaskFacts, facts: Facts) -> bool:
    """Returns whether the task may be stacked. Its own setting overrides the project's."""
    if task.note and task.note.output:
        return False
    own = task.note.stack if task.note else None
    return facts.projects[task.project].settings.stack if own is None else own


def stack_of(task: TaskFacts) -> Stack:
    """Returns the tasks and commits that the latest attempt was built on."""
    if task.run:
        return task.run.stack
    return task.latest.report.stack if task.latest else ()


def commit_under_review(task: TaskFacts, states: Mapping[str, TaskState]) -> str | None:
    """Returns the commit under review, unless it is about to be replaced."""
    state, latest = states.get(task.id), task.latest
    if state and latest and state.status in ("review", "approved") and not state.request:
        is_current = not (latest.review.reject or is_running(task))
        return task.branch.offered.get(latest.report.attempt) if is_current else None
    return None


def unmerged_below(task: TaskFacts, facts: Facts) -> list[str]:
    """Returns the ids of the tasks that this one is built on, and that have not merged."""
    below = (id_ for id_, _ in stack_of(task))
    return [id_ for id_ in below if id_ in facts.tasks and not is_merged(facts.tasks[id_])]


def restacked(states: Mapping[str, TaskState], facts: Facts) -> dict[str, TaskState]:
    """Returns the states, changed so that work built on a replaced commit is redone."""
    result = dict(states)
    below = {i: [b for b, _ in stack] for i in result if (stack := stack_of(facts.tasks[i]))}
    try:
        order = [id_ for id_ in TopologicalSorter(below).static_order() if id_ in below]
    except CycleError:
        order = list(below)
    for id_ in order:
        task, state = facts.tasks[id_], result[id_]
        left_alone = (
            state.status in ("merged", "cancelled", "draft") or status_asked_for(task) == "draft"
        )
        if left_alone or state.request or state.stop or task.frozen or not task.note:
            continue
        if changed := [b for b, commit in stack_of(task) if _is_replaced(b, commit, facts, result)]:
            again = TaskState("queued", f"Built on {' and '.join(changed)}, which changed: ")
            if is_running(task):
                why = f"{again.why}stopping attempt {task.started} first, and keeping its edits."
                result[id_] = replace(again, why=why, stop="stopped")
            elif state.status != "blocked":  # the answer is still wanted, and restacks it
                result[id_] = replace(again, request=AttemptRequest("restack"))
    return result


def _is_replaced(id_: str, commit: str, facts: Facts, states: Mapping[str, TaskState]) -> bool:
    """Returns whether a commit that other work is built on will no longer merge as it is."""
    task = facts.tasks.get(id_)
    if task is None:
        return True
    if any((e.report.commit, e.report.verdict) == (commit, "merged") for e in task.attempts):
        return False
    report, state = task.latest and task.latest.report, states.get(id_)
    if report and (report.commit != commit or report.verdict):
        return True
    # A note that cannot be read for a moment is no reason to throw work away.
    return bool(state and (state.request or state.status in ("running", "cancelled")))
