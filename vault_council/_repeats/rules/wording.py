"""Reads the text of `repeat`: the words of the Tasks plugin, or a cron line.

Unlike that plugin, it refuses a word that it does not know, and never reads only the beginning.
"""

import re
from calendar import monthrange
from dataclasses import replace
from datetime import date, datetime, time
from functools import lru_cache
from typing import cast, get_args

from cronsim import CronSim, CronSimError

from vault_council._errors import CouncilError
from vault_council._repeats.rules.schedules import CronLine, Recurrence, Schedule, Unit

_EXAMPLES = 'Write it as "every Monday at 9", "every 2 weeks" or "0 9 * * 1"'
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_DAY_GROUPS = {"weekday": range(5), "weekend": range(5, 7)}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES = ("first", "second", "third", "fourth", "fifth")
_ADVERBS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
}
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FILLERS = ("on", "the", "and", "of", "in")
_TIME = r"(?:\d\d?(?:[:.]\d\d)?(?: ?[ap]\.?m\b\.?| o'clock)?|noon|midnight)"
_TIMES = re.compile(rf" at ({_TIME}(?:(?:, ?|,? and )(?:at )?{_TIME})*)(?= |$)")
_LEAP_YEAR = 2028
_LONGEST_INTERVAL = 1000


class UnreadableSchedule(CouncilError):
    """The text is no schedule. The message is a clause that says why."""


@lru_cache(maxsize=1024)
def read_schedule(typed: str) -> Schedule:
    """Returns the schedule that the text stands for, or raises UnreadableSchedule."""
    if "\n" in typed.strip():
        raise UnreadableSchedule("a note has one schedule. Make a note for each")
    text = " ".join(typed.casefold().replace("🔁", " ").split()).strip('`"“”').removesuffix(".")
    if re.match(r"[\d*@]", text):
        return _cron_line(_CRON_NAMES.get(text, text))
    first, _, rest = text.partition(" ")
    if first in _ADVERBS:
        rest = f"{_ADVERBS[first]} {rest}".strip()
    elif first not in ("every", "each"):
        raise UnreadableSchedule(f'it does not begin with "every". {_EXAMPLES}')
    return _checked(_recurrence(rest))


def _cron_line(line: str) -> CronLine:
    if (fields := len(line.split())) != 5:
        raise UnreadableSchedule(f"a cron line has 5 fields, and this has {fields}. {_EXAMPLES}")
    try:
        CronSim(line, datetime(_LEAP_YEAR, 1, 1))
    except CronSimError as error:
        raise UnreadableSchedule(f"this cron line has a {str(error).lower()}") from None
    return CronLine(line)


def _recurrence(text: str) -> Recurrence:
    """Reads what follows "every"."""
    if re.search(r" for \w+ times?\b", text):
        raise UnreadableSchedule('runs are not counted. End it with "until 2027-06-30"')
    text, when_done = re.subn(r",? when done\b", "", text)
    text, until = _without_until(text)
    times = [_time(each) for found in _TIMES.findall(text) for each in re.findall(_TIME, found)]
    words = re.findall(r"[^\s,]+", _TIMES.sub("", text))
    interval = _take_interval(words)
    if not words:
        raise UnreadableSchedule(f"it does not say how often. {_EXAMPLES}")
    unit = words[0].removesuffix("s")
    if unit in get_args(Unit):
        found = _with_days(Recurrence(cast(Unit, unit), interval), words[1:])
    elif interval > 1 and unit == "weekday":
        raise UnreadableSchedule('weekdays are not counted. Write "every 2 weeks on weekdays"')
    else:
        found = _with_days(Recurrence("week", interval), words)
        has_place = found.days or any(place for _, place in found.weekdays)
        found = replace(found, unit="year" if found.months else "month" if has_place else "week")
        if not (found.weekdays or found.days or found.months):
            raise UnreadableSchedule(f"it does not say how often. {_EXAMPLES}")
    clock = tuple(dict.fromkeys(times))
    return replace(found, times_of_day=clock, until=until, when_done=bool(when_done))


def _without_until(text: str) -> tuple[str, date | None]:
    if not (found := re.search(r",? until (\S+)", text)):
        return text, None
    try:
        return text.replace(found[0], "", 1), date.fromisoformat(found[1])
    except ValueError:
        raise UnreadableSchedule('write its last day as "until 2027-06-30"') from None


def _take_interval(words: list[str]) -> int:
    """Removes the number at the start, if there is one, and returns it or 1."""
    first = words[0] if words else ""
    if first in _NUMBERS:
        interval = _NUMBERS.index(first) + 1
    elif first == "other":
        interval = 2
    elif first.isdecimal():
        interval = int(first[:9])
    else:
        return 1
    if not 1 <= interval <= _LONGEST_INTERVAL:
        raise UnreadableSchedule(f"its interval must be from 1 to {_LONGEST_INTERVAL}")
    del words[0]
    return interval


def _time(text: str) -> time:
    if text in ("noon", "midnight"):
        return time(12 if text == "noon" else 0)
    hour, minute, *_ = (*map(int, re.findall(r"\d+", text)), 0)
    half = re.search(r"[ap](?=\.?m)", text)
    if minute > 59 or (not 1 <= hour <= 12 if half else hour > 23):
        raise UnreadableSchedule(f"{text} is not a time of day")
    return time(hour % 12 + 12 * (half[0] == "p") if half else hour, minute)


def _with_days(found: Recurrence, words: list[str]) -> Recurrence:
    """Adds the days and months in words such as "on the 1st and 3rd Friday"."""
    weekdays, days, months = list[tuple[int, int | None]](), list[int](), list[int]()
    places: list[int] = []  # those whose meaning depends on the next word
    for before, word in zip(["", *words], words, strict=False):
        if word in _FILLERS:
            continue
        if word == "last" and _place(before):
            places[-1] *= -1
        elif place := -1 if word == "last" else _place(word):
            places.append(place)
        elif (weekday := _named(word, _WEEKDAYS)) is not None:
            weekdays += [(weekday, each) for each in places] or [(weekday, None)]
            places = []
        elif word.removesuffix("s") in _DAY_GROUPS and not places:
            weekdays += [(each, None) for each in _DAY_GROUPS[word.removesuffix("s")]]
        elif (month := _named(word, _MONTHS)) is not None:
            if months and (places or days) and before not in ("of", "in"):
                raise UnreadableSchedule('name the months first, as in "April and May on the 1st"')
            months.append(month + 1)
            days, places = days + places, []
        elif word == "day" and places:
            days, places = days + places, []
        elif not (word == "month" and before in ("the", "of")):
            raise UnreadableSchedule(f'"{word[:40]}" is not understood there. {_EXAMPLES}')
    if words and words[-1] in _FILLERS:
        raise UnreadableSchedule(f'something is missing after "{words[-1]}"')
    return replace(found, weekdays=tuple(weekdays), days=(*days, *places), months=tuple(months))


def _place(word: str) -> int:
    """Returns the number in a word such as "2nd" or "second", or 0."""
    if word in _PLACES:
        return _PLACES.index(word) + 1
    found = re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)?", word)
    return int(found[1]) if found else 0


def _named(word: str, names: tuple[str, ...]) -> int | None:
    """Returns the index of the name that the word is, begins, or is the plural of."""
    stem = word.rstrip(".").removesuffix("s")
    matches = [n for n, name in enumerate(names) if len(stem) > 1 and name.startswith(stem)]
    return matches[0] if len(matches) == 1 else None


def _checked(found: Recurrence) -> Recurrence:
    """Returns the recurrence, unless its parts contradict each other."""
    places = [abs(place) for _, place in found.weekdays if place]
    longest = max(monthrange(_LEAP_YEAR, month)[1] for month in found.months or (1,))
    if found.unit in ("minute", "hour") and found.times_of_day:
        raise UnreadableSchedule(f'"at" does not go with {found.unit}s. Use a cron line')
    if (places or found.days) and found.unit not in ("month", "year"):
        raise UnreadableSchedule('a day of the month needs "every month". A time needs "at"')
    if found.days and found.weekdays:
        raise UnreadableSchedule('it names both a weekday and a date. A time needs "at"')
    if (places or found.days) and found.unit == "year" and not found.months:
        raise UnreadableSchedule("it does not say in which month")
    if max(places, default=0) > len(_PLACES) or max(map(abs, found.days), default=0) > longest:
        raise UnreadableSchedule("there is no such day")
    return found
