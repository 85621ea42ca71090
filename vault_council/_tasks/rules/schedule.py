"""Which of the tasks that want an attempt may start now, and what the others wait for."""

import re
from collections import Counter, deque
from collections.abc import Hashable, Mapping
from dataclasses import replace
from datetime import datetime

from vault_council._calls.rules.caps import project_cap_reached, task_cap_reached
from vault_council._calls.rules.restriction import awaited_trial, restriction_obstacle
from vault_council._core.actions import AttemptRequest, Route, Start, StuckReason
from vault_council._core.facts import AttemptStage, Dependency, Facts, TaskFacts
from vault_council._core.task_identity import id_order
from vault_council._executors.rules import routing
from vault_council._git.rules.scope import exclusive_part, overlap
from vault_council._notes.kinds import Project
from vault_council._tasks.rules import stacking
from vault_council._tasks.rules.lifecycle import TaskState, is_merged, is_running

_NO_NAME = re.compile(r"(untitled|(new )?task)( \d+)?", re.IGNORECASE)
_NEEDS_THE_PERSON = ("draft", "failed", "cancelled", "unreadable")


def schedule(facts: Facts, states: Mapping[str, TaskState], now: float) -> dict[str, Start | str]:
    """Returns, for each task that wants an attempt, its start or the reason that it waits."""
    running = [task for task in facts.live.values() if is_running(task)]
    in_review = Counter(facts.tasks[i].project for i, s in states.items() if s.status == "review")
    load = load_of(facts)
    wishes = [(facts.tasks[id_], each.request) for id_, each in states.items() if each.request]
    turns: dict[str, Start | str] = {}
    routable: set[Hashable] = set()
    for task, request in sorted(wishes, key=lambda pair: _place_in_line(pair[0])):
        crowded = _crowding(task, facts, running)
        turn = (
            _depends_on_a_repeat(task, facts)
            or _obstacle(task, facts, states)
            or _nothing_to_do(task)
            or (task.awaits_line and "waiting for its line to stay unchanged.")
            or restriction_obstacle(task, request, facts)
            or _too_early(task, request, now)
            or _pause(facts.projects[task.project].settings, request, in_review[task.project])
            or _cap(task, request, facts, now)
            # Routing is slow, and of one that must wait anyway it could only find a second reason.
            or (_needs(task) in routable and crowded)
            or _start(task, request, facts, load, now)
        )
        if isinstance(turn, Start):
            if request.needs_executor:
                routable.add(_needs(task))
            wait = crowded or awaited_trial(task, turn.route.executor, facts)
            turn = wait or replace(turn, stack=_stack(task, request, facts, states))
        if isinstance(turn, Start):
            running.append(task)
            load[turn.route.executor] += 1
        turns[task.id] = turn
    return turns


def load_of(facts: Facts, without: str = "") -> Counter[str]:
    """Counts, by executor, the calls that are running or are about to, but for one id's."""
    load: Counter[str] = Counter()
    runs = [task.run for task in facts.live.values() if task.id != without]
    runs += [plan.run for plan in facts.plans.values()]
    for run in filter(None, runs):
        load[run.reviewer if run.stage == AttemptStage.OPINION else run.executor] += 1
        load.update(run.other_executors)
    for meeting in facts.meetings.values():
        if meeting.run and meeting.id != without:
            load.update(meeting.run.executors)
    return load


def _place_in_line(task: TaskFacts) -> tuple[int, tuple[int, str]]:
    assert task.note
    return task.note.priority, id_order(task.id)


def _needs(task: TaskFacts) -> Hashable:
    """Returns a key that is the same for tasks that the same executors can take."""
    assert task.note
    note = task.note
    return (
        task.project,
        note.role,
        note.assigned_to,
        note.is_idle,
        routing.privacy_of(task),
        task.note.network,
    )


def _cap(task: TaskFacts, request: AttemptRequest, facts: Facts, now: float) -> str | None:
    if not request.needs_executor:
        return None
    if reached := task_cap_reached(task, facts):
        return StuckReason(f"{reached}.")
    reached = project_cap_reached(task.project, facts, now)
    return reached and f"{reached}."


def _start(
    task: TaskFacts, request: AttemptRequest, facts: Facts, load: Counter[str], now: float
) -> Start | str:
    assert task.note
    if request.cause == "fallback" and task.waits_until > now:
        moment = f"{datetime.fromtimestamp(task.waits_until):%H:%M}"
        return f"it keeps failing so, and waits until {moment}. Set it to ready to try sooner."
    route = (
        routing.route(task, request.cause, facts, load, now) if request.needs_executor else Route()
    )
    if route.waits:
        return route.waits
    if _repeats_its_attempt(task, request, route):
        return Start(task.id, task.started, route, request)
    # A copied note may carry a higher number, which must not read as a fresh request afterwards.
    return Start(task.id, max(task.started, task.note.attempt) + 1, route, request)


def _repeats_its_attempt(task: TaskFacts, request: AttemptRequest, route: Route) -> bool:
    """Tells whether the executor that met an outage takes up the same attempt again."""
    if not (task.can_repeat and task.latest and task.note and request.cause == "fallback"):
        return False
    return route.executor == task.latest.report.executor and task.note.attempt <= task.started


def _obstacle(task: TaskFacts, facts: Facts, states: Mapping[str, TaskState]) -> str | None:
    if problem := task.problem or facts.projects[task.project].problem:
        return f"{problem}."
    if task.branch_is_taken:
        fix = "Set the project's `branch_prefix`; the inbox proposes one."
        return f"the branch {task.branch_name} is someone else's. {fix}"
    if task.note and task.note.reverts and not task.branch.tip:
        undone = facts.tasks.get(task.reverts or "")
        if not (undone and undone.project == task.project and undone.latest and is_merged(undone)):
            why = f"it reverts {task.note.reverts}, which is no merged task of this project."
            return StuckReason(why)
        if undone.latest.report.output_digest:
            return StuckReason(f"it reverts {undone.id}, which made no commit. Edit its note.")
    unmerged, may_stack = [], stacking.stacks(task, facts)
    awaits_unwanted = False  # a task that nobody has asked to run
    for each in task.dependencies:
        if each.is_other_tools:
            return StuckReason(f"waiting for {each.written} to be marked as done.")
        if each.task_id is None:
            return StuckReason(f"it depends on {each.written}, which {_why_no_task(task, each)}.")
        other = facts.tasks[each.task_id]
        stands_on = may_stack and other.project == task.project
        if not (is_merged(other) or (stands_on and stacking.commit_under_review(other, states))):
            status = (states.get(other.id) or facts.cached.tasks[other.id]).status
            unmerged.append(each.task_id + (f" ({status})" if status in _NEEDS_THE_PERSON else ""))
            awaits_unwanted |= status in ("draft", "cancelled")
    if unmerged and (cycle := _cycle(task, facts)):
        return StuckReason(f"its dependencies form a cycle, {' → '.join(cycle)}.")
    until = "pass the gates" if may_stack else "merge"
    if not unmerged:
        return None
    why = f"waiting for {' and '.join(unmerged)} to {until}."
    return StuckReason(why) if awaits_unwanted else why


def _why_no_task(task: TaskFacts, dependency: Dependency) -> str:
    """Says why one of the task's dependencies leads to no task."""
    if dependency.note_exists:
        return "is not a task"
    if "captured_from" in task.page.properties:
        fix = "If a checkbox has that id, tag it `#council`; or remove the id from `depends_on`"
        return f"is no task's id. {fix}"
    return "does not exist"


def _nothing_to_do(task: TaskFacts) -> str | None:
    """Returns a reason if a new task is empty. With no text at all, its name may be enough."""
    note = task.note
    if note is None or task.started or note.title or note.feedback or note.reverts or note.step:
        return None
    if task.outline.is_unfilled or (task.outline.is_blank and _NO_NAME.fullmatch(task.title)):
        return StuckReason("it is empty. Write in it what should be done.")
    return None


def _depends_on_a_repeat(task: TaskFacts, facts: Facts) -> str | None:
    for each in task.dependencies:
        other = facts.live.get(each.task_id or "")
        if other and other.note and other.note.repeat and not is_merged(other):
            return StuckReason(f"it depends on {other.id}, which repeats and so never merges.")
    return None


def _too_early(task: TaskFacts, request: AttemptRequest, now: float) -> str | None:
    """Returns why a task that was set to ready waits for a date. Work under way goes on."""
    note = task.note
    if not (note and request.cause == "ready" and note.earliest_start > now):
        return None
    name = "not_before" if note.not_before == note.earliest_start else "scheduled"
    moment = f"{datetime.fromtimestamp(note.earliest_start):%Y-%m-%d %H:%M}"
    return f"it waits until {moment.removesuffix(' 00:00')}. Delete `{name}` to start it now."


def _pause(project: Project, request: AttemptRequest, in_review: int) -> str | None:
    if project.paused and request.needs_executor:
        return "the project is paused."
    # Work that has been reviewed, or has asked, goes on: that is how the pile shrinks.
    if request.cause == "ready" and in_review >= (project.max_in_review or float("inf")):
        return f"waiting for your reviews (max_in_review is {project.max_in_review})."
    return None


def _stack(
    task: TaskFacts, request: AttemptRequest, facts: Facts, states: Mapping[str, TaskState]
) -> stacking.Stack:
    if not request.needs_executor and request.cause != "recheck":  # its commit stays where it is
        return stacking.stack_of(task)
    layers: dict[str, str] = {}
    for id_ in sorted({each.task_id for each in task.dependencies if each.task_id}, key=id_order):
        other = facts.tasks[id_]
        if not is_merged(other) and (commit := stacking.commit_under_review(other, states)):
            # Each layer brings only its own changes, so those below it must come first.
            below = stacking.unmerged_below(other, facts)
            layers |= {each: at for each, at in stacking.stack_of(other) if each in below}
            layers[id_] = commit
    return tuple(layers.items())


def _cycle(start: TaskFacts, facts: Facts) -> list[str] | None:
    """Returns the shortest path from a task back to itself through unmerged dependencies."""
    came_from: dict[str, str] = {}
    queue = deque([start.id])
    while queue and start.id not in came_from:
        current = queue.popleft()
        for each in facts.tasks[current].dependencies:
            id_ = each.task_id
            if id_ and id_ not in came_from and not is_merged(facts.tasks[id_]):
                came_from[id_] = current
                queue.append(id_)
    if start.id not in came_from:
        return None
    way = [start.id, came_from[start.id]]
    while way[-1] != start.id:
        way.append(came_from[way[-1]])
    return way[::-1]


def _crowding(task: TaskFacts, facts: Facts, running: list[TaskFacts]) -> str | None:
    """Returns why the task must wait for running ones: no free slot, or a scope that overlaps."""
    neighbours = [other for other in running if other.project == task.project]
    project = facts.projects[task.project].settings
    limit = project.max_parallel
    if sum(not each.stalled for each in neighbours) >= limit:
        return f"waiting for a free slot (max_parallel is {limit})."
    for other in neighbours:
        if overlap(_scope(task, project), _scope(other, project)):
            return f"waiting for {other.id}, whose scope overlaps."
    return None


def _scope(task: TaskFacts, project: Project) -> tuple[str, ...]:
    """Returns the part of the task's scope in which no other task may work at the same time."""
    source = None if task.output else task.run or task.note  # an output task changes no file
    return exclusive_part(source.scope, project.always_in_scope) if source else ()
