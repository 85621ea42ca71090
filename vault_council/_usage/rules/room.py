"""How much of its subscription an executor may still use, and whether idle work may use it.

Nobody knows beforehand what a call will use, so each one is counted at a fixed allowance.
"""

from collections import Counter
from math import floor, inf

from vault_council._core.facts import ExecutorFacts
from vault_council._core.usage_windows import Window
from vault_council._usage.rules.windows import DAY, last_fifth_at
from vault_council._usage.rules.wording import moment, percent

CALL_ALLOWANCE = 5  # percentage points of a window of up to a day
LONG_WINDOW_CALL_ALLOWANCE = 1
LITTLE_ROOM = 25  # percentage points


def reserve_of(executor: ExecutorFacts, *, idle: bool = False) -> int:
    """Returns its own reserve. If it has none, or the work is idle, its account's largest."""
    own = executor.settings.reserve
    if executor.usage and (idle or own is None):
        return executor.usage.largest_reserve
    return own or 0


def calls_that_fit(executor: ExecutorFacts, *, idle: bool = False, as_seat: bool = False) -> float:
    """Returns how many calls fit outside the reserve, going by the last reading."""
    reserve = reserve_of(executor, idle=idle)
    if not (reserve or idle):
        return inf
    return min((_fitting(each, reserve) for each in _counted(executor, as_seat)), default=inf)


def idle_calls_that_fit(executor: ExecutorFacts, now: float) -> float:
    """Returns how many calls fit outside the reserve, and in the quota that would expire."""
    reserve = reserve_of(executor, idle=True)
    windows = _counted(executor, False)
    return min((_fitting(w, _kept_from_idle(w, reserve, now)) for w in windows), default=inf)


def calls_on_account(executor: ExecutorFacts, load: Counter[str]) -> int:
    """Counts the calls, among `load`, that the executor's account pays for."""
    return sum(load[name] for name in executor.usage.executors) if executor.usage else 0


def is_taken_up(executor: ExecutorFacts, load: Counter[str]) -> bool:
    """True if the calls under way may use all the room that there is outside the reserve."""
    return 0 < calls_that_fit(executor) <= calls_on_account(executor, load)


def is_taken_up_for_idle(executor: ExecutorFacts, load: Counter[str], now: float) -> bool:
    """True if the calls under way may use all the room that there is for idle work."""
    return idle_calls_that_fit(executor, now) <= calls_on_account(executor, load)


def reserve_reached(
    executor: ExecutorFacts, *, idle: bool = False, as_seat: bool = False
) -> str | None:
    """Returns why not even one call fits, in words that follow the executor's name."""
    if calls_that_fit(executor, idle=idle, as_seat=as_seat) > 0:
        return None
    reserve = reserve_of(executor, idle=idle)
    full = (each for each in _counted(executor, as_seat) if _fitting(each, reserve) <= 0)
    last = max(full, key=lambda each: each.resets_at or inf)
    until = f" until {moment(last.resets_at)}" if last.resets_at else ""
    keeps = f"keeps a reserve of {reserve}%" if reserve else "has no quota to spare"
    return f"{keeps}{until}, with {percent(last.used)} of its {last.name} window used"


def idle_refusal(executor: ExecutorFacts, now: float) -> str | None:
    """Returns why the executor may not take idle work now, in words that follow its name."""
    usage = executor.usage
    if not (usage and usage.account):
        return "has no usage windows that can be read, which idle work needs"
    if usage.unknown:
        return "has unknown usage, on which idle work never runs"
    if why := reserve_reached(executor, idle=True):
        return why
    windows, reserve = _counted(executor, False), reserve_of(executor, idle=True)
    begins = min(filter(None, map(last_fifth_at, windows)), default=None)
    if begins is None:
        return "has no window under way, so it has no quota that is about to expire"
    last = max(windows, key=lambda each: _has_spare_from(each, reserve))
    if (spare_from := _has_spare_from(last, reserve)) > max(begins, now):
        used = f"with {percent(last.used)} of its {last.name} window used"
        return f"takes no idle work before {moment(spare_from)}, since {used} none is to spare"
    return None if begins <= now else f"takes idle work from {moment(begins)}"


def free_share(executor: ExecutorFacts, load: Counter[str]) -> float:
    """Returns the percentage points that are free in its fullest window, for ranking.

    An executor whose usage is unknown counts as having just enough.
    """
    left = 100 - reserve_of(executor)
    calls = calls_on_account(executor, load)
    free = (left - each.used - calls * _allowance(each) for each in _counted(executor, False))
    return min(free, default=LITTLE_ROOM)


def is_used_up(executor: ExecutorFacts) -> bool:
    """True if a window is full. Calls may work all the same, on credits that were bought."""
    return any(each.used >= 100 for each in _counted(executor, False))


def _counted(executor: ExecutorFacts, as_seat: bool) -> list[Window]:
    """Returns the windows that a call counts against, which depends on its model."""
    if not (usage := executor.usage):
        return []
    model = (usage.seat_model if as_seat else executor.settings.model).lower()
    return [each for each in usage.windows if each.model in model]


def _kept_from_idle(window: Window, reserve: int, now: float) -> float:
    """Returns the percentage points of the window that idle work must leave.

    Work in the last hour of five is charged to the week too. So until its own last fifth, a long
    window also keeps an even share for the time that is still to come.
    """
    if window.seconds <= DAY or not window.resets_at or (last_fifth_at(window) or 0) <= now:
        return reserve
    return reserve + (100 - reserve) * (window.resets_at - now) / window.seconds


def _has_spare_from(window: Window, reserve: int) -> float:
    """Returns when `_kept_from_idle` first leaves room for a call, if the reserve does."""
    if window.seconds <= DAY or not window.resets_at:
        return 0
    left = 1 - (window.used + _allowance(window)) / (100 - reserve)
    return min(window.resets_at - left * window.seconds, last_fifth_at(window) or inf)


def _fitting(window: Window, kept: float) -> int:
    return max(0, floor((100 - kept - window.used) / _allowance(window)))


def _allowance(window: Window) -> int:
    return CALL_ALLOWANCE if window.seconds <= DAY else LONG_WINDOW_CALL_ALLOWANCE
