"""Schedules as people write them, and the due times that each stands for."""

from datetime import datetime
from itertools import count, islice, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vault_council._repeats.rules.schedules import first_after, last_until
from vault_council._repeats.rules.wording import UnreadableSchedule, read_schedule

MONDAY = datetime(2027, 1, 4)

# Each kind of rule in the documentation and the tests of the Obsidian Tasks plugin.
TASKS_PLUGIN = {
    "every day": "01-05, 01-06",
    "every 3 days": "01-07, 01-10",
    "every 10 days when done": "01-14",
    "every weekday": "01-05, 01-06, 01-07, 01-08, 01-11",
    "every week": "01-11, 01-18",
    "every week on Sunday": "01-10, 01-17",
    "every Sunday when done": "01-10",
    "every Mon": "01-11",
    "every wednesday": "01-06, 01-13",
    "every week on Tuesday, Friday": "01-05, 01-08, 01-12",
    "every Tuesday and Friday": "01-05, 01-08, 01-12",
    "every week on Monday, Wednesday, Friday when done": "01-06, 01-08, 01-11",
    "every 2 weeks": "01-18, 02-01",
    "every 3 weeks on Friday": "01-08, 01-29",
    "every month": "02-04, 03-04",
    "every 2 months": "03-04, 05-04",
    "every 13 months": "2028-02-04",
    "every month on the 1st": "02-01, 03-01",
    "every month on the 31st": "01-31, 03-31, 05-31",
    "every month on the last": "01-31, 02-28, 03-31, 04-30",
    "every month on the last Friday": "01-29, 02-26",
    "every month on the 2nd last Friday": "01-22, 02-19",
    "every month on the 2nd Wednesday when done": "01-13",
    "every 6 months on the 2nd Wednesday": "01-13, 07-14",
    "every 3 months on the 3rd Thursday": "01-21, 04-15",
    "every January on the 15th": "01-15, 2028-01-15",
    "every February on the last": "02-28, 2028-02-29",
    "every February on the 29th": "2028-02-29, 2032-02-29",
    "every year on February the 29th": "2028-02-29",
    "every April and December on the 1st and 24th": "04-01, 04-24, 12-01, 12-24",
    "every year": "2028-01-04",
    "every 2 years": "2029-01-04",
}
OTHERS = {
    "every Monday at 9": "01-04 09:00, 01-11 09:00",
    "🔁 Every  MONDAY at 9:30 PM.": "01-04 21:30",
    "every day at 12am": "01-05",
    "every day at 17, 9 and noon": "01-04 09:00, 01-04 12:00, 01-04 17:00, 01-05 09:00",
    "every week at 7.15 a.m. on Thurs": "01-07 07:15",
    "every other Friday": "01-08, 01-22",
    "every two weeks": "01-18",
    "every weekend at 3": "01-09 03:00, 01-10 03:00, 01-16 03:00",
    "every first Monday of the month at 8": "01-04 08:00, 02-01 08:00",
    "every month on the 1st and 3rd Friday": "01-15, 02-05, 02-19",
    "every month on the last day": "01-31",
    "every 6 hours": "01-04 06:00, 01-04 12:00",
    "every 90 minutes": "01-04 01:30, 01-04 03:00",
    "every hour on Saturday": "01-09, 01-09 01:00",
    "Daily at 2": "01-04 02:00",
    "weekly": "01-11",
    "0 9 * * 1": "01-04 09:00, 01-11 09:00",
    "`30 2 * * mon-fri`": "01-04 02:30, 01-05 02:30",
    "*/20 * * * *": "01-04 00:20, 01-04 00:40",
    "0 0 13 * 5": "01-08, 01-13, 01-15",  # in cron, either kind of day is enough
    "@weekly": "01-10",
}


def times(text, number, anchor=MONDAY):
    return list(islice(read_schedule(text).times(anchor, anchor), number))


@pytest.mark.parametrize(("text", "expected"), (TASKS_PLUGIN | OTHERS).items())
def test_a_schedule_has_these_due_times(text, expected):
    dates = [each if each[2] != "-" else f"2027-{each}" for each in expected.split(", ")]
    assert times(text, len(dates)) == list(map(datetime.fromisoformat, dates))


def test_a_short_month_moves_the_day_earlier_as_the_tasks_plugin_documents():
    found = times("every month", 5, datetime(2021, 10, 31))
    assert [f"{each:%m-%d}" for each in found] == ["11-30", "12-30", "01-30", "02-28", "03-28"]


def test_until_names_the_last_day():
    assert [each.day for each in times("every day at 9 until 2027-01-05", 9)] == [4, 5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Mondays", 'does not begin with "every"'),
        ("every", "how often"),
        ("every 3", "how often"),
        ("every the", "missing after"),
        ("every d", '"d" is not understood'),
        ("every month on the", 'missing after "the"'),
        ("every Mondya", '"mondya" is not understood'),
        ("every Monday 9", 'A time needs "at"'),
        ("every Monday at 9 UTC", '"utc" is not understood'),
        ("every Monday except holidays", '"except" is not understood'),
        ("every day at 25", "not a time of day"),
        ("every day at 13pm", "not a time of day"),
        ("every 0 days", "interval"),
        ("every 2 weekdays", "every 2 weeks on weekdays"),
        ("every hour at 5", "cron line"),
        ("every week on the 3rd", "every month"),
        ("every year on the 3rd", "which month"),
        ("every February on the 30th", "no such day"),
        ("every April 1st and May 2nd", "months first"),
        ("every day for 3 times", "until"),
        ("every day until Friday", "until 2027-06-30"),
        ("every day\nevery week", "one schedule"),
        ("0 9 * *", "has 4"),
        ("0 0 9 * * 1", "has 6"),
        ("0 25 * * *", "bad hour"),
        ("0 0 30 2 *", "bad day-of-month"),
    ],
)
def test_what_is_no_schedule_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnreadableSchedule, match=cause):
        read_schedule(text)


def test_only_the_latest_of_the_missed_times_is_caught_up():
    now = datetime(2029, 1, 3, 10, 7)
    assert last_until(read_schedule("every 5 minutes"), MONDAY, now) == datetime(2029, 1, 3, 10, 5)
    assert last_until(read_schedule("0 9 * * 1"), MONDAY, now) == datetime(2029, 1, 1, 9)


@pytest.mark.parametrize("text", [*TASKS_PLUGIN, *OTHERS])
@pytest.mark.parametrize("now", [datetime(2027, 1, 11, 9), datetime(2027, 4, 1, 8, 59, 59)])
def test_the_time_that_is_caught_up_is_the_last_in_a_list_of_all(text, now):
    schedule, due = read_schedule(text), datetime(2026, 10, 30, 7, 30)
    missed = [due, *takewhile(lambda each: each <= now, schedule.times(due, due))]
    assert last_until(schedule, due, now) == missed[-1]


@pytest.mark.parametrize(
    ("text", "latest"),
    [
        ("every minute in March", "2026-03-31 23:59"),
        ("* * * 3 *", "2026-03-31 23:59"),
        ("every minute until 2020-01-01", "2020-01-01 23:59"),
    ],
)
def test_catching_up_over_decades_lists_few_times(monkeypatch, text, latest):
    schedule, listed = read_schedule(text), count()
    real = type(schedule).times

    def counted(self, anchor, after):
        for each in real(self, anchor, after):
            assert next(listed) < 200
            yield each

    monkeypatch.setattr(type(schedule), "times", counted)
    assert last_until(schedule, datetime(1990, 1, 1), MONDAY) == datetime.fromisoformat(latest)


WORDS = "2 1st 2nd last day days week month year hour on the at 9 pm and Friday May of weekday"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_words_are_refused_or_give_a_later_time(words):
    try:
        schedule = read_schedule(" ".join(["every", *words]))
    except UnreadableSchedule:
        return
    assert first_after(schedule, MONDAY, MONDAY) > MONDAY
