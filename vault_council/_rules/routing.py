"""Which executor takes a task."""

from collections import Counter
from collections.abc import Mapping

from vault_council._notes.fields import PRIVACY_ORDER, Privacy
from vault_council._rules.facts import ExecutorFacts, TaskFacts
from vault_kit._links import fold


class NoExecutor(Exception):
    """The message says why, to follow a colon in `why`."""


def privacy_of(task: TaskFacts) -> Privacy:
    """A brief tells the task's history, so it is as private as any earlier attempt was."""
    classes = [attempt.report.privacy for attempt in task.attempts]
    classes += [asked.question.privacy for asked in task.questions]
    classes.append(task.note.privacy if task.note else "local-only")
    return max(classes, key=PRIVACY_ORDER.index)


def choose(task: TaskFacts, executors: Mapping[str, ExecutorFacts], load: Counter[str]) -> str:
    """The one that has the conversation if it can go on, else the least busy."""
    assert task.note
    candidates = list(executors.values())
    if assigned := task.note.assigned_to.rpartition("/")[2]:
        candidates = [each for each in candidates if fold(each.name) == fold(assigned)]
    if not candidates:
        missing = f"no executor named {assigned}" if assigned else "no executor"
        raise NoExecutor(f"there is {missing} in Council/Executors.")
    refusals = {each.name: _refusal(task, each) for each in candidates}
    able = [name for name, refusal in refusals.items() if refusal is None]
    if not able:
        reasons = "; ".join(f"{name} {refusal}" for name, refusal in refusals.items())
        raise NoExecutor(f"no executor can take it ({reasons}).")
    previous = next((a.report.executor for a in task.attempts[::-1] if a.report.executor), None)
    return min(able, key=lambda name: (name != previous, load[name], name))


def _refusal(task: TaskFacts, executor: ExecutorFacts) -> str | None:
    assert task.note
    settings, privacy = executor.settings, privacy_of(task)
    if executor.problem:
        return executor.problem
    if not settings.enabled:
        return "is not enabled"
    if PRIVACY_ORDER.index(settings.privacy) < PRIVACY_ORDER.index(privacy):
        return f"may not see {privacy} notes"
    if settings.roles and task.note.role not in settings.roles and not task.note.assigned_to:
        return f"does not have the role {task.note.role}"
    return None
