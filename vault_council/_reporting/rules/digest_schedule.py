"""Decides when the daily digest is due, and which period it covers.

It goes by local dates and not by hours since the last one. A change of clock or of time zone
therefore neither repeats a day's digest nor holds up those that follow.
"""

import re
from datetime import date, datetime, time, timedelta
from math import floor
from typing import NamedTuple

from pydantic import BaseModel

from vault_council._errors import CouncilError

DAY_SECONDS = 24 * 60 * 60
_DAYS_REMEMBERED = 30
_TIME = re.compile(r"(\d{1,2})(?:[:.]?(\d\d))? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)


class DigestSchedule(BaseModel):
    """When the person wants the digest."""

    at: time  # local
    chosen: float  # when they asked for it
    only: bool = False  # they want no other notification


class DigestLog(BaseModel):
    """What has become of one vault's recent digests."""

    passed: tuple[date, ...] = ()  # the days whose time for a digest has been dealt with
    sent: tuple[date, ...] = ()  # the days on which one was sent, perhaps late
    covered_until: float = 0


class Period(NamedTuple):
    """A span of time, which holds its start and not its end."""

    start: float
    end: float

    def holds(self, moment: float) -> bool:
        return self.start <= moment < self.end


def read_time(typed: str) -> time:
    """Reads a time of day, such as `8`, `07:30` or `6pm`."""
    if found := _TIME.fullmatch(typed.strip()):
        hour, minute, half = int(found[1]), int(found[2] or 0), (found[3] or "").lower()
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise CouncilError(f"“{typed}” is not a time of day. Give one such as 07:30 or 6pm, or `off`.")


def advance(
    schedule: DigestSchedule, log: DigestLog, now: float
) -> tuple[DigestLog, Period | None]:
    """Returns the log as it is from now on, and the period of the digest to send, if one is due.

    A digest that was missed, as while the machine slept, is sent late. It is then that day's one.
    """
    local = datetime.fromtimestamp(now)
    today = local.date()
    day = today if local.time() >= schedule.at else today - timedelta(days=1)
    was_chosen_since = datetime.combine(day, schedule.at).timestamp() < schedule.chosen <= now
    if day in log.passed or was_chosen_since:
        return log, None
    passed = (*log.passed, day)[-_DAYS_REMEMBERED:]
    if today in log.sent:
        return log.model_copy(update={"passed": passed}), None
    end = floor(now)  # notes give times in whole seconds
    is_continued = schedule.chosen - DAY_SECONDS <= log.covered_until < end
    start = log.covered_until if is_continued else end - DAY_SECONDS
    sent = (*log.sent, today)[-_DAYS_REMEMBERED:]
    return DigestLog(passed=passed, sent=sent, covered_until=end), Period(start, end)
