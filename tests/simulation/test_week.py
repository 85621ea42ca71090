"""A simulated week passes, and each bug that is planted in the real code makes it fail."""

from dataclasses import replace
from math import inf
from unittest.mock import patch

import pytest

from tests.simulation import shortcuts
from tests.simulation.week import ISSUES, simulate_week
from vault_council._issues.rules import importing
from vault_council._repeats.rules import lifecycle, progress
from vault_council._usage.rules import room, when_to_read

pytestmark = pytest.mark.long

# Any change to the daemon can shift what a seed meets. So the next is tried if one lacks something.
SEEDS = range(4)
EVENTS = {
    *("the machine sleeps", "the 5-hour window resets", "the weekly window resets"),
    *("a task waits at the reserve", "an idle task starts", "job ends with nothing to do"),
    "the daemon is killed",
}


def test_a_week_keeps_the_reserve_runs_nothing_twice_and_settles():
    missing = set(EVENTS)
    for seed in SEEDS:
        with shortcuts.installed():
            outcome = simulate_week(seed)
        assert not outcome.failure, "\n".join([*outcome.trace, f"Seed {seed}: {outcome.failure}"])
        assert outcome.happened["an issue is imported"] == ISSUES
        assert outcome.happened["merge commit"] >= ISSUES + 2
        missing = {event for event in missing if not outcome.happened[event]}
        if not missing:
            return
    pytest.fail(f"No week met {missing}")


def the_reserve_is_ignored():
    return shortcuts.replaced(room.calls_that_fit, lambda executor, **kind: inf)


def an_old_reading_is_trusted():
    return patch.object(when_to_read, "_needs_reading", lambda *facts, **kind: False)


def idle_work_runs_at_any_time():
    return patch.object(room, "last_fifth_at", lambda window: 1)


def an_issue_is_imported_at_every_look():
    return shortcuts.replaced(importing.new_issues, lambda answer, *known: list(answer.labelled))


def only_the_note_knows_the_last_due_time():
    def current_progress(note, schedule, stored, runs, now, real=progress.current_progress):
        is_behind = stored and not runs and stored.last_due != progress.due_time_in(note.last_due)
        return real(note, schedule, None if is_behind else stored, runs, now)

    return shortcuts.replaced(progress.current_progress, current_progress)


def an_open_run_holds_nothing_up():
    def obstacle(self, real=lifecycle._RepeatPlanner._obstacle):
        return real(replace(self, open_runs=()))

    return patch.object(lifecycle._RepeatPlanner, "_obstacle", obstacle)


def a_missed_due_time_is_dropped():
    def next_due(note, schedule, known, real=progress.next_due):
        awake_since = progress.clock_at(shortcuts.current.world.clock.time() - 600)
        return real(note, schedule, replace(known, after=max(known.after, awake_since)))

    return shortcuts.replaced(progress.next_due, next_due)


@pytest.mark.parametrize(
    ("plant", "invariant", "symptom"),
    [
        (the_reserve_is_ignored, 11, "takes the 5-hour window"),
        (an_old_reading_is_trusted, 11, "takes the 5-hour window"),
        (idle_work_runs_at_any_time, 11, "is idle work"),
        (an_issue_is_imported_at_every_look, 10, "has a second task"),
        (only_the_note_knows_the_last_due_time, 10, "has a second task"),
        (an_open_run_holds_nothing_up, 10, "another run is open"),
        (a_missed_due_time_is_dropped, 6, "has not caught up"),
    ],
)
def test_a_planted_bug_is_caught(plant, invariant, symptom):
    failures = []
    for seed in SEEDS:
        with shortcuts.installed(), plant():
            outcome = simulate_week(seed)
        if outcome.invariant == invariant and symptom in outcome.failure:
            return
        failures.append(outcome.failure)
    pytest.fail(f"No week caught it: {failures}")
