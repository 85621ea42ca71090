"""Invariant 11: a vendor's usage windows, which the person and the executor both draw on.

The shares are written out here, and not imported, so that changing one in the product is noticed.
"""

from dataclasses import dataclass, field

from tests.simulation.invariants import require
from vault_council._core.usage_windows import Window

HOUR = 3600
RESERVE = 30
# The daemon cannot know of what the person has used since its last reading.
UNSEEN_SECONDS = 180


@dataclass
class UsageWindow:
    name: str
    seconds: float
    scale: float  # what one point of the short window costs in this one
    resets_at: float | None = None  # it begins with its first use
    used: float = 0
    by_person: list = field(default_factory=list)  # times and points


class Subscription:
    """It charges a call only when that has ended, as late as a vendor could."""

    def __init__(self, world, weekly_reset):
        self._world = world
        self._windows = (
            UsageWindow("5-hour", 5 * HOUR, 1),
            UsageWindow("weekly", 7 * 24 * HOUR, 0.07, resets_at=weekly_reset, used=25),
        )
        self._unpaid = {}  # the cost of each running call, by its key

    def read(self, settings):
        """Stands in for the vendor's CLI."""
        windows = [Window(w.name, w.used, w.seconds, w.resets_at) for w in self._current()]
        self._world.clock.sleep(1)
        return windows

    def person_uses(self, points):
        self._charge(points)
        for each in self._windows:
            each.by_person.append((self._world.clock.time(), points * each.scale))

    def call_starts(self, key, *, is_idle):
        now, windows = self._world.clock.time(), self._current()
        self._unpaid[key] = self._world.random.choice((2, 4, 5))
        for each in windows:
            unseen = sum(points for at, points in each.by_person if at > now - UNSEEN_SECONDS)
            taken = each.used - unseen + sum(self._unpaid.values()) * each.scale
            detail = f"{key} takes the {each.name} window to {taken:.0f}%"
            require(taken <= 100 - RESERVE, 11, detail)
        if is_idle:
            expires = any(w.resets_at and w.resets_at - now <= w.seconds / 5 for w in windows)
            require(expires, 11, f"{key} is idle work, and no window is in its last fifth")
            self._world.happened["an idle task starts"] += 1

    def call_ends(self, key):
        if key in self._unpaid:
            self._charge(self._unpaid.pop(key))

    def _charge(self, points):
        for each in self._current():
            each.resets_at = each.resets_at or self._world.clock.time() + each.seconds
            each.used = min(100, each.used + points * each.scale)

    def _current(self):
        for each in self._windows:
            if each.resets_at and each.resets_at <= self._world.clock.time():
                self._world.log(f"the {each.name} window resets", f"from {each.used:.0f}%")
                each.resets_at, each.used, each.by_person = None, 0, []
        return self._windows
