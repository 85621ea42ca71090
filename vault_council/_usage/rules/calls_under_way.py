"""Allows for the calls of work under way, whose judges and seats were chosen long before."""

from collections import Counter
from dataclasses import replace
from math import isfinite

from vault_council._calls.rules.caps import Budget
from vault_council._core.facts import AttemptStage, Facts
from vault_council._tasks.rules.schedule import load_of
from vault_council._usage.rules.room import calls_on_account, calls_that_fit, reserve_reached


def calls_to_collect(facts: Facts) -> Counter[str]:
    """Counts, by executor, the calls of each meeting or race in which one has just ended.

    `load_of` counts those until the very step that may call the next seat or a judge.
    """
    calls: Counter[str] = Counter()
    for meeting in facts.meetings.values():
        if meeting.run and meeting.run.due and not meeting.busy:
            calls.update(meeting.run.executors)
    for task in facts.live.values():
        run = task.run
        has_begun = run and run.other_executors and run.stage != AttemptStage.NEW
        if run and has_begun and not (run.job_running or task.busy):
            calls.update((run.executor, *run.other_executors))
    return calls


def within_reserves(budget: Budget, facts: Facts, work_id: str) -> Budget:
    """Returns the budget of one task or meeting, with what the reserves allow it just now."""
    fitting = {
        name: fit
        for name, each in facts.executors.items()
        if isfinite(fit := calls_that_fit(each, as_seat=True))
    }
    if not fitting:
        return budget
    others = load_of(facts, without=work_id)
    refused, at_once = {}, {}
    for name, fit in fitting.items():
        if why := reserve_reached(facts.executors[name], as_seat=True):
            refused[name] = f"{name} {why}"
        at_once[name] = max(1, int(fit) - calls_on_account(facts.executors[name], others))
    return replace(budget, refused=refused, at_once=at_once)
