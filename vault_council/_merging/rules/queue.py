"""Chooses which approved tasks merge next, and says what the others wait for."""

from collections import defaultdict
from collections.abc import Mapping

from vault_council._core import actions as do
from vault_council._core.facts import Facts, TaskFacts
from vault_council._tasks.rules.lifecycle import TaskState
from vault_council._tasks.rules.proof_schedule import awaits_proof
from vault_council._tasks.rules.stacking import unmerged_below

MAX_BATCH = 50

MergeStep = do.Land | do.UpdatePullRequest | str


def merge_queue(facts: Facts, states: Mapping[str, TaskState], now: float) -> dict[str, MergeStep]:
    """Returns the next merge step for each task that has one, or the reason why it waits.

    Each project merges one batch at a time, in id order. A task that waits holds up no other.
    """
    steps: dict[str, MergeStep] = {}
    queues: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for id_, commit in ((id_, each.merge) for id_, each in states.items() if each.merge):
        task = facts.tasks[id_]
        project = facts.projects[task.project]
        if problem := task.problem or project.problem:
            steps[id_] = f"{problem}."
        elif states[id_].status == "review" and awaits_proof(task):
            steps[id_] = "waiting for its proof."  # which may yet call for a review
        elif project.settings.merge == "pr":
            steps[id_] = _waiting_for_stack(unmerged_below(task, facts)) or do.UpdatePullRequest(
                id_, commit
            )
        elif task.hold and task.hold.retry_at > now:
            steps[id_] = task.hold.reason
        else:
            queues[task.project][id_] = commit
    for id_, state in states.items():
        if _waits_on_the_remote(facts.tasks[id_], state, facts):
            steps[id_] = do.UpdatePullRequest(id_)
    # A batch that has moved the base may have yet to record which of its tasks failed.
    concluding = {task.project for task in facts.live.values() if task.busy and task.landing}
    for key, queue in queues.items():
        following = {} if key in concluding else _next_batch(queue, facts)
        batch = _current_batch(queue, facts) or following
        for id_ in queue:
            steps[id_] = _reason_for_waiting(facts.tasks[id_], batch, facts)
        if batch:
            steps[next(iter(batch))] = do.Land(next(iter(batch)), tuple(batch.items()))
    return steps


def pull_answered(task: TaskFacts) -> str:
    """Returns the URL of the pull request that the latest attempt responds to, if any.

    Once the person has asked for a new attempt, the work no longer responds to it.
    """
    for report in (each.report for each in task.attempts[::-1]):
        if report.pull_request or report.cause in ("ready", "rejected"):
            return report.pull_request
    return ""


def _waits_on_the_remote(task: TaskFacts, state: TaskState, facts: Facts) -> bool:
    """Returns whether its pull request could still merge, or its base be fixed on the remote."""
    project = facts.projects[task.project]
    if project.settings.merge != "pr" or project.problem or state.merge or not task.latest:
        return False
    wanted = pull_answered(task) or task.latest.report.outcome == "base-red"
    return bool(wanted) and state.status in ("review", "blocked", "failed")


def _current_batch(queue: dict[str, str], facts: Facts) -> dict[str, str]:
    """Returns the batch that is being gated, for as long as all of its commits stay approved."""
    for task in (facts.tasks[id_] for id_ in queue):
        batch = dict(task.landing.batch) if task.landing and not task.hold else {}
        if batch and batch.items() <= queue.items():
            return batch
        if task.busy and not unmerged_below(task, facts):
            return {task.id: queue[task.id]}
    return {}


def _next_batch(queue: dict[str, str], facts: Facts) -> dict[str, str]:
    """Returns the commits to merge together next, by task id.

    A stack goes from the bottom up. A task whose merge was held up goes alone, after the others.
    """
    batch: dict[str, str] = {}
    tasks = [facts.tasks[id_] for id_ in queue]
    free = [task for task in tasks if not (task.hold or (task.landing and task.landing.failure))]
    while ready := [t for t in free if t.id not in batch and batch.keys() >= _below(t, facts)]:
        batch |= {task.id: queue[task.id] for task in ready}
    held = [(task.id, queue[task.id]) for task in tasks if task.hold and not _below(task, facts)]
    return dict(list(batch.items())[:MAX_BATCH] or held[:1])


def _below(task: TaskFacts, facts: Facts) -> set[str]:
    return set(unmerged_below(task, facts))


def _reason_for_waiting(task: TaskFacts, batch: dict[str, str], facts: Facts) -> str:
    if task.id in batch:
        return "gating the merged result."
    held = task.hold and task.hold.reason
    return (
        _waiting_for_stack(unmerged_below(task, facts)) or held or "waiting for its turn to merge."
    )


def _waiting_for_stack(below: list[str]) -> str | None:
    return f"waiting for {' and '.join(below)}, on which it is built, to merge." if below else None
