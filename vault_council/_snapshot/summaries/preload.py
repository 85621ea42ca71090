"""Reads the cached tasks that the rules look at in full, so that `decide` does no I/O."""

from collections.abc import Iterator

from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.summaries import Tasks
from vault_council._tasks.rules.lifecycle import is_merged
from vault_council._tasks.rules.stacking import stack_of


def preload(facts: Facts) -> None:
    """Loads each cached task that a live task or a newly approved plan refers to."""
    tasks = facts.tasks
    if not (isinstance(tasks, Tasks) and tasks.cached.tasks):
        return
    wanted = [id_ for task in tasks.live.values() for id_ in _referred_to_by(task)]
    for plan in facts.plans.values():
        # An approved plan that was never split is split now, unless it has tasks already.
        if plan.note.status == "approved" and not plan.splits:
            wanted += [each.id for each in tasks.cached.of_plan(plan.page.path)]
    loaded = set()
    while wanted:
        id_ = wanted.pop()
        if id_ in tasks.cached.tasks and id_ not in loaded:
            loaded.add(id_)
            task = tasks.load(id_)
            if not is_merged(task):  # the search for a dependency cycle goes on through it
                wanted += _referred_to_by(task)


def _referred_to_by(task: TaskFacts) -> Iterator[str]:
    yield from (each.task_id for each in task.dependencies if each.task_id)
    yield from (id_ for id_, _ in stack_of(task))
    if task.reverts:
        yield task.reverts
