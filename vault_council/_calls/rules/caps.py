"""Caps on tokens and dollars.

They are checked against the ledger before work starts, and again before each seat, judge and retry.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import Protocol

from vault_council._calls.rules.usage import Spend, spends_on, spends_since, unrecorded_spend
from vault_council._core.call_outcome import Usage
from vault_council._core.facts import ExecutorFacts, Facts, TaskFacts
from vault_council._errors import CouncilError
from vault_council._notes.kinds import OUTAGES

_CUT_OFF = ("limit", "interrupted", "stopped", "cancelled", "failed")  # a CLI reports use last
_NOT_YET_OR_NEVER_CALLED = ("running", "error", *OUTAGES)
_NO_COUNT = "it gave no token count (have it report tokens_in, or remove the cap)"
_NO_PRICE = "its cost is unknown (set price_in and price_out in its note)"


class CapReached(CouncilError):
    """A call was not started, because a cap has been reached."""


class EndedCall(Protocol):
    """What a cap needs to know of a call that has ended."""

    @property
    def executor(self) -> str: ...
    @property
    def usage(self) -> Usage: ...


@dataclass(frozen=True)
class _Cap:
    """A limit on tokens or dollars, and the recorded calls that count against it."""

    subject: str  # the start of the sentence that says it is reached
    prefix: str  # of its properties
    tokens: int | None
    usd: float | None
    spends: Iterable[Spend]
    executor: str = ""  # empty if it covers all of them

    @property
    def is_set(self) -> bool:
        return self.tokens is not None or self.usd is not None

    def covers(self, executor: str) -> bool:
        return self.executor in ("", executor)

    def reached(self, unrecorded: Iterable[Spend] = ()) -> str | None:
        """Returns why no further call may start, or None if one may."""
        if not self.is_set:
            return None
        calls = [*self.spends, *(each for each in unrecorded if self.covers(each.executor))]
        why = _reached(calls, self.prefix, self.tokens, self.usd)
        return why and f"{self.subject} {why}".lstrip()


@dataclass(frozen=True)
class Budget:
    """The caps on one task, plan or meeting, for its steps to check while it is under way.

    A step has no facts to look at, and its own calls reach the ledger only with its last note.
    """

    caps: tuple[_Cap, ...] = ()
    executors: Mapping[str, ExecutorFacts] = field(default_factory=dict)  # for their prices
    unrecorded: tuple[Spend, ...] = ()
    # What the reserves allow of read-only calls, by executor: why none, or else how many at once.
    refused: Mapping[str, str] = field(default_factory=dict)
    at_once: Mapping[str, int] = field(default_factory=dict)

    def after(self, calls: Iterable[EndedCall]) -> "Budget":
        """Returns what is left after these calls, which are not in the ledger yet."""
        if not self.caps:
            return self
        spends = (unrecorded_spend(each.executor, each.usage, self.executors) for each in calls)
        return replace(self, unrecorded=(*self.unrecorded, *spends))

    def check(self, executor: str) -> None:
        """Raises CapReached if no further call to this executor may start."""
        for cap in self.caps:
            if cap.covers(executor) and (why := cap.reached(self.unrecorded)):
                raise CapReached(f"A cap is reached: {why}.")

    def check_reserve(self, executor: str) -> None:
        """Raises CapReached if a read-only call to this executor would enter its reserve."""
        if why := self.refused.get(executor):
            raise CapReached(f"A reserve is reached: {why}.")


def budget_of(project: str, task: TaskFacts | None, facts: Facts, now: float) -> Budget:
    """Returns the caps that cover work in a project, with what has been spent so far."""
    caps = [_task_cap(task, facts)] if task and task.note else []
    caps.append(_project_cap(project, facts, now))
    caps += (
        replace(_executor_cap(each, facts, now), subject=f"today {name}")
        for name, each in facts.executors.items()
    )
    listed = (
        # What a running attempt has used is added by its own steps.
        replace(cap, spends=[each for each in cap.spends if each.outcome != "running"])
        for cap in caps
        if cap.is_set
    )
    return Budget(tuple(listed), facts.executors)


def task_cap_reached(task: TaskFacts, facts: Facts) -> str | None:
    """Returns why the task may use no more, if it has reached `max_tokens` or `max_usd`."""
    return _task_cap(task, facts).reached()


def project_cap_reached(key: str, facts: Facts, now: float) -> str | None:
    """Returns why the project may use no more today, if it has reached a daily cap."""
    return _project_cap(key, facts, now).reached()


def executor_cap_reached(executor: ExecutorFacts, facts: Facts, now: float) -> str | None:
    """Returns why the executor may use no more today, if it has reached a daily cap."""
    return _executor_cap(executor, facts, now).reached()


def _task_cap(task: TaskFacts, facts: Facts) -> _Cap:
    assert task.note
    project = facts.projects[task.project].settings
    tokens = project.max_tokens if task.note.max_tokens is None else task.note.max_tokens
    usd = project.max_usd if task.note.max_usd is None else task.note.max_usd
    return _Cap("this task", "max", tokens, usd, spends_on(task, facts.executors))


def _project_cap(key: str, facts: Facts, now: float) -> _Cap:
    project = facts.projects[key].settings
    today = (spend for spend in spent_today(facts, now) if spend.project == key)
    return _Cap("today the project", "daily", project.daily_tokens, project.daily_usd, today)


def _executor_cap(executor: ExecutorFacts, facts: Facts, now: float) -> _Cap:
    name, settings = executor.name, executor.settings
    today = (spend for spend in spent_today(facts, now) if spend.executor == name)
    return _Cap("", "daily", settings.daily_tokens, settings.daily_usd, today, name)


def spent_today(facts: Facts, now: float) -> Iterator[Spend]:
    """Yields the calls made since local midnight."""
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    yield from spends_since(facts, midnight.timestamp())


def _reached(calls: list[Spend], prefix: str, tokens: int | None, usd: float | None) -> str | None:
    """Describes the first cap that is reached. A call of unknown usage counts as the average."""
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
