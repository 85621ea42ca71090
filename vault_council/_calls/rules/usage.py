"""Every call that an executor was paid for, as the notes record it."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from vault_council._core.call_outcome import Usage
from vault_council._core.facts import ExecutorFacts, Facts, TaskFacts
from vault_council._core.summaries import TaskSummary
from vault_council._notes.kinds import Metered

CallKind = Literal["attempt", "review", "plan", "meeting"]


class Spend(NamedTuple):
    """The usage of one call."""

    kind: CallKind
    project: str
    executor: str
    outcome: str
    started: float
    seconds: float
    tokens: int | None  # None is unknown, never zero
    usd: float | None


def spends_since(facts: Facts, moment: float) -> Iterator[Spend]:
    """Yields every call that started at or after `moment`."""

    def since(cached: list[TaskSummary]) -> list[Spend]:
        calls = (Spend._make(each) for task in cached for each in task.spends)
        return [call for call in calls if call.started >= moment]

    yield from facts.cached.total(("spends", moment), since)
    yield from (call for call in live_spends(facts) if call.started >= moment)


def live_spends(facts: Facts) -> Iterator[Spend]:
    """Yields the calls of all plans and meetings, and of the tasks that are not cached."""
    for task in facts.live.values():
        yield from spends_on(task, facts.executors)
    for plan in facts.plans.values():
        for _, split in plan.splits:
            if split.executor:
                yield _spend("plan", plan.project, split, split.outcome, facts.executors)
    for project, minutes in facts.minutes:
        for call in minutes.calls:
            dated = call.model_copy(update={"started": minutes.started})
            yield _spend("meeting", project, dated, call.outcome, facts.executors)


def spends_on(task: TaskFacts, executors: Mapping[str, ExecutorFacts]) -> Iterator[Spend]:
    """Yields the calls made for a task: its attempts, entrants, judges, seats and opinions."""
    for report in (attempt.report for attempt in task.attempts):
        if report.executor:
            yield _spend("attempt", task.project, report, report.outcome, executors)
        for call in report.calls:
            dated = call.model_copy(update={"started": report.started})
            yield _spend("meeting", task.project, dated, call.outcome, executors)
        if report.reviewer:
            review = Metered.model_construct(
                executor=report.reviewer,
                started=report.started,
                tokens_in=report.review_tokens_in,
                tokens_out=report.review_tokens_out,
                cost_usd=report.review_cost_usd,
                seconds=report.review_seconds,
            )
            yield _spend(
                "review", task.project, review, "done" if report.opinion else "failed", executors
            )


def unrecorded_spend(executor: str, usage: Usage, executors: Mapping[str, ExecutorFacts]) -> Spend:
    """Returns a call that was made for work that is still running, and so has no note yet."""
    call = Metered.model_construct(
        executor=executor,
        tokens_in=usage.tokens_in,
        tokens_out=usage.tokens_out,
        cost_usd=usage.cost_usd,
    )
    return _spend("meeting", "", call, "running", executors)


def _spend(
    kind: CallKind,
    project: str,
    call: Metered,
    outcome: str,
    executors: Mapping[str, ExecutorFacts],
) -> Spend:
    counted = call.tokens_in is not None or call.tokens_out is not None
    tokens = (call.tokens_in or 0) + (call.tokens_out or 0) if counted else None
    usd = call.cost_usd
    if usd is None and call.executor in executors:
        settings = executors[call.executor].settings
        price_in, price_out = settings.price_in, settings.price_out
        if (
            price_in is not None
            and price_out is not None
            and (counted or price_in == price_out == 0)
        ):
            usd = ((call.tokens_in or 0) * price_in + (call.tokens_out or 0) * price_out) / 1e6
    return Spend(
        kind, project, call.executor, outcome, call.started or 0, call.seconds, tokens, usd
    )
