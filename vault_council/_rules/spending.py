"""Caps on tokens and dollars. They are checked before each start, against the reports."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from statistics import fmean

from vault_council._notes.kinds import OUTAGES, Report
from vault_council._rules.facts import ExecutorFacts, Facts, TaskFacts

_CUT_OFF = ("limit", "interrupted", "stopped", "cancelled", "failed")  # a CLI reports use last
_NEVER_CALLED = ("running", "error", *OUTAGES)
_NO_PRICE = "its cost is unknown (set price_in and price_out in its note)"


def tokens_of(report: Report) -> int | None:
    if report.tokens_in is None and report.tokens_out is None:
        return None
    return (report.tokens_in or 0) + (report.tokens_out or 0)


def cost_of(report: Report, executors: Mapping[str, ExecutorFacts]) -> float | None:
    """As reported, else by the prices in the executor's note. None is unknown, never free."""
    if report.cost_usd is not None or report.executor not in executors:
        return report.cost_usd
    settings = executors[report.executor].settings
    if settings.price_in is None or settings.price_out is None:
        return None
    if tokens_of(report) is None and (settings.price_in or settings.price_out):
        return None
    used = (report.tokens_in or 0) * settings.price_in + (
        report.tokens_out or 0
    ) * settings.price_out
    return used / 1e6


def project_cap_reached(task: TaskFacts, facts: Facts, now: float) -> str | None:
    assert task.note
    project, own = facts.projects[task.project].settings, [a.report for a in task.attempts]
    tokens = project.max_tokens if task.note.max_tokens is None else task.note.max_tokens
    usd = project.max_usd if task.note.max_usd is None else task.note.max_usd
    if reached := _reached(own, "max", tokens, usd, facts):
        return f"this task {reached}"
    today = (report for each, report in _today(facts, now) if each.project == task.project)
    reached = _reached(today, "daily", project.daily_tokens, project.daily_usd, facts)
    return reached and f"today the project {reached}"


def executor_cap_reached(executor: ExecutorFacts, facts: Facts, now: float) -> str | None:
    today = (report for _, report in _today(facts, now) if report.executor == executor.name)
    return _reached(
        today, "daily", executor.settings.daily_tokens, executor.settings.daily_usd, facts
    )


def _today(facts: Facts, now: float) -> Iterable[tuple[TaskFacts, Report]]:
    today = datetime.fromtimestamp(now).date()
    for task in facts.tasks.values():
        for report in (attempt.report for attempt in task.attempts):
            if report.started and datetime.fromtimestamp(report.started).date() == today:
                yield task, report


def _reached(
    reports: Iterable[Report], prefix: str, tokens: int | None, usd: float | None, facts: Facts
) -> str | None:
    if tokens is None and usd is None:
        return None
    called = [each for each in reports if each.executor]
    for cap, name, amounts, mend in (
        (tokens, "tokens", [tokens_of(each) for each in called], "it gave no token count"),
        (usd, "usd", [cost_of(each, facts.executors) for each in called], _NO_PRICE),
    ):
        if cap is None:
            continue
        known = [amount for amount in amounts if amount is not None]
        unknown = [
            report
            for report, amount in zip(called, amounts, strict=True)
            if amount is None and report.outcome not in _NEVER_CALLED
        ]
        if blind := [each.executor for each in unknown if each.outcome not in _CUT_OFF]:
            return f"cannot be held to {prefix}_{name}, since {blind[0]} has worked and {mend}"
        spent = sum(known) + len(unknown) * fmean(known or [0])
        if spent >= cap:
            return f"has used {_figure(spent)}, and {prefix}_{name} is {_figure(cap)}"
    return None


def _figure(amount: float) -> str:
    return f"{amount:,.4f}".rstrip("0").rstrip(".")
