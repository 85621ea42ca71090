"""Takes readings of subscriptions, and adds what they show to the facts."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from vault_council._core.facts import ExecutorFacts, Facts
from vault_council._core.usage_windows import UsageFacts
from vault_council._executors.seat_model import seat_model
from vault_council._notes.kinds import Executor
from vault_council._tasks.rules.schedule import load_of
from vault_council._usage import accounts, chair_warning
from vault_council._usage.record import UsageReading, seen_in_calls, stored_readings
from vault_council._usage.rules.calls_under_way import calls_to_collect
from vault_council._usage.rules.windows import as_of, fullest, steadied
from vault_kit import clock

_ACCOUNTS_KEPT_SECONDS = 5  # finding an account reads several files, too many for every round


def busy_name(account: str) -> str:
    """Returns the name under which the daemon tracks a reading that is under way."""
    return f"usage {account}"


class UsageReadings:
    """Knows the last reading of each account, and counts the calls that have ended since."""

    def __init__(self) -> None:
        self._latest: dict[str, UsageReading] = {}  # these may be newer than the stored ones
        self._running: Counter[str] = Counter()  # calls by account, as are the next three
        self._to_collect: Counter[str] = Counter()
        self._ended: Counter[str] = Counter()
        self._ended_when_read: dict[str, int] = {}
        self._accounts: dict[Executor, tuple[str, str]] = {}  # or else why it has none
        self._accounts_at = 0.0

    def added_to(self, facts: Facts, busy: Collection[str], now: float) -> Facts:
        """Returns the facts with each executor's usage."""
        if not 0 <= now - self._accounts_at < _ACCOUNTS_KEPT_SECONDS:
            self._accounts, self._accounts_at = {}, now
        changed: dict[str, ExecutorFacts] = {}
        by_account = defaultdict(list)
        for name, each in facts.executors.items():
            account, why_none = self._account_of(each.settings)
            if account:
                by_account[account].append(each)
            elif why_none:
                changed[name] = replace(each, usage=UsageFacts(unknown=why_none))
        if by_account:
            self._count_ended_calls(facts, by_account)
        for account, executors in by_account.items():
            usage = self._usage_of(account, executors, busy_name(account) in busy, now)
            by_model = any(window.model for window in usage.windows)
            for each in executors:
                own = replace(usage, seat_model=seat_model(each)) if by_model else usage
                changed[each.name] = replace(each, usage=own)
        return replace(facts, executors={**facts.executors, **changed}) if changed else facts

    def read(self, account: str, settings: Executor, *, is_needed: bool) -> None:
        """Asks the executor's CLI, which takes a while. A failure is recorded, and not raised.

        A poll that no work needs stores nothing unless it has news, and refreshes no token unless
        a call has just used the account.
        """
        from vault_council._usage import ask_cli

        last, now, ended = self._last(account), clock.now(), self._ended[account]
        was_called = ended > self._ended_when_read.get(account, 0)
        try:
            if not (is_needed or was_called) and ask_cli.would_refresh(settings):
                self._latest[account] = last.replace(polled_at=now)
                self._ended_when_read[account] = ended
                return
            windows = steadied(ask_cli.ask(settings), last.windows, now)
            reading = UsageReading(windows=windows, unknown="")
        except ask_cli.UsageUnknown as why:
            reading = last.replace(unknown=str(why), failures=last.failures + 1)
        except Exception:  # unrecorded, it would be tried again at once, and hold work up for good
            logging.exception("Reading the usage of %s failed", settings.adapter)
            reading = last.replace(unknown="reading it failed", failures=last.failures + 1)
        # A slow failure must not be out of date as soon as it is known.
        at = clock.now() if reading.unknown else now
        self._latest[account] = reading = reading.replace(asked_at=at, polled_at=at)
        self._ended_when_read[account] = ended
        if is_needed or (reading.windows, reading.unknown) != (last.windows, last.unknown):
            with suppress(OSError):  # this process knows it all the same
                stored_readings().put(account, reading)
                chair_warning.write(account, settings, reading)

    def _count_ended_calls(
        self, facts: Facts, by_account: Mapping[str, list[ExecutorFacts]]
    ) -> None:
        """Compares the calls with the last round's. One counted twice only brings a reading on."""
        running, to_collect = (
            Counter({key: sum(calls[e.name] for e in each) for key, each in by_account.items()})
            for calls in (load_of(facts), calls_to_collect(facts))
        )
        self._ended += (self._running - running) + (to_collect - self._to_collect)
        self._running, self._to_collect = running, to_collect

    def _account_of(self, settings: Executor) -> tuple[str, str]:
        if settings not in self._accounts:
            account = accounts.subscription_of(settings)
            self._accounts[settings] = account, "" if account else accounts.why_unreadable(settings)
        return self._accounts[settings]

    def _last(self, account: str) -> UsageReading:
        """Returns our own last reading, or a later one that another process has stored."""
        own, stored = self._latest.get(account), stored_readings().get(account)
        if own and not (stored and own.polled_at < stored.polled_at <= clock.now()):
            return own
        return stored or UsageReading()

    def _usage_of(
        self, account: str, executors: list[ExecutorFacts], busy: bool, now: float
    ) -> UsageFacts:
        reading = self._last(account)
        windows = as_of(reading.windows, now)
        has_reset = windows != reading.windows
        if reading.unknown and (seen := seen_in_calls().get(account)):
            windows = fullest(as_of((*seen.windows, *windows), now))
        # After another process's reading, it is not known how many calls have ended.
        ended = self._ended[account] - self._ended_when_read.get(account, -1)
        return UsageFacts(
            account=account,
            windows=windows,
            unknown=reading.unknown,
            asked_at=reading.asked_at,
            polled_at=reading.polled_at,
            failures=reading.failures,
            has_reset=has_reset,
            calls_ended=ended,
            busy=busy,
            executors=tuple(each.name for each in executors),
            largest_reserve=max(each.settings.reserve or 0 for each in executors),
        )
