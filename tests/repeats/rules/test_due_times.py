"""When a repeating task makes a run, with the daemon's real decisions and a clock of our own."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.support import facts as given
from tests.support.time_zones import in_zone
from vault_council._core import actions as do
from vault_council._core.facts import NoteVersion
from vault_council._core.repeat_facts import ConditionResult, ConditionRun, RepeatFacts
from vault_council._daemon.decide import decide


def at(text):
    return datetime.fromisoformat(text if text[2] != "-" else f"2027-{text}").timestamp()


class Repeating:
    """A repeating note, on which each decided action is carried out in memory."""

    def __init__(self, repeat, since="01-01 12:00", project=None, **properties):
        self.properties = {"id": "T-001", "status": "ready", "repeat": repeat} | properties
        self.known, self.project = RepeatFacts(), project or {}
        self.others, self.made, self.made_at, self.edits = [], [], [], 0
        self.settle(at(since))

    def decide(self, now):
        page = NoteVersion("T-001.md", properties=self.properties)
        task = given.task(**self.properties).replace(page=page)
        facts = given.facts_of(task, *self.others, **self.project)
        return decide(replace(facts, repeats={"T-001": self.known}), now)

    def settle(self, now):
        self.now = now
        for _ in range(9):
            self.plan = self.decide(now)
            if not [action for action in self.plan.actions if self._carry_out(action)]:
                return
        raise AssertionError(f"It never rests: {self.plan.actions}")

    def _carry_out(self, action):
        assert not (isinstance(action, do.Start) and action.task_id == "T-001")
        if isinstance(action, do.MakeRun):
            self.made.append(f"{action.due:%m-%d %H:%M}")
            self.made_at.append(self.now)
        if isinstance(action, do.MakeRun | do.StoreProgress):
            self.known = replace(self.known, progress=action.progress, condition=None)
            return True
        if isinstance(action, do.Edit) and action.page.path == "T-001.md":
            changed = self.properties | action.changes
            self.properties = {k: v for k, v in changed.items() if v is not None}
            self.edits += 1
            return True
        return False

    def until(self, end):
        """Has a round whenever the daemon asks to be woken, and at the end."""
        while self.plan.wake_at and self.plan.wake_at <= at(end):
            assert self.plan.wake_at > self.now
            self.settle(self.plan.wake_at)
        self.settle(at(end))
        return self.made

    def jump(self, moment):
        self.settle(at(moment))
        return self.made

    @property
    def why(self):
        return self.plan.views["T-001"].why


def run_of(due, **note):
    page = NoteVersion("run.md", properties={"run_key": f"T-001 2027-{due}"})
    return given.task(2, **note).replace(page=page)


def test_it_makes_a_run_at_each_due_time_and_shows_the_next():
    weekly = Repeating("every Monday at 9")
    assert (weekly.properties["next_run"], weekly.plan.settled) == ("2027-01-04T09:00", True)
    assert weekly.until("01-19") == ["01-04 09:00", "01-11 09:00", "01-18 09:00"]
    assert weekly.made_at[0] == at("01-04 09:00")
    assert weekly.properties["next_run"] == "2027-01-25T09:00"
    assert weekly.properties["status"] == "ready"


@pytest.mark.parametrize(
    ("repeat", "first", "made"),
    [
        ("every Monday at 9", "2027-01-06T15:30", ["01-06 15:30", "01-11 09:00", "01-18 09:00"]),
        ("every week", "2027-01-06T15:30", ["01-06 15:30", "01-13 15:30"]),
        ("every week", "2027-01-06", ["01-06 00:00", "01-13 00:00"]),
        ("every Monday at 9", "2027-01-11", ["01-11 09:00", "01-18 09:00"]),
        ("0 9 * * 1", "2026-06-01T08:00", ["12-28 09:00", "01-04 09:00", "01-11 09:00"]),
    ],
)
@pytest.mark.parametrize("name", ["not_before", "scheduled"])
def test_the_first_is_due_at_not_before(name, repeat, first, made):
    assert Repeating(repeat, **{name: first}).until("01-19")[:3] == made


@pytest.mark.parametrize("repeat", ["every day at 9", "0 9 * * *"])
def test_one_run_catches_up_after_sleep(repeat):
    daily = Repeating(repeat)
    assert daily.jump("01-20 14:00") == ["01-20 09:00"]
    assert daily.until("01-21 10:00") == ["01-20 09:00", "01-21 09:00"]


def test_an_interval_keeps_its_rhythm_through_sleep():
    fortnightly = Repeating("every 2 weeks on Friday at 18")
    assert fortnightly.jump("01-25") == ["01-15 18:00"]
    assert fortnightly.properties["next_run"] == "2027-01-29T18:00"


@pytest.mark.parametrize("status", ["ready", "draft", "reveiw"])
def test_no_run_is_made_while_one_is_open(status):
    daily = Repeating("every day at 9")
    daily.others = [run_of("01-02T09:00", status=status)]
    assert daily.jump("01-06 12:00") == []
    assert "T-002 is still open" in daily.why
    daily.others = [run_of("01-02T09:00", status="cancelled")]
    assert daily.jump("01-06 13:00") == ["01-06 09:00"]


def test_a_run_whose_note_is_away_for_a_moment_is_still_open():
    daily = Repeating("every day at 9")
    daily.others = [run_of("01-02T09:00")]
    daily.jump("01-06 12:00")
    daily.others = [given.task(2, facts={"note": None, "missing_since": at("01-06 12:01")})]
    assert daily.jump("01-06 12:01") == []


def test_when_done_counts_from_the_end_of_the_last_run():
    chore = Repeating("every 3 days at 9 when done")
    chore.others = [run_of("01-04T09:00")]
    chore.jump("01-10 07:00")
    chore.others = []
    assert chore.jump("01-10 08:00") == []
    assert chore.properties["next_run"] == "2027-01-13T09:00"


@pytest.mark.parametrize("lost", ["nothing", "the note's version", "the local state"])
def test_a_due_time_has_one_run_though_the_clock_is_set_back(lost):
    daily = Repeating("every day at 9")
    earlier = daily.properties
    daily.until("01-02 10:00")
    if lost == "the note's version":
        daily.properties = earlier
    if lost == "the local state":
        daily.known = RepeatFacts()
    daily.jump("01-02 08:00")
    assert "set back" in daily.why
    assert daily.until("01-03 10:00") == ["01-02 09:00", "01-03 09:00"]


def test_a_new_machine_catches_up_what_the_note_says_was_due():
    weekly = Repeating("every 2 weeks", since="01-20", next_run="2027-01-05T00:00")
    assert (weekly.made, weekly.properties["next_run"]) == (["01-19 00:00"], "2027-02-02T00:00")


def test_a_changed_schedule_has_missed_nothing():
    note = Repeating("every Monday at 9")
    note.until("01-07 12:00")
    note.properties["repeat"] = "every day at 9"
    assert note.until("01-07 13:00") == ["01-04 09:00"]
    assert note.properties["next_run"] == "2027-01-08T09:00"


@pytest.mark.parametrize("repeat", ["every day at 2:30", "30 2 * * *"])
@pytest.mark.parametrize(
    ("zone", "day", "runs_at"),
    [
        ("Europe/Berlin", "03-28", "03-28 03:30+02:00"),  # the clock skips the due time
        ("Europe/Berlin", "10-31", "10-31 02:30+02:00"),  # it shows it twice
        ("America/New_York", "03-14", "03-14 03:30-04:00"),
        ("America/New_York", "11-07", "11-07 02:30-05:00"),
        ("Australia/Sydney", "04-04", "04-04 02:30+11:00"),
        ("Australia/Lord_Howe", "10-03", "10-03 02:30+11:00"),
        ("Asia/Kolkata", "03-28", "03-28 02:30+05:30"),
    ],
)
def test_a_day_on_which_the_clock_changes_has_one_run(repeat, zone, day, runs_at):
    with in_zone(zone):
        nightly = Repeating(repeat, since=f"{day} 00:00")
        assert at(nightly.properties["next_run"]) == at(runs_at)
        for minutes in range(0, 6 * 60, 15):
            nightly.settle(at(f"{day} 00:00") + 60 * minutes)
        assert nightly.made_at == [at(runs_at)]
        assert nightly.properties["next_run"].endswith("T02:30")


@pytest.mark.parametrize("repeat", ["every hour", "0 * * * *"])
@pytest.mark.parametrize(("day", "hours"), [("03-28", [1, 3, 4]), ("10-31", [1, 2, 3, 4])])
def test_an_hourly_task_runs_once_for_each_hour_that_the_clock_shows(repeat, day, hours):
    with in_zone("Europe/Berlin"):
        made = Repeating(repeat, since=f"{day} 00:10").until(f"{day} 04:10")
    assert made == [f"{day} 0{hour}:00" for hour in hours]


def test_nine_stays_nine_in_another_time_zone_and_comes_once():
    with in_zone("Europe/Berlin"):
        daily = Repeating("every day at 9")
        daily.until("01-02 10:00")
    with in_zone("America/New_York"):
        daily.jump("01-02 06:00")
        assert daily.until("01-03 10:00") == ["01-02 09:00", "01-03 09:00"]
    assert daily.made_at == [at("01-02 09:00+01:00"), at("01-03 09:00-05:00")]


def test_nothing_is_written_between_due_times():
    weekly = Repeating("every Monday at 9")
    edits = weekly.edits
    weekly.properties["next_run"] = "2027-01-04 09:00:00"  # as a plugin may spell it
    for hour in range(24):
        weekly.jump(f"01-03 {hour:02}:00")
    assert weekly.edits == edits


@pytest.mark.parametrize("typed", ["2027-01-01T00:00", "soon"])
def test_another_next_run_is_put_right_once_and_makes_no_run(typed):
    weekly = Repeating("every Monday at 9")
    weekly.properties["next_run"], edits = typed, weekly.edits
    assert weekly.jump("01-02") == []
    assert (weekly.properties["next_run"], weekly.edits) == ("2027-01-04T09:00", edits + 1)


@pytest.mark.parametrize(
    ("change", "why", "is_stuck"),
    [
        ({"repeat": "every Mondya"}, '`repeat` cannot be read: "mondya"', True),
        ({"status": "draft"}, "only while its status is ready", False),
        ({"status": "cancelled"}, "only while its status is ready", False),
        ({"repeat": "every day until 2027-01-01"}, "no further due time", False),
        ({"repeat": "", "only_if": "true"}, "`only_if` needs `repeat`", True),
    ],
)
def test_a_note_that_makes_no_runs_says_why(change, why, is_stuck):
    note = Repeating("every day at 9")
    note.properties |= change
    assert note.jump("01-09") == []
    assert why in note.why
    assert note.plan.views["T-001"].is_stuck == is_stuck
    assert "next_run" not in note.properties


def test_a_paused_project_makes_no_run():
    note = Repeating("every day", project={"paused": True})
    assert note.jump("01-05") == []
    assert "paused" in note.why


def test_a_task_that_depends_on_a_repeating_one_is_told_that_it_never_merges():
    note = Repeating("every day")
    note.others = [given.task(2, facts={"dependencies": (given.f.Dependency("x", "T-001"),)})]
    view = note.decide(note.now).views["T-002"]
    assert view.is_stuck
    assert "repeats" in view.why


def with_condition(**condition):
    note = Repeating("every day at 9", only_if="check")
    run = ConditionRun("app", datetime(2027, 1, 2, 9), ("check",))
    note.known = replace(note.known, condition=replace(run, **condition))
    return note


def test_only_if_decides_whether_there_is_a_run():
    assert with_condition(result=ConditionResult()).jump("01-02 09:01") == ["01-02 09:00"]
    skipping = with_condition(result=ConditionResult("it said no"))
    assert skipping.jump("01-02 09:01") == []
    assert "None was made for 2027-01-02 09:00, since it said no" in skipping.why
    assert skipping.properties["next_run"] == "2027-01-03T09:00"


@pytest.mark.parametrize("change", [{"only_if": "other"}, {"status": "draft"}, {"repeat": "x"}])
def test_a_result_that_is_no_longer_wanted_is_dropped(change):
    note = with_condition(result=ConditionResult())
    note.properties |= change
    assert note.jump("01-02 09:01") == []
    assert note.plan.actions == [do.AdvanceCondition("T-001", datetime(2027, 1, 2, 9), stop=True)]


@pytest.mark.parametrize("name", ["next_run", "last_due"])
@pytest.mark.parametrize("typed", ["0001-01-01T00:01", "0202-01-04", "9999-12-31T23:59"])
def test_a_time_that_no_clock_shows_counts_for_nothing(name, typed):
    assert Repeating("every day at 9", **{name: typed}).until("01-02 10:00") == ["01-02 09:00"]


def test_a_first_run_in_the_last_year_of_the_calendar_is_never_due():
    assert Repeating("every day", not_before="9999-12-31T23:59").jump("01-09") == []


@pytest.mark.parametrize("has_open_run", [False, True])
def test_a_run_made_by_a_clock_that_was_far_ahead_needs_the_person(has_open_run):
    daily = Repeating("every day at 9")
    assert daily.jump("12-24 10:00") == ["12-24 09:00"]
    daily.others = [run_of("12-24T09:00")] * has_open_run
    daily.jump("01-02 08:00")
    assert daily.plan.views["T-001"].is_stuck
    assert "delete `last_due`" in daily.why
    del daily.properties["last_due"]
    daily.jump("01-02 08:01")
    daily.others = []
    assert daily.until("01-03 10:00") == ["12-24 09:00", "01-02 09:00", "01-03 09:00"]


def test_a_schedule_that_was_set_while_the_clock_was_far_ahead_counts_from_now():
    daily = Repeating("every day at 9", since="12-24 10:00")
    daily.jump("01-02 08:00")
    assert daily.until("01-02 10:00") == ["01-02 09:00"]


def test_a_clock_that_is_far_behind_for_a_while_repeats_no_run():
    daily = Repeating("every day at 9")
    daily.until("01-02 10:00")
    daily.jump("2001-01-01 08:00")
    daily.jump("01-02 10:05")
    assert daily.until("01-03 10:00") == ["01-02 09:00", "01-03 09:00"]


def test_a_schedule_that_never_meets_its_days_needs_the_person():
    note = Repeating("every 12 months in April")
    assert note.plan.views["T-001"].is_stuck
    assert "never meets" in note.why
    note.properties["not_before"] = "2027-04-01"
    note.jump("01-02")
    assert note.until("2028-05-01") == ["04-01 00:00", "04-01 00:00"]


def test_a_day_has_at_most_fifty_runs():
    slip = Repeating("* 9 * * *")
    assert len(slip.until("01-02 23:00")) == 50
    assert slip.plan.views["T-001"].is_stuck
    assert "50 runs in one day" in slip.why
    assert slip.until("01-03 09:01")[49:] == ["01-02 09:49", "01-03 09:00", "01-03 09:01"]
    assert not slip.plan.views["T-001"].is_stuck


def test_feedback_on_the_repeating_note_is_not_ignored_in_silence():
    assert "do not get `feedback`" in Repeating("every day", feedback="Use tabs.").why


def test_a_tasknotes_task_that_has_repeat_is_not_told_to_use_it():
    assert "recurrence" not in Repeating("every day", recurrence="FREQ=DAILY").why
