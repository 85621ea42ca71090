"""Reads when a quota resets from a sentence such as "Try again at 5:35 PM"."""

import re
from calendar import month_abbr
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_LEAD = r"\b(?:try\sagain|retry(?:ing)?|resets?|ends)\s+"
_SPAN = r"(\d{1,9}(?:\.\d+)?)\s*(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in\w*)?|s(?:ec\w*)?)(?![a-z])"
_AFTER = re.compile(rf"{_LEAD}(?:in|after)\s+(?P<spans>(?:{_SPAN}(?:,|\s|and)*)+)", re.IGNORECASE)
_AT = re.compile(
    rf"""{_LEAD}(?:(?:at|on)\s+)?(?=\d|[a-z]{{3,9}}\s\d)
    (?:(?P<name>[a-z]{{3}})[a-z]*\s(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?:,?\s(?P<year>\d{{4}}))?
      |(?P<us_month>\d\d?)/(?P<us_day>\d\d?)/(?P<us_year>\d{{4}}))?
    (?:,?\s*(?:at\s)?(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s*(?P<half>[ap])m)?
    (?:\s\((?P<zone>[\w/+-]+)\))?""",
    re.IGNORECASE | re.VERBOSE,
)
_ISO = re.compile(
    rf"{_LEAD}(?:at\s|on\s)?(\d{{4}}-\d\d-\d\d[T ][\d:]+(?:Z|[+-][\d:]+)?)", re.IGNORECASE
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MONTHS = [name.lower() for name in month_abbr]
_JUST_PAST = timedelta(minutes=10)  # a time this recently past is stale, and does not mean tomorrow


def reset_time(text: str, now: float) -> float | None:
    """Returns the reset time that the text states, or None if it states none in the future.

    A time with no zone is local, as the CLIs print it.
    """
    if after := _AFTER.search(text):
        spans = re.findall(_SPAN, after["spans"].lower())
        return now + sum(float(count) * _unit(name) for count, name in spans)
    if stamp := _ISO.search(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(stamp[1]).timestamp()
            return moment if moment > now else None
    found = _AT.search(text)
    if not found or not (found["day"] or found["us_day"] or found["hour"]):
        return None
    try:
        moment = _moment(found, now).timestamp()
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        return None
    return moment if moment > now else None


def _unit(name: str) -> float:
    return 0.001 if name == "ms" else _SECONDS[name[0]]


def _moment(found: re.Match[str], now: float) -> datetime:
    """Converts a match of `_AT` to a time, taking any missing day or year from `now`."""
    today = datetime.fromtimestamp(now, ZoneInfo(found["zone"]) if found["zone"] else None)
    hour = int(found["hour"] or 0) % 12
    if found["half"] in ("p", "P"):
        hour += 12
    # Seconds are not printed, so the limit may last until the end of that minute.
    moment = today.replace(hour=hour, minute=int(found["minute"] or 0), second=59, microsecond=0)
    if found["us_day"]:
        return moment.replace(int(found["us_year"]), int(found["us_month"]), int(found["us_day"]))
    if not found["day"]:
        return moment + timedelta(days=1) if moment < today - _JUST_PAST else moment
    month = _MONTHS.index(found["name"].lower())
    implied_year = today.year + 1 if month < today.month else today.year
    return moment.replace(int(found["year"] or implied_year), month, int(found["day"]))
