"""Which gates a change must pass, what their runs add up to, and whose turn it is."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import AttemptStage, Facts, GateTurn, TaskFacts
from vault_council._git.rules.scope import in_scope
from vault_council._knowledge.rules.decisions_and_lessons import gates_of
from vault_council._notes.fields import split_gate
from vault_council._notes.kinds import Project
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.lifecycle import TaskState
from vault_kit.note import digest


def due(gates: Sequence[str], changed: Callable[[], Sequence[str]]) -> list[str]:
    """Returns the gates to run, leaving out those limited to paths that did not change."""
    parsed = list(map(split_gate, gates))
    paths = changed() if any(globs for globs, _ in parsed) else ()
    wanted = (what for globs, what in parsed if not globs or any(map(in_scope(globs), paths)))
    return list(dict.fromkeys(wanted))


def failure_in(checks: Sequence[GateResult]) -> GateResult | None:
    """Returns the first gate that failed, not counting teardown."""
    return next((each for each in checks if not (each.passed or each.teardown)), None)


def with_earlier_runs(
    last: Sequence[GateResult], earlier: Sequence[GateResult]
) -> list[GateResult]:
    """Returns the last run's results, in which what failed earlier and has passed now is flaky."""
    results = {(each.teardown, each.command): each for each in last}
    passed = {each.command for each in last if each.passed}
    for each in (each for each in earlier if each.flaky or not each.passed):
        if each.teardown:
            results.setdefault((True, each.command), each)
        # Setup is listed only when it fails.
        elif each.command in passed or not failure_in(last):
            results[False, each.command] = each.replace(passed=True, flaky=True)
    return list(results.values())


def flaky_flags(checks: Sequence[GateResult]) -> list[str]:
    """Returns a flag for each flaky gate. Like any flag, it keeps work from merging unreviewed."""
    flaky = (each.command for each in checks if each.flaky)
    return [f"A gate is flaky. It failed, and passed when run again: {each}." for each in flaky]


def why_done(checks: Sequence[GateResult], project: Project) -> str:
    """Returns the headline of the report on work that no gate has failed."""
    if any(each.flaky for each in checks):
        return "Done, and the gates passed, but one is flaky."
    if checks:
        return "Done, and the gates passed."
    if project.gates:
        return "Done. No gate covers what changed."
    return "Done. The project has no gates."


def gating_digest(project: Project, gates: Sequence[str]) -> str:
    """Returns a digest of the settings that a person may change to fix a gate."""
    reach = project.gate_files, project.sandbox, project.sandbox_read, project.sandbox_write
    later = *project.env, *project.network_allow  # without them, it is as earlier versions wrote it
    return digest(json.dumps([gates, project.setup, project.gates_queue, *reach, *later]))


def requeue_after_gate_change(
    states: Mapping[str, TaskState], facts: Facts
) -> dict[str, TaskState]:
    """Queues the tasks that were blocked by a gate failing on the base, if the gates changed."""
    result = dict(states)
    for task in (facts.tasks[id_] for id_, each in states.items() if each.status == "blocked"):
        before = task.latest and task.latest.report.gated_by
        project = facts.projects[task.project].settings
        if before and not task.frozen and before != gating_digest(project, gates_of(task, facts)):
            why = "The gates have changed, so they run again: "
            result[task.id] = TaskState("queued", why, AttemptRequest("recheck"))
    return result


class GateTurns:
    """Hands out the turns that `gates_parallel` allows, during one round of decisions."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._taken = Counter(task.project for task in facts.live.values() if _has_turn(task))
        self._taken.update(
            task.project for task in facts.live.values() if task.proof and not task.proof.has_ended
        )
        conditions = (each.condition for each in facts.repeats.values())
        self._taken.update(each.project for each in conditions if each and not each.result)
        self._awaited: set[str] = set()  # the projects in which work was refused a turn

    def take(self, task: TaskFacts) -> bool:
        """Reserves one of the project's `gates_parallel` turns. Returns False if none is free."""
        if _has_turn(task) or self.take_spare(task.project):
            return True
        self._awaited.add(task.project)
        return False

    def take_spare(self, project: str) -> bool:
        """Reserves a turn if one is free. Unlike `take`, it makes no proof give way."""
        limit = self._facts.projects[project].settings.gates_parallel
        if free := limit is None or self._taken[project] < limit:
            self._taken[project] += 1
        return free

    def is_awaited(self, project: str) -> bool:
        """Returns whether an attempt or a merge has been refused a turn in this round."""
        return project in self._awaited


def _has_turn(task: TaskFacts) -> bool:
    if task.run:
        return task.run.turn == GateTurn.GRANTED and task.run.stage != AttemptStage.FINISHED
    # A landing's record is written by its slow part, so being busy must count too.
    landing = task.landing and (task.landing.job_running or not task.hold)
    return bool(landing or (task.busy and task.latest and task.latest.report.verdict is None))
