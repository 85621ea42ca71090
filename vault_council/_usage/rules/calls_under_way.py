"""Keeps judges, reviewers and seats outside the reserve, since they start long after they are
chosen."""

from dataclasses import replace
from math import isfinite

from vault_council._calls.rules.caps import Budget
from vault_council._core.facts import Facts
from vault_council._tasks.rules.schedule import load_of
from vault_council._usage.rules.room import calls_on_account, calls_that_fit, reserve_reached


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
