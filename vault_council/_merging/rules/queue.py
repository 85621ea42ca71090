"""Which approved tasks merge next, and what the others wait for."""

from collections import defaultdict
from collections.abc import Mapping

from vault_council._core import actions as do
from vault_council._core.facts import Facts, TaskFacts
from vault_council._tasks.rules.lifecycle import TaskState
from vault_council._tasks.rules.stacking import unmerged_below

MAX_BATCH = 50

MergeStep = do.Land | do.UpdatePullRequest | str


def merge_queue(facts: Facts, states: Mapping[str, TaskState], now: float) -> dict[str, MergeStep]:
    """One batch at a time in each project, in id order. A task that waits holds up no other."""
    turns: dict[str, MergeStep] = {}
    lines: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for id_, commit in ((id_, each.merge) for id_, each in states.items() if each.merge):
        task = facts.tasks[id_]
        project = facts.projects[task.project]
        if problem := task.problem or project.problem:
            turns[id_] = f"{problem}."
        elif project.settings.merge == "pr":
            turns[id_] = _after(unmerged_below(task, facts)) or do.UpdatePullRequest(id_, commit)
        elif task.hold and task.hold.retry_at > now:
            turns[id_] = task.hold.reason
        else:
            lines[task.project][id_] = commit
    for id_, state in states.items():
        if _waits_on_the_remote(facts.tasks[id_], state, facts):
            turns[id_] = do.UpdatePullRequest(id_)
    for line in lines.values():
        batch = _under_way(line, facts) or _next_batch(line, facts)
        for id_ in line:
            turns[id_] = _waits_for(facts.tasks[id_], batch, facts)
        if batch:
            turns[next(iter(batch))] = do.Land(next(iter(batch)), tuple(batch.items()))
    return turns


def pull_answered(task: TaskFacts) -> str:
    """The pull request whose return led to the latest attempt, unless the person asked since."""
    for report in (each.report for each in task.attempts[::-1]):
        if report.pull_request or report.cause in ("ready", "rejected"):
            return report.pull_request
    return ""


def _waits_on_the_remote(task: TaskFacts, state: TaskState, facts: Facts) -> bool:
    """Its pull request may merge all the same, or a red base be mended there."""
    project = facts.projects[task.project]
    if project.settings.merge != "pr" or project.problem or state.merge or not task.latest:
        return False
    wanted = pull_answered(task) or task.latest.report.outcome == "base-red"
    return bool(wanted) and state.status in ("review", "blocked", "failed")


def _under_way(line: dict[str, str], facts: Facts) -> dict[str, str]:
    """A batch that is being gated takes in no more, and stands while all of it is approved."""
    for task in (facts.tasks[id_] for id_ in line):
        batch = dict(task.landing.batch) if task.landing and not task.hold else {}
        if batch and batch.items() <= line.items():
            return batch
        if task.busy and not unmerged_below(task, facts):
            return {task.id: line[task.id]}
    return {}


def _next_batch(line: dict[str, str], facts: Facts) -> dict[str, str]:
    """One that has been held up goes alone, and last. A stack goes from the bottom up."""
    batch: dict[str, str] = {}
    tasks = [facts.tasks[id_] for id_ in line]
    free = [task for task in tasks if not (task.hold or (task.landing and task.landing.failure))]
    while ready := [t for t in free if t.id not in batch and batch.keys() >= _below(t, facts)]:
        batch |= {task.id: line[task.id] for task in ready}
    held = [(task.id, line[task.id]) for task in tasks if task.hold and not _below(task, facts)]
    return dict(list(batch.items())[:MAX_BATCH] or held[:1])


def _below(task: TaskFacts, facts: Facts) -> set[str]:
    return set(unmerged_below(task, facts))


def _waits_for(task: TaskFacts, batch: dict[str, str], facts: Facts) -> str:
    if task.id in batch:
        return "gating the merged result."
    held = task.hold and task.hold.reason
    return _after(unmerged_below(task, facts)) or held or "waiting for its turn to merge."


def _after(below: list[str]) -> str | None:
    return f"waiting for {' and '.join(below)}, on which it is built, to merge." if below else None
