"""Caps on tokens and dollars. They are checked before each start, against the ledger."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from statistics import fmean

from vault_council._calls.rules.usage import Spend, spends_on, spends_since
from vault_council._core.facts import ExecutorFacts, Facts, TaskFacts
from vault_council._notes.kinds import OUTAGES

_CUT_OFF = ("limit", "interrupted", "stopped", "cancelled", "failed")  # a CLI reports use last
_NOT_YET_OR_NEVER_CALLED = ("running", "error", *OUTAGES)
_NO_COUNT = "it gave no token count (have it report tokens_in, or remove the cap)"
_NO_PRICE = "its cost is unknown (set price_in and price_out in its note)"


def task_cap_reached(task: TaskFacts, facts: Facts) -> str | None:
    """Returns why the task may use no more, if it has reached `max_tokens` or `max_usd`."""
    assert task.note
    project = facts.projects[task.project].settings
    tokens = project.max_tokens if task.note.max_tokens is None else task.note.max_tokens
    usd = project.max_usd if task.note.max_usd is None else task.note.max_usd
    reached = _reached(spends_on(task, facts.executors), "max", tokens, usd)
    return reached and f"this task {reached}"


def project_cap_reached(key: str, facts: Facts, now: float) -> str | None:
    """Returns why the project may use no more today, if it has reached a daily cap."""
    project = facts.projects[key].settings
    today = (spend for spend in spent_today(facts, now) if spend.project == key)
    reached = _reached(today, "daily", project.daily_tokens, project.daily_usd)
    return reached and f"today the project {reached}"


def executor_cap_reached(executor: ExecutorFacts, facts: Facts, now: float) -> str | None:
    """Returns why the executor may use no more today, if it has reached a daily cap."""
    today = (spend for spend in spent_today(facts, now) if spend.executor == executor.name)
    return _reached(today, "daily", executor.settings.daily_tokens, executor.settings.daily_usd)


def spent_today(facts: Facts, now: float) -> Iterator[Spend]:
    """Yields the calls made since local midnight."""
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    yield from spends_since(facts, midnight.timestamp())


def _reached(
    spent_on: Iterable[Spend], prefix: str, tokens: int | None, usd: float | None
) -> str | None:
    """Describes the first cap that is reached. A call of unknown usage counts as the average."""
    calls = [] if tokens is None and usd is None else list(spent_on)
    for cap, unit, fix in ((tokens, "tokens", _NO_COUNT), (usd, "usd", _NO_PRICE)):
        if cap is None:
            continue
        known = [getattr(each, unit) for each in calls if getattr(each, unit) is not None]
        called = (each for each in calls if each.outcome not in _NOT_YET_OR_NEVER_CALLED)
        unknown = [each for each in called if getattr(each, unit) is None]
        if blind := [each.executor for each in unknown if _should_have_reported(each)]:
            return f"cannot be held to {prefix}_{unit}, since {blind[0]} has worked and {fix}"
        spent = sum(known) + len(unknown) * fmean(known or [0])
        if spent >= cap:
            return f"has used {_figure(spent)}, and {prefix}_{unit} is {_figure(cap)}"
    return None


def _should_have_reported(spend: Spend) -> bool:
    """True if the call should have reported its usage. A read-only `command` has no way to."""
    mute = spend.kind != "attempt" and spend.tokens is None
    return spend.outcome not in _CUT_OFF and not mute


def _figure(amount: float) -> str:
    return f"{amount:,.4f}".rstrip("0").rstrip(".")
