"""Keeps restricted work from starting where its network cannot be restricted."""

from dataclasses import replace

from vault_council._core.actions import AttemptRequest, AwaitsTrial, StuckReason
from vault_council._core.facts import (
    AttemptStage,
    Facts,
    MeetingFacts,
    PlanFacts,
    ProjectFacts,
    TaskFacts,
)
from vault_council._core.network import network_of, with_network
from vault_council._notes.kinds import Project


def restriction_obstacle(task: TaskFacts, request: AttemptRequest, facts: Facts) -> str | None:
    """Returns why the task cannot start, if a job that it needs here cannot be restricted."""
    project = facts.projects[task.project]
    settings, why = project.settings, project.restriction.impossible
    if not why or network_of(task, settings) == "open":
        return None
    works_here = request.needs_executor and not any(
        each.settings.queue and each.settings.enabled for each in facts.executors.values()
    )
    gates_here = not settings.gates_queue and bool(
        not request.needs_executor or (settings.gates and not task.output)
    )
    if not (works_here or gates_here or settings.sandbox == "off"):
        return None
    return StuckReason(f"{cannot_be_restricted(why, settings)}.")


def is_restricted_draft(task: TaskFacts) -> bool:
    """Returns whether a draft asks for a restricted network itself, as an imported issue does."""
    return bool(task.note and task.note.status == "draft" and task.note.network == "restricted")


def warning_for_draft(task: TaskFacts, facts: Facts) -> str:
    """Returns what would keep a restricted draft from starting, after a space, or else ""."""
    why = is_restricted_draft(task) and restriction_obstacle(task, AttemptRequest("ready"), facts)
    return f" Note that {why}" if why else ""


def cannot_be_restricted(why: str, project: Project) -> str:
    """Returns the words for a network that cannot be restricted, with the way out."""
    where = " from the project's note" if project.network == "restricted" else ""
    way_out = f"To run on an open network, delete `network`{where}"
    return f"its network cannot be restricted, since {why}. {way_out}"


def restriction_refusal(task: TaskFacts, executor: str, facts: Facts) -> str | None:
    """Returns why the executor cannot work on a restricted task, to follow the executor's name."""
    project = facts.projects[task.project]
    is_open = network_of(task, project.settings) == "open"
    return None if is_open else _refusal(project, executor, facts)


def refused_readers(project: str, settings: Project, facts: Facts) -> dict[str, str]:
    """Returns, by executor, why it cannot plan or take a seat under these settings."""
    if settings.network == "open":
        return {}
    refusals = {name: _refusal(facts.projects[project], name, facts) for name in facts.executors}
    return {name: why for name, why in refusals.items() if why}


def reading_obstacle(work: PlanFacts | MeetingFacts, facts: Facts) -> str | None:
    """Returns why a restricted plan or meeting must wait, if no executor can be restricted."""
    project = facts.projects[work.project]
    refused = refused_readers(
        work.project, with_network(project.settings, work.note.network), facts
    )
    enabled = {name for name, each in facts.executors.items() if each.settings.enabled}
    if not (enabled and enabled <= refused.keys()):
        return None
    why = project.restriction.impossible or project.restriction.outside_sandbox[min(enabled)]
    return cannot_be_restricted(why, project.settings)


def runs_unrestricted(task: TaskFacts, facts: Facts) -> bool:
    """Returns whether the task was made restricted after its present attempt began."""
    if not task.run or task.run.is_restricted or task.run.stage == AttemptStage.FINISHED:
        return False
    return network_of(task, facts.projects[task.project].settings) == "restricted"


def _refusal(project: ProjectFacts, executor: str, facts: Facts) -> str | None:
    if facts.executors[executor].settings.queue:  # its worker decides
        return None
    why = project.restriction.impossible or project.restriction.outside_sandbox.get(executor)
    return f"cannot run with `network: restricted`, since {why}" if why else None


def without_refused_executors(facts: Facts, task: TaskFacts) -> Facts:
    """Returns the facts with only the executors that may judge or review the task's work."""
    able = {n: e for n, e in facts.executors.items() if not restriction_refusal(task, n, facts)}
    return replace(facts, executors=able)


def awaited_trial(task: TaskFacts, executor: str, facts: Facts) -> AwaitsTrial | None:
    """Returns the wait for the sandbox trials that must come before a restricted attempt.

    Other attempts begin with the trial. This one would be spent if the trial failed.
    """
    project = facts.projects[task.project]
    if not (executor and task.note) or network_of(task, project.settings) == "open":
        return None
    calls_others = task.note.race > 1 or task.note.review == "panel"
    names = tuple(each for each in project.restriction.untried if calls_others or each == executor)
    if not names:
        return None
    wait = AwaitsTrial(f"trying {' and '.join(names)} in the sandbox first.")
    wait.executors = names
    return wait
