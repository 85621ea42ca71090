"""Lists the due times of a schedule.

A due time is a reading of the local clock, with no zone. "Monday at 9" is thus one due time
however the clock is changed, and comes only once even if the clock shows it twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from cronsim import CronSim
from dateutil import rrule
from dateutil.relativedelta import relativedelta

Unit = Literal["minute", "hour", "day", "week", "month", "year"]


@dataclass(frozen=True)
class CronLine:
    """A schedule in the five fields of a crontab."""

    line: str

    def times(self, anchor: datetime, after: datetime) -> Iterator[datetime]:
        """Yields the due times later than `after`. A cron line needs no anchor."""
        return CronSim(self.line, after)


@dataclass(frozen=True)
class Recurrence:
    """A schedule in words, such as "every 2 weeks on Friday at 9"."""

    unit: Unit
    interval: int = 1
    weekdays: tuple[tuple[int, int | None], ...] = ()  # Monday is 0; with its place in the month
    days: tuple[int, ...] = ()  # of the month; -1 is the last
    months: tuple[int, ...] = ()
    times_of_day: tuple[time, ...] = ()
    until: date | None = None
    when_done: bool = False  # it counts from the end of the last run

    def times(self, anchor: datetime, after: datetime) -> Iterator[datetime]:
        """Yields the due times later than `after`.

        Intervals count from `anchor`, which also gives the day or the time if the words do not.
        """
        anchor = anchor.replace(second=0, microsecond=0)
        if self.unit in ("minute", "hour"):
            times = self._within_days(anchor, after)
        else:
            clock = sorted(self.times_of_day) or [anchor.time()]
            times = (datetime.combine(day, each) for day in self._days(anchor) for each in clock)
        last_day = self.until or date.max
        later = (each for each in times if each > after)
        return takewhile(lambda each: each.date() <= last_day, later)

    def _within_days(self, anchor: datetime, after: datetime) -> Iterator[datetime]:
        step = timedelta(**{f"{self.unit}s": self.interval})
        start = anchor + step * max(0, (after - anchor) // step)
        return iter(self._rule(start))

    def _days(self, anchor: datetime) -> Iterator[datetime]:
        if self.unit not in ("month", "year") or self.weekdays or self.days or self.months:
            yield from self._rule(anchor)
            return
        # As in the Tasks plugin, a month that lacks the day has its last day in its place.
        step = relativedelta(months=self.interval * (12 if self.unit == "year" else 1))
        while True:
            yield anchor
            anchor += step

    def _rule(self, start: datetime) -> rrule.rrule:
        return rrule.rrule(
            _FREQUENCIES[self.unit],
            dtstart=start,
            interval=self.interval,
            wkst=rrule.MO,
            byweekday=[rrule.weekday(*each) for each in self.weekdays] or None,
            bymonthday=self.days or None,
            bymonth=self.months or None,
        )


Schedule = CronLine | Recurrence

_FREQUENCIES: dict[Unit, Literal[0, 1, 2, 3, 4, 5]] = {
    "year": rrule.YEARLY,
    "month": rrule.MONTHLY,
    "week": rrule.WEEKLY,
    "day": rrule.DAILY,
    "hour": rrule.HOURLY,
    "minute": rrule.MINUTELY,
}


@lru_cache(maxsize=1024)
def first_after(schedule: Schedule, anchor: datetime, after: datetime) -> datetime | None:
    """Returns the first due time later than `after`, or None if there is no other."""
    try:
        return next(schedule.times(anchor, after), None)
    except (ValueError, OverflowError):  # its steps never meet its days, or pass the year 9999
        return None


def last_until(schedule: Schedule, due: datetime, now: datetime) -> datetime:
    """Returns the latest due time that has come, given an earlier one that has.

    It halves the time in between, since there can be millions of missed times to list.
    """
    latest, end = due, now
    while (following := first_after(schedule, latest, latest)) and following <= end:
        middle = following + (end - following) / 2
        later = first_after(schedule, following, middle)
        latest, end = (later, end) if later and later <= end else (following, middle)
    return latest
