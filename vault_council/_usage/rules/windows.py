"""Makes windows of a vendor's figures, and follows them through time."""

from collections.abc import Sequence
from dataclasses import replace

from vault_council._core.usage_windows import Window

HOUR = 3600
DAY = 24 * HOUR
_SAME_RESET_SECONDS = 60  # a vendor may work out the time anew for each answer


def name_of(seconds: float) -> str:
    """Returns what a window of this length is called."""
    days = round(seconds / DAY)
    if seconds < HOUR:
        return f"{round(seconds / 60)}-minute"
    if seconds < DAY:
        return f"{round(seconds / HOUR)}-hour"
    if 28 <= days <= 31:
        return "monthly"
    return {1: "daily", 7: "weekly"}.get(days, f"{days}-day")


def as_of(windows: Sequence[Window], now: float) -> tuple[Window, ...]:
    """Returns the windows, with each one that has reset by now as unused."""
    return tuple(
        replace(each, used=0, resets_at=None) if each.resets_at and each.resets_at <= now else each
        for each in windows
    )


def steadied(new: Sequence[Window], old: Sequence[Window], now: float) -> tuple[Window, ...]:
    """Returns a new reading without the changes in reset times that mean nothing.

    An unused window is said to reset one full length from whenever one asks.
    """
    known = {each.name: each.resets_at for each in as_of(old, now)}

    def resets_at(window: Window) -> float | None:
        moment, before = window.resets_at, known.get(window.name)
        if moment is None or (before and abs(moment - before) <= _SAME_RESET_SECONDS):
            return moment and before
        has_begun = window.used or moment < now + window.seconds - _SAME_RESET_SECONDS
        return moment if has_begun else None

    return tuple(replace(each, resets_at=resets_at(each)) for each in as_of(new, now))


def fullest(windows: Sequence[Window]) -> tuple[Window, ...]:
    """Returns the most used of each name. Within one window, that is the latest."""
    names = dict.fromkeys(each.name for each in windows)
    return tuple(max((w for w in windows if w.name == n), key=lambda w: w.used) for n in names)


def last_fifth_at(window: Window) -> float | None:
    """Returns when the last fifth of the window begins, if its end is known."""
    return window.resets_at and window.resets_at - window.seconds / 5
