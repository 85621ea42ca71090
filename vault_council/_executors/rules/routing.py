"""Which executor takes a task, and why each of the others does not."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from vault_council._calls.rules.caps import (
    executor_cap_reached,
    project_cap_reached,
    task_cap_reached,
)
from vault_council._calls.rules.restriction import restriction_refusal
from vault_council._core.actions import Route, StuckReason
from vault_council._core.facts import ExecutorFacts, Facts, TaskFacts
from vault_council._executors.rules.complexity import EFFORTS, score
from vault_council._notes.fields import Privacy, may_see, strictest
from vault_council._notes.kinds import OUTAGES, Cause
from vault_council._usage.rules import room
from vault_kit.links import fold

_CHARACTERS_PER_TOKEN = 4
_FIXED_TOKENS = 1000  # of a brief, beside the task's own text

Rank = dict[str, float]  # by what losing on it is called; the lowest wins, the first counts most


def privacy_of(task: TaskFacts) -> Privacy:
    """Returns the strictest class of the task and its history, all of which a brief may tell."""
    classes = [attempt.report.privacy for attempt in task.attempts]
    classes += [asked.question.privacy for asked in task.questions]
    return strictest(*classes, task.inherited, task.note.privacy if task.note else "local-only")


def is_cleared(executor: ExecutorFacts, privacy: Privacy) -> bool:
    """True if the executor may see notes of this privacy class."""
    return may_see(executor.settings.privacy, privacy)


def ineligible_reason(executor: ExecutorFacts, privacy: Privacy) -> str | None:
    """Returns why it can take no work of this class until the person changes something."""
    if not executor.settings.enabled:
        return "is not enabled"
    if not is_cleared(executor, privacy):
        return f"may not see {privacy} notes"
    return executor.problem


def unavailable_reason(
    executor: ExecutorFacts, facts: Facts, now: float, *, as_seat: bool = False
) -> str | None:
    """Returns why it can take no work just now, for a reason that ends by itself."""
    if (until := executor.settings.cooldown_until or 0) > now:
        return f"is cooling down until {datetime.fromtimestamp(until):%Y-%m-%d %H:%M}"
    return _other_obstacle(executor, facts, now, as_seat=as_seat)


def _other_obstacle(
    executor: ExecutorFacts, facts: Facts, now: float, *, as_seat: bool = False
) -> str | None:
    return (
        executor.unready
        or executor_cap_reached(executor, facts, now)
        or room.reserve_reached(executor, as_seat=as_seat)
    )


def _to_be_replaced(executor: ExecutorFacts, facts: Facts, now: float) -> str | None:
    """Returns why its tasks should go elsewhere. A short cooldown is waited out instead."""
    if executor.retries_soon:
        return _other_obstacle(executor, facts, now)
    return unavailable_reason(executor, facts, now)


def why_none_is_ready(facts: Facts) -> str | None:
    """Returns why no executor can work, if that will not end by itself as a cooldown does."""
    enabled = [each for each in facts.executors.values() if each.settings.enabled]
    if not enabled:
        return "There is none. Install Codex or Claude Code, and run `council setup`."
    if not all(each.unready for each in enabled):
        return None
    gaps = " ".join(f"{each.name} {each.unready}." for each in enabled)
    return f"{gaps} Work starts within a minute of your mending that."


def route(task: TaskFacts, cause: Cause, facts: Facts, load: Counter[str], now: float) -> Route:
    return _Router(task, cause, _with_coder_model(task, facts), load, now).route()


def _with_coder_model(task: TaskFacts, facts: Facts) -> Facts:
    """Gives Claude's executors the model that the task would use, which may have its own window."""
    if not (model := claude_coder(task, facts)):
        return facts
    claudes = {
        name: replace(each, settings=each.settings.model_copy(update={"model": model}))
        for name, each in facts.executors.items()
        if each.settings.adapter == "claude"
    }
    return replace(facts, executors={**facts.executors, **claudes})


def readers(role: str, privacy: Privacy, facts: Facts, now: float) -> list[ExecutorFacts]:
    """Returns the executors that are able to plan or review, best first."""
    fitting = {"plan": {"plan", "implement"}}.get(role, {role})

    def rank(each: ExecutorFacts) -> tuple[object, ...]:
        settings = each.settings
        named = role in (*settings.prefers, *settings.roles)
        is_tight = room.free_share(each, Counter()) < room.LITTLE_ROOM
        first = room.is_used_up(each), settings.last_resort, not named, -settings.tier
        return *first, not each.record.trusted, is_tight, each.name

    able = (
        each
        for each in facts.executors.values()
        if not ineligible_reason(each, privacy)
        if not unavailable_reason(each, facts, now, as_seat=True)
        if not each.settings.roles or fitting & set(each.settings.roles)
    )
    return sorted(able, key=rank)


def reviewers(
    privacy: Privacy, facts: Facts, now: float, *, idle: bool = False
) -> list[ExecutorFacts]:
    """Returns the executors that may be called to judge or review, best first."""
    able = readers("review", privacy, facts, now)
    spare = (each for each in able if not (idle and room.idle_refusal(each, now)))
    return [each for each in spare if each.settings.max_parallel != 0]


def second_reviewers(task: TaskFacts, author: str, facts: Facts, now: float) -> list[ExecutorFacts]:
    """Returns who may give a second opinion on `author`'s work. Nobody may once a cap is hit."""
    if project_cap_reached(task.project, facts, now) or (
        task.note and task_cap_reached(task, facts)
    ):
        return []
    able = reviewers(privacy_of(task), facts, now, idle=bool(task.note and task.note.is_idle))
    return [
        each
        for each in able
        if each.name != author and not restriction_refusal(task, each.name, facts)
    ]


def executor_named(link: str, facts: Facts) -> str | None:
    """Returns the executor that a name or a link's target means, in any letter case."""
    wanted = fold(link.rpartition("/")[2])
    return next((name for name in facts.executors if fold(name) == wanted), None)


def claude_coder(task: TaskFacts, facts: Facts) -> str | None:
    """Returns the Claude model that the chair has chosen to write this task's code, if any."""
    coder = _coder(task, facts)
    return None if coder and executor_named(coder, facts) else coder


def _coder(task: TaskFacts, facts: Facts) -> str | None:
    """Returns the executor or the Claude model in the project's `coder`, if that applies."""
    coder = facts.projects[task.project].settings.coder
    codes = task.note and task.note.role == "implement" and not task.note.assigned_to
    return coder if codes and coder != "executors" else None


def is_full(executor: ExecutorFacts, load: Counter[str]) -> bool:
    """True if it has as many calls as its `max_parallel`, or its reserve, allows."""
    return _is_at_max_parallel(executor, load) or room.is_taken_up(executor, load)


def _is_at_max_parallel(executor: ExecutorFacts, load: Counter[str]) -> bool:
    limit = executor.settings.max_parallel
    return limit is not None and load[executor.name] >= limit


class _Router:
    """Ranks the executors for one task, and explains the choice."""

    def __init__(
        self, task: TaskFacts, cause: Cause, facts: Facts, load: Counter[str], now: float
    ) -> None:
        assert task.note
        self._task, self._note, self._cause = task, task.note, cause
        self._facts, self._load, self._now = facts, load, now
        self._score = score(task, cause)
        project = facts.projects[task.project].settings
        self._automatic = project.auto_effort and self._note.auto_effort
        self._unavailable = {
            name: _to_be_replaced(each, facts, now) for name, each in facts.executors.items()
        }
        self._assigned = self._named(self._note.assigned_to)
        if coder := _coder(task, facts):
            claudes = [n for n, e in facts.executors.items() if e.settings.adapter == "claude"]
            coders = [named] if (named := self._named(coder)) else claudes
            able = (
                n for n in coders if not ineligible_reason(facts.executors[n], privacy_of(task))
            )
            self._assigned = min(able, key=len, default=None)  # an account's copy has a longer name
        reports = [each.report for each in task.attempts if each.report.author]
        self._previous = reports[-1].author if reports and cause != "ready" else None
        # After a plain outage the same executor goes on, with its conversation and its attempt.
        outcome = reports[-1].outcome if reports else None
        self._stopped = outcome in OUTAGES and outcome != "outage"
        wanted = dict.fromkeys([self._assigned or "", *(each.executor for each in reports)])
        self._chain = self._fallbacks([name for name in wanted if self._unavailable.get(name)])
        self._only = self._only_ones_allowed()

    def route(self) -> Route:
        executors = self._facts.executors
        if self._note.assigned_to and not self._assigned:
            unknown = StuckReason(f"there is no executor named {self._note.assigned_to}.")
            return self._none(unknown, {})
        if not executors:
            return self._none(
                f"there is no executor in {self._facts.council_folder}/Executors.", {}
            )
        refused = {name: why for name, each in executors.items() if (why := self._refusal(each))}
        ranks = {name: self._rank(each) for name, each in executors.items() if name not in refused}
        order = sorted(ranks, key=lambda name: (*ranks[name].values(), name))
        if not order:
            shown = self._only or list(refused)
            each_says = "; ".join(f"{name} {refused[name]}" for name in shown)
            waits = f"no executor can take it ({each_says})."
            may_end = any(self._may_end(executors[name], refused[name]) for name in shown)
            return self._none(waits if may_end else StuckReason(waits), refused)
        chosen = next((name for name in order if self._can_stand_in(name, order[0])), None)
        reasons = refused | {
            name: self._full(name) or _lost_on(ranks[name], ranks[chosen or order[0]])
            for name in order
        }
        if chosen is None:
            return self._none(f"waiting for {order[0]}, which {reasons[order[0]]}.", reasons)
        settings = executors[chosen].settings
        automatic = EFFORTS[self._score.tier] if self._automatic and settings.auto_effort else ""
        reasons = {chosen: ""} | reasons | {chosen: self._why_chosen(chosen)}
        return Route(chosen, "" if settings.effort else automatic, self._lines(reasons))

    def _may_end(self, executor: ExecutorFacts, refusal: str) -> bool:
        """True if the refusal ends without the person changing anything."""
        has_windows = executor.usage is not None and bool(executor.usage.account)
        if self._note.is_idle and not has_windows:
            return False
        return refusal in (self._unavailable[executor.name], self._idle_refusal(executor))

    def _idle_refusal(self, executor: ExecutorFacts) -> str | None:
        return room.idle_refusal(executor, self._now) if self._note.is_idle else None

    def _none(self, waits: str, reasons: Mapping[str, str]) -> Route:
        return Route(reasons=self._lines(reasons), waits=waits)

    def _lines(self, reasons: Mapping[str, str]) -> tuple[str, ...]:
        return str(self._score), *(f"{name} {why}." for name, why in reasons.items())

    def _named(self, link: str) -> str | None:
        return executor_named(link, self._facts)

    def _fallbacks(self, start: list[str]) -> list[str]:
        """Returns the fallbacks of these executors, followed by the fallbacks of those."""
        chain = list(start)
        for name in chain:
            named = map(self._named, self._facts.executors[name].settings.fallback)
            chain += [each for each in dict.fromkeys(named) if each and each not in chain]
        return chain[len(start) :]

    def _only_ones_allowed(self) -> list[str]:
        """Returns the executors to which an assignment keeps the task, or none if any will do.

        Any will do while the assigned one is unavailable. But a reserve is reached in ordinary use,
        so it lets the task go only to the fallbacks that the person has named.
        """
        if not (name := self._assigned):
            return []
        executor, unavailable = self._facts.executors[name], self._unavailable[name]
        if ineligible_reason(executor, privacy_of(self._task)):
            return [name]
        if self._previous not in (None, name) and self._cause == "answer":  # it has moved on
            return []
        if not unavailable:
            return [name]
        is_at_reserve = unavailable == room.reserve_reached(executor)
        return [name, *self._fallbacks([name])] if is_at_reserve else []

    def _refusal(self, executor: ExecutorFacts) -> str | None:
        name, settings = executor.name, executor.settings
        if why := (
            ineligible_reason(executor, privacy_of(self._task))
            or restriction_refusal(self._task, name, self._facts)
            or self._unavailable[name]
        ):
            return why
        if self._only and name not in self._only:
            return f"is not {self._assigned}, to which the task is assigned"
        asked_for = name in (self._assigned, self._previous, *self._chain)
        if settings.roles and self._note.role not in settings.roles and not asked_for:
            return f"does not have the role {self._note.role}"
        size = self._task.outline.characters // _CHARACTERS_PER_TOKEN + _FIXED_TOKENS
        if settings.context and settings.context < size:
            return f"has a context of {settings.context} tokens, and the brief is about {size}"
        return self._idle_refusal(executor)

    def _rank(self, executor: ExecutorFacts) -> Rank:
        name, settings = executor.name, executor.settings
        above = settings.tier - self._score.tier if self._automatic else 0
        # A retry may move up a tier, and after a long stop the order is worked out afresh.
        goes_on = name == self._previous and self._cause != "retry" and not self._stopped
        record, role, small = executor.record, self._note.role, self._score.tier == 1
        good, bad = record.good.get(role, 0), record.bad.get(role, 0)
        place = self._chain.index(name) if name in self._chain else len(self._chain)
        free = room.free_share(executor, self._load)
        return {
            "does not have the conversation": not goes_on,
            "comes later along the fallback": place,
            "has used up a usage window": room.is_used_up(executor),
            "is a last resort": settings.last_resort,
            "is of too low a tier": max(0, -above),
            "is on probation, and the task is not small": not (small or record.trusted),
            f"does not prefer the role {role}": role not in settings.prefers,
            "is of a higher tier than is needed": max(0, above),
            "did not make the last attempt": name != self._previous,
            f"has a worse record for {role}": bad / max(1, good + bad),
            "has little room in its usage windows": free < room.LITTLE_ROOM,
            "is busier": self._load[name],
            "is trusted, and small tasks go to those on probation": small and record.trusted,
            "has less room in its usage windows": -free,
            f"has fewer approvals for {role}": -good,
        }

    def _full(self, name: str) -> str | None:
        executor = self._facts.executors[name]
        if executor.retries_soon:
            return "is cooling down for a moment"
        if room.is_taken_up(executor, self._load):
            return "has room for no more calls until one ends, as its reserve stands"
        if self._note.is_idle and room.is_taken_up_for_idle(executor, self._load, self._now):
            return "has no more quota to spare for idle work until a call ends"
        full = _is_at_max_parallel(executor, self._load)
        return f"is at its max_parallel of {executor.settings.max_parallel}" if full else None

    def _can_stand_in(self, name: str, best: str) -> bool:
        """True if `name` may take the task now, although `best` ranks first.

        That `best` is busy is no reason to give up its conversation, or to use a last resort.
        """
        executors = self._facts.executors
        worse = executors[name].settings.last_resort > executors[best].settings.last_resort
        return not self._full(name) and (name == best or not (worse or best == self._previous))

    def _why_chosen(self, name: str) -> str:
        if name == self._assigned:
            return "is chosen: the task is assigned to it"
        if name in self._chain:
            return "is chosen: it is next along the fallback"
        if name == self._previous:
            return "is chosen: it made the last attempt"
        return "is chosen: it ranks first of those that are free"


def _lost_on(loser: Rank, winner: Rank) -> str:
    return next((why for why in loser if loser[why] > winner[why]), "ties, and comes later by name")
