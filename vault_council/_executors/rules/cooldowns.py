"""Decides how long an executor is not used after an outage. The wait grows with each repeat."""

from dataclasses import dataclass

from vault_council._core.call_outcome import Outage

_HOUR = 3600
_JUST_PASSED_SECONDS = 120  # a reset time this recently past is due to rounding or clock skew
_NOTICE_AFTER = 3  # outages in a row
# An error that one task alone meets may come from that task. The executor's wait stops growing
# here, so that other tasks are not held up, and the task's own wait grows instead.
REPEATS_FOR_ONE_TASK = 2
_FORGOTTEN_AFTER_SECONDS = 24 * _HOUR


@dataclass(frozen=True)
class _Schedule:
    """The growing waits for one kind of outage."""

    waits: tuple[int, ...]  # in seconds; the last one is repeated
    short: int = 0  # how many of the first waits a task sits out before it changes executor
    needs_the_person: bool = True  # whether to tell the user if the outage lasts


_NETWORK = _Schedule((5, 10, 20, 30, 60, 120, 300, 600, 900), short=5)
_UNEXPLAINED = _Schedule((5, 10, 60, 300, 900, _HOUR), short=2)
_SIGNED_OUT = _Schedule((60, 120, 300, 900, _HOUR))
# These waits apply only when the stated reset time proves too early.
_QUOTA = _Schedule((0, 10, 20, 40, 80, 160, 320, 640, 1280, _HOUR), needs_the_person=False)


@dataclass(frozen=True)
class Cooldown:
    """The wait that follows one outage."""

    until: float
    repeats: int  # outages in a row before this one
    is_short: bool
    needs_the_person: bool


def earliest_retry(outage: Outage, ended_at: float) -> float:
    """Returns when to try again after the first outage of this kind."""
    if outage.kind in ("outage", "signed-out"):
        return ended_at + _schedule_for(outage).waits[0]
    if outage.resets_at is None or outage.resets_at < ended_at - _JUST_PASSED_SECONDS:
        return ended_at + _HOUR
    return outage.resets_at if outage.resets_at > ended_at else ended_at + 30


def cooldown_after(outage: Outage, earliest: float, repeats: int, now: float) -> Cooldown:
    """Returns the cooldown for an outage that follows `repeats` others in a row."""
    schedule = _schedule_for(outage)
    wait = schedule.waits[min(repeats, len(schedule.waits) - 1)]
    is_short = repeats < schedule.short
    has_lasted = not is_short and repeats + 1 >= _NOTICE_AFTER
    return Cooldown(
        max(earliest, now + wait), repeats, is_short, has_lasted and schedule.needs_the_person
    )


def task_waits_until(outage: Outage | None, tries: int) -> float:
    """Returns when a task may run again after `tries` calls in a row ended in an outage."""
    if outage is None or not outage.unexplained or tries - 1 <= REPEATS_FOR_ONE_TASK:
        return 0
    return cooldown_after(outage, 0, tries - 1, outage.began_at).until


def is_forgotten(until: float, now: float) -> bool:
    """Tells whether a cooldown ended so long ago that it says nothing about the executor."""
    return now > until + _FORGOTTEN_AFTER_SECONDS


def _schedule_for(outage: Outage) -> _Schedule:
    if outage.kind == "outage":
        return _UNEXPLAINED if outage.unexplained else _NETWORK
    return _SIGNED_OUT if outage.kind == "signed-out" else _QUOTA
