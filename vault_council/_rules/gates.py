"""Which gates a change must pass, and whose turn it is where they share something."""

from collections import Counter
from collections.abc import Callable, Sequence

from vault_council._notes.fields import when_and_what
from vault_council._rules.facts import Facts, TaskFacts
from vault_council._rules.scope import in_scope


def due(gates: Sequence[str], changed: Callable[[], Sequence[str]]) -> list[str]:
    """The commands, less those that are limited to paths which did not change."""
    parsed = list(map(when_and_what, gates))
    paths = changed() if any(globs for globs, _ in parsed) else ()
    wanted = (what for globs, what in parsed if not globs or any(map(in_scope(globs), paths)))
    return list(dict.fromkeys(wanted))


class Turns:
    """Counts `gates_parallel` down, over one round of decisions."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._taken = Counter(task.project for task in facts.live.values() if _has_turn(task))

    def take(self, task: TaskFacts) -> bool:
        limit = self._facts.projects[task.project].settings.gates_parallel
        if _has_turn(task) or limit is None:
            return True
        if free := self._taken[task.project] < limit:
            self._taken[task.project] += 1
        return free


def _has_turn(task: TaskFacts) -> bool:
    if task.run:
        return task.run.turn == "granted" and task.run.stage != "finished"
    # A landing's record is written by its slow part, so being busy must count too.
    landing = task.landing and (task.landing.job_running or not task.hold)
    return bool(landing or (task.busy and task.latest and task.latest.report.verdict is None))
