"""Decides when usage is read, and which of a round's actions must wait for a reading.

A reading takes about a second. So a call waits for one only if the last is too old to show that
the call stays outside the reserve.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from math import inf

from vault_council._core import actions as do
from vault_council._core.facts import AttemptStage, ExecutorFacts, Facts, TaskFacts
from vault_council._core.usage_windows import UsageFacts
from vault_council._usage.rules.room import (
    calls_on_account,
    calls_that_fit,
    idle_calls_that_fit,
    reserve_of,
)
from vault_council._usage.rules.windows import last_fifth_at

POLL_SECONDS = 15 * 60
FRESH_SECONDS = 60
# Since the last reading, the person is taken to have used one call's allowance in each such span.
_SECONDS_PER_UNSEEN_CALL = 150
_FAILURES_WAITED_FOR = 2  # in a row; after that, no call waits for a reading until one has worked


def add_readings(decision: do.RoundPlan, facts: Facts, load: Counter[str], now: float) -> None:
    """Adds the readings that are due, and takes out the actions that must wait for one.

    `load` includes the calls that this round would start.
    """
    readable = [each for each in facts.executors.values() if _is_readable(each)]
    if not readable:
        return
    if any(map(reserve_of, readable)) or any(map(_is_idle, facts.live.values())):
        _start_a_race_alone(decision, facts)
    awaited = _hold_back_calls(decision, facts, readable, load, now)
    has_idle_work = any(
        _is_idle(facts.tasks[id_])
        for id_, view in decision.views.items()
        if view.status == "queued"
    )
    for account, executor in {_usage(each).account: each for each in readable}.items():
        usage = _usage(executor)
        is_awaited = account in awaited
        last = usage.asked_at if has_idle_work else usage.polled_at
        if usage.busy:
            decision.settled = False
        elif is_awaited or _age(last, now) >= _poll_interval(usage):
            decision.actions.append(do.ReadUsage(executor.name, is_awaited or has_idle_work))
            decision.settled = False
        else:
            decision.wake(last + _poll_interval(usage), unsettled=False)
        for window in usage.windows:
            for moment in (window.resets_at, has_idle_work and last_fifth_at(window)):
                if moment and moment > now:
                    decision.wake(moment, unsettled=False)


def out_of_date(facts: Facts, now: float, *, anew: bool = False) -> dict[str, ExecutorFacts]:
    """Returns an executor to ask for each account that has not been read just now."""
    return {
        _usage(each).account: each
        for each in facts.executors.values()
        if _is_readable(each) and (anew or _age(_usage(each).asked_at, now) > FRESH_SECONDS)
    }


def _needs_reading(executor: ExecutorFacts, calls: int, now: float, *, idle: bool = False) -> bool:
    """True if only a new reading can show that this many calls stay outside the reserve."""
    usage = _usage(executor)
    if not (idle or reserve_of(executor)) or usage.failures >= _FAILURES_WAITED_FOR:
        return False
    age = _age(usage.asked_at, now)
    if usage.unknown:
        return age > FRESH_SECONDS
    if usage.has_reset:
        return True
    if age <= FRESH_SECONDS and not usage.calls_ended:
        return False
    fit = min(calls_that_fit(executor, idle=idle, as_seat=each) or inf for each in (False, True))
    if idle:
        fit = min(fit, idle_calls_that_fit(executor, now) or inf)
    return calls + usage.calls_ended + age / _SECONDS_PER_UNSEEN_CALL > fit


def _start_a_race_alone(decision: do.RoundPlan, facts: Facts) -> None:
    """Leaves for the next round the starts that would share this one with a race.

    A race's entries are chosen as it starts, so it and the others could not allow for each other.
    """
    starts = [each.task_id for each in decision.actions if isinstance(each, do.Start)]
    races = (at for at, id_ in enumerate(starts) if (n := facts.tasks[id_].note) and n.race > 1)
    if (first := next(races, None)) is not None:
        _take_out(decision, starts[max(1, first) :])


def _take_out(decision: do.RoundPlan, ids: Collection[str]) -> None:
    kept = [a for a in decision.actions if not (isinstance(a, do.Work) and a.task_id in ids)]
    decision.actions[:] = kept


def _hold_back_calls(
    decision: do.RoundPlan,
    facts: Facts,
    readable: list[ExecutorFacts],
    load: Counter[str],
    now: float,
) -> set[str]:
    """Takes out the actions that wait for a reading, and returns the accounts to be read."""
    awaited: set[str] = set()
    held: set[str] = set()
    for action in decision.actions:
        if not isinstance(action, do.Work):
            continue
        task = facts.live.get(action.task_id)
        idle = task is not None and _is_idle(task)
        called = _may_call(action, task, [each.name for each in readable])
        unread = [
            each
            for each in readable
            if each.name in called
            and _needs_reading(each, max(1, calls_on_account(each, load)), now, idle=idle)
        ]
        if isinstance(action, do.Start) and action.route.executor and task:
            unread += _unread_candidates(task, readable, now)
        if unread:
            awaited.update(_usage(each).account for each in unread)
            held.add(action.task_id)
            _say_why(decision, action, unread[0].name)
    _take_out(decision, held)
    return awaited


def _may_call(action: do.Work, task: TaskFacts | None, everyone: list[str]) -> Iterable[str]:
    """Returns the executors that the action may call anew. Seats and judges may be any."""
    has_many = task and task.note and (task.note.race > 1 or task.note.review == "panel")
    match action:
        case do.Start(route=route) if route.executor:
            return everyone if has_many else [route.executor]
        case do.Advance(stop=None) if has_many and task and task.run:
            return everyone if task.run.stage != AttemptStage.NEW else []
        case do.AskOpinion(reviewer=name) | do.StartPlan(planner=name):
            return [name]
        case do.StartMeeting() | do.AdvanceMeeting(stop=False):
            return everyone
    return []


def _unread_candidates(
    task: TaskFacts, readable: list[ExecutorFacts], now: float
) -> list[ExecutorFacts]:
    """Returns the executors whose room is too long unread for a choice between subscriptions.

    A running daemon has always polled since. This is for its first round, and for `council run`.
    """
    if (task.note and task.note.assigned_to) or len({_usage(e).account for e in readable}) < 2:
        return []
    return [
        each
        for each in readable
        if _age(_usage(each).polled_at, now) > 2 * POLL_SECONDS and not _usage(each).failures
    ]


def _say_why(decision: do.RoundPlan, action: do.Work, executor: str) -> None:
    for views in (decision.views, decision.plans, decision.meetings):
        if view := views.get(action.task_id):
            why = f"{view.why} The usage of {executor} is read first."
            views[action.task_id] = replace(view, why=why)


def _poll_interval(usage: UsageFacts) -> float:
    """Returns the time between polls. Ended calls, and a first failure, are followed up sooner."""
    has_just_failed = usage.failures == 1 and usage.asked_at == usage.polled_at
    return 2 * FRESH_SECONDS if usage.calls_ended or has_just_failed else POLL_SECONDS


def _age(moment: float, now: float) -> float:
    return now - moment if 0 < moment <= now else inf  # or the clock was set back


def _is_readable(executor: ExecutorFacts) -> bool:
    has_account = executor.usage is not None and bool(executor.usage.account)
    return has_account and executor.settings.enabled and not (executor.problem or executor.unready)


def _is_idle(task: TaskFacts) -> bool:
    return task.note is not None and task.note.is_idle


def _usage(executor: ExecutorFacts) -> UsageFacts:
    return executor.usage or UsageFacts()
