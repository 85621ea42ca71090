"""When the daily digest is due, and what it says."""

import time as system_time
from datetime import datetime, time
from itertools import pairwise

import pytest

from vault_council._calls.rules.usage import Spend
from vault_council._errors import CouncilError
from vault_council._reporting.rules.digest_schedule import (
    DigestLog,
    DigestSchedule,
    Period,
    advance,
    read_time,
)
from vault_council._reporting.rules.digest_text import DigestList, digest_text


@pytest.fixture
def zone(monkeypatch):
    if not hasattr(system_time, "tzset"):
        pytest.skip("the time zone cannot be set")

    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        system_time.tzset()

    yield set_zone
    monkeypatch.undo()
    system_time.tzset()


def at(text):
    return datetime.fromisoformat(f"2027-{text}").timestamp()


def awake(start, end):
    """Returns the moments of a daemon's rounds, one every ten minutes."""
    return list(range(int(at(start)), int(at(end)), 600))


class Machine:
    def __init__(self, when, chosen):
        self.schedule = DigestSchedule(at=read_time(when), chosen=at(chosen))
        self.stored, self.periods = DigestLog().model_dump_json(), []

    def run(self, moments):
        """Returns when digests were sent. Each round starts from the record, as after a restart."""
        sent = []
        for now in moments:
            log, period = advance(self.schedule, DigestLog.model_validate_json(self.stored), now)
            self.stored = log.model_dump_json()
            if period:
                self.periods.append(period)
                sent.append(f"{datetime.fromtimestamp(now):%m-%d %H:%M}")
        return sent


@pytest.mark.parametrize(("when", "first"), [("8", "01-05 08:00"), ("20:00", "01-04 20:00")])
def test_the_first_is_at_the_next_such_time_and_covers_a_day(when, first):
    machine = Machine(when, chosen="01-04 15:00")
    assert machine.run(awake("01-04 15:00", "01-05 12:00")) == [first]
    assert machine.periods == [Period(at(first) - 86400, at(first))]


def test_a_long_sleep_gives_one_late_digest_which_is_that_days():
    machine = Machine("8", chosen="01-04 07:00")
    rounds = awake("01-04 07:00", "01-04 09:00") + awake("01-08 06:00", "01-10 09:00")
    assert machine.run(rounds) == ["01-04 08:00", "01-08 06:00", "01-09 08:00", "01-10 08:00"]
    assert all(first.end == second.start for first, second in pairwise(machine.periods))


def test_a_laptop_that_is_always_asleep_at_that_time_sends_one_each_day():
    rounds = [now for day in "4567" for now in awake(f"01-0{day} 09:00", f"01-0{day} 18:00")]
    sent = Machine("23:00", chosen="01-04 09:00").run(rounds)
    assert sent == ["01-05 09:00", "01-06 09:00", "01-07 09:00"]


@pytest.mark.parametrize(
    ("start", "end", "sent"),
    [
        ("03-27 00:00", "03-29 12:00", ["03-27 02:30", "03-28 03:00", "03-29 02:30"]),
        ("10-30 00:00", "11-01 12:00", ["10-30 02:30", "10-31 02:30", "11-01 02:30"]),
    ],
    ids=["the time does not exist", "the time comes twice"],
)
def test_summer_time(zone, start, end, sent):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    assert Machine("2:30", chosen=start).run(awake(start, end)) == sent


def test_a_flight_west_brings_no_second_digest(zone):
    zone("JST-9")
    machine = Machine("8", chosen="01-04 07:00")
    assert machine.run(awake("01-04 07:00", "01-05 09:00")) == ["01-04 08:00", "01-05 08:00"]
    zone("PST8")  # where it is still the 4th
    assert machine.run(awake("01-04 16:00", "01-06 09:00")) == ["01-06 08:00"]


def test_a_clock_that_is_set_back_or_was_years_ahead_neither_repeats_nor_silences_it():
    machine = Machine("8", chosen="01-04 07:00")
    assert machine.run(awake("01-04 07:00", "01-04 09:00") * 2) == ["01-04 08:00"]
    assert len(machine.run([at("01-04 09:00") + 1e8])) == 1
    assert machine.run(awake("01-04 09:00", "01-05 09:00")) == ["01-05 08:00"]
    assert machine.periods[-1] == Period(at("01-04 08:00"), at("01-05 08:00"))


def test_another_time_on_the_same_day_and_a_month_off():
    machine = Machine("8", chosen="01-04 07:00")
    machine.run(awake("01-04 07:00", "01-04 09:00"))
    machine.schedule = DigestSchedule(at=time(18), chosen=at("01-04 09:00"))
    assert machine.run(awake("01-04 09:00", "01-05 19:00")) == ["01-05 18:00"]
    assert machine.periods[-1].start == at("01-04 08:00")
    machine.schedule = DigestSchedule(at=time(18), chosen=at("02-05 09:00"))
    assert machine.run(awake("02-05 09:00", "02-05 19:00")) == ["02-05 18:00"]
    assert machine.periods[-1].start == at("02-04 18:00")


def test_times_are_read_as_people_type_them():
    typed = ["7", "07:30", "7.30", "0730", "6pm", "6:15 P.M.", "12am", "12pm"]
    read = ["07:00", "07:30", "07:30", "07:30", "18:00", "18:15", "00:00", "12:00"]
    assert [f"{read_time(each):%H:%M}" for each in typed] == read


@pytest.mark.parametrize("typed", ["", "24", "8:60", "13pm", "0am", "morning", "8:00 UTC"])
def test_anything_else_is_refused(typed):
    with pytest.raises(CouncilError, match="is not a time of day"):
        read_time(typed)


def text_of(*usage, merged=(0, []), drafts=(0, []), quota=None):
    calls = [Spend("attempt", "app", "claude", "done", 0, 1, *each) for each in usage]
    period = Period(at("01-04 08:00"), at("01-05 08:00"))
    return digest_text(
        period, DigestList(*merged), DigestList(0, []), DigestList(*drafts), calls, quota or {}
    ).splitlines()


def test_the_message():
    quota = {"claude": "weekly: 60% left", "codex": "unknown"}
    assert text_of((1200, 0.5), (300, 1), merged=(5, list("ABCD")), quota=quota) == [
        "Daily digest, since 2027-01-04 08:00",
        *("Merged: 5", "• A", "• B", "• C", "• and 2 more"),
        "Waiting for you: nothing",
        "Spent: 2 calls, 1,500 tokens, $1.50",
        "Quota left for claude: weekly: 60% left",
        "Quota left for codex: unknown",
    ]


@pytest.mark.parametrize(
    ("usage", "spent"),
    [
        ([], "nothing"),
        ([(None, None)], "1 call, tokens unknown, cost unknown"),
        ([(10, None), (None, 2)], "2 calls, at least 10 tokens, at least $2.00"),
    ],
)
def test_what_is_unknown_is_not_shown_as_zero(usage, spent):
    assert text_of(*usage)[-2:] == [f"Spent: {spent}", "Quota left: unknown"]
