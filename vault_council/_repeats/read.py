"""Gathers the facts about repeating tasks."""

from collections.abc import Callable, Collection, Mapping

from vault_council._core.facts import TaskFacts
from vault_council._core.repeat_facts import ConditionRun, RepeatFacts
from vault_council._notes.allowed_settings import Allowed
from vault_council._snapshot.records import Records


def read_repeats(
    live: Mapping[str, TaskFacts],
    allowed: Allowed,
    records: Records,
    is_running: Callable[[str], bool],
    busy: Collection[str],
    retry_at: Mapping[str, float],
) -> dict[str, RepeatFacts]:
    """Returns the facts of each task that repeats or once did, or whose `only_if` is under way."""
    stored, conditions = records.repeats.all(), records.conditions.all()
    ids = [id_ for id_, task in live.items() if id_ in stored or (task.note and task.note.repeat)]

    def condition_of(id_: str) -> ConditionRun | None:
        if (run := conditions.get(id_)) is None:
            return None
        job_running = bool(run.jobs) and all(map(is_running, run.jobs))
        return ConditionRun(
            run.project, run.due, run.commands, job_running, run.stopping, run.result
        )

    def is_allowed(task: TaskFacts | None) -> bool:
        return not (task and task.note) or allowed.has_condition(task.project, task.note.only_if)

    return {
        id_: RepeatFacts(
            stored[id_].progress if id_ in stored else None,
            condition_of(id_),
            is_allowed(live.get(id_)),
            busy=id_ in busy,
            retry_at=retry_at.get(id_, 0) if records.holds.get(id_) else 0,
        )
        for id_ in (*ids, *conditions)
    }
