"""Which approved task merges next, and what the others wait for."""

from collections.abc import Mapping

from vault_council._rules import actions as do
from vault_council._rules.facts import Facts, TaskFacts
from vault_council._rules.lifecycle import Standing


def merge_queue(
    facts: Facts, standings: Mapping[str, Standing], now: float
) -> dict[str, do.Land | str]:
    """One merge at a time in each project, in id order. A task that waits holds up no other."""
    approved = [(facts.tasks[id_], each.merge) for id_, each in standings.items() if each.merge]
    turns: dict[str, do.Land | str] = {}
    heads: dict[str, str] = {}
    for task, commit in sorted(approved, key=lambda pair: not _is_under_way(pair[0])):
        project = facts.projects[task.project]
        if problem := task.problem or project.problem:
            turns[task.id] = f"{problem}."
        elif project.settings.merge == "pr":
            turns[task.id] = "this version opens no pull requests; set merge to manual."
        elif task.hold and (task.hold.retry_at > now or task.project in heads):
            turns[task.id] = task.hold.reason
        elif heads.setdefault(task.project, task.id) == task.id:
            turns[task.id] = do.Land(task.id, commit)
        else:
            turns[task.id] = "waiting for its turn to merge."
    return turns


def _is_under_way(task: TaskFacts) -> bool:
    return task.busy or (task.landing is not None and task.hold is None)
