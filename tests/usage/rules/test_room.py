"""Reserves, idle work and the choice of an executor, as a whole round decides them."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.support.facts import facts_of, meeting, plan, task, with_executor
from vault_council._core import actions as do
from vault_council._core.facts import AttemptStage, NoteVersion, Run
from vault_council._core.usage_windows import UsageFacts, Window
from vault_council._daemon.decide import decide
from vault_council._notes.kinds import Executor
from vault_council._tasks.rules.races import race_entries
from vault_council._usage.rules.when_to_read import POLL_SECONDS
from vault_council._usage.rules.wording import moment, quota_left

NOW = 1_800_000_000.0
HOUR, WEEK = 3600, 7 * 24 * 3600


def short(used, left=4 * HOUR):
    return Window("5-hour", used, 5 * HOUR, NOW + left)


def weekly(used, left=WEEK / 2, model=""):
    return Window(f"weekly {model}".strip(), used, WEEK, NOW + left, model)


def read(facts, names, *windows, age=0, **usage):
    """Puts the executors on one account, with a reading of that age."""
    names = tuple(names.split())
    largest = max(facts.executors[name].settings.reserve or 0 for name in names)
    found = UsageFacts(names[0], windows, "", NOW - age, NOW - age, executors=names)
    for name in names:
        facts = with_executor(facts, name, usage=replace(found, largest_reserve=largest, **usage))
    return facts


def one(*work, windows, reserve=30, **usage):
    facts = facts_of(*work, executors={"a": {"reserve": reserve}}, max_parallel=9)
    return read(facts, "a", *windows, **usage)


def of_kind(kind, facts):
    return [each for each in decide(facts, NOW).actions if isinstance(each, kind)]


def chosen(facts):
    return [each.route.executor for each in of_kind(do.Start, facts)]


def why(facts, id_="T-001"):
    return decide(facts, NOW).views[id_].why


def running(number, **run):
    run = Run(1, "a", **{"stage": AttemptStage.WORK, "job_running": True} | run)
    return task(number, status="running", attempt=1, facts={"run": run, "last_run": 1})


@pytest.mark.parametrize(
    ("windows", "starts"),
    [
        ([short(0)], 4),
        ([short(55)], 3),
        ([short(65)], 1),
        ([short(66)], 0),
        ([short(0), weekly(68)], 2),
        ([short(0), weekly(70)], 0),
        ([short(0), weekly(99, model="opus")], 4),
    ],
)
def test_each_start_of_a_round_is_allowed_for_in_every_window(windows, starts):
    assert len(chosen(one(*map(task, range(1, 5)), windows=windows))) == starts


def test_running_calls_are_allowed_for_and_a_pinned_task_waits_for_them():
    facts = facts_of(
        task(1, assigned_to="a"), running(2), executors={"a": {"reserve": 30}, "b": {}}
    )
    facts = read(facts, "a", short(65))
    assert chosen(facts) == []
    assert "waiting for a, which has room for no more calls until one ends" in why(facts)


def test_a_task_is_told_until_when_and_the_daemon_wakes_at_each_reset():
    facts = one(task(), windows=[short(90, left=60), weekly(80)])
    until = moment(NOW + WEEK / 2)
    assert f"a keeps a reserve of 30% until {until}, with 80% of its weekly" in why(facts)
    decision = decide(facts, NOW)
    assert (decision.wake_at, decision.views["T-001"].is_stuck) == (NOW + 60, False)


@pytest.mark.parametrize(
    ("a", "c", "expected"),
    [
        ({}, {}, []),
        ({"fallback": "c"}, {}, ["c"]),
        ({"fallback": "c"}, {"enabled": False}, []),
        ({"cooldown_until": "2099-01-01"}, {}, ["b"]),
    ],
)
def test_at_the_reserve_an_assigned_task_goes_to_a_fallback_or_waits(a, c, expected):
    facts = facts_of(task(assigned_to="a"), executors={"a": {"reserve": 30} | a, "b": {}, "c": c})
    facts = read(facts, "a", short(80))
    assert chosen(facts) == expected
    if not expected:
        assert "(a keeps a reserve of 30% until" in why(facts)
        assert not decide(facts, NOW).views["T-001"].is_stuck


@pytest.mark.parametrize(("coder", "expected"), [("sonnet", ["a"]), ("opus", [])])
def test_the_window_of_a_projects_coder_counts(coder, expected):
    claude = Executor(adapter="claude", model="haiku", reserve=30)
    facts = with_executor(facts_of(task(), executors={"a": {}}, coder=coder), "a", settings=claude)
    assert chosen(read(facts, "a", short(0), weekly(90, model="opus"))) == expected


def test_with_no_reserve_nothing_waits_whatever_the_reading():
    assert chosen(one(task(), windows=[short(100)], reserve=None, age=WEEK)) == ["a"]


@pytest.mark.parametrize(("own", "starts"), [(None, 1), (20, 3)])
def test_executors_on_one_account_share_its_room_and_its_reserve(own, starts):
    executors = {"a": {"reserve": 30}, "b": {"reserve": own}}
    facts = facts_of(*map(task, range(1, 6)), executors=executors, max_parallel=9)
    assert len(chosen(read(facts, "a b", short(65)))) == starts


@pytest.mark.parametrize(
    ("used", "b", "expected"),
    [
        ((60, 10), {}, "b"),
        ((10, 60), {}, "a"),
        ((90, None), {}, "b"),
        ((90, 10), {"last_resort": True}, "a"),
        ((100, 10), {"last_resort": True}, "b"),
    ],
)
def test_among_equals_the_one_with_room_is_chosen(used, b, expected):
    facts = facts_of(task(), executors={"a": {}, "b": b})
    for name, share in zip("ab", used, strict=True):
        facts = facts if share is None else read(facts, name, short(share))
    assert chosen(facts) == [expected]


def test_the_first_choice_between_subscriptions_waits_for_their_figures():
    facts = facts_of(task(), executors={"a": {}, "b": {}})
    for name in "ab":
        facts = read(facts, name, age=NOW, unknown="it has not been read yet")
    assert chosen(facts) == []
    assert of_kind(do.ReadUsage, facts) == [do.ReadUsage("a", True), do.ReadUsage("b", True)]


@pytest.mark.parametrize(
    ("used", "usage", "waits"),
    [
        (30, {"age": POLL_SECONDS - 1}, False),
        (60, {"age": 30}, False),
        (60, {"age": 300}, True),
        (60, {"age": 30, "calls_ended": 1}, True),
        (10, {"age": 30, "calls_ended": 1}, False),
        (0, {"age": 30, "has_reset": True}, True),
        (0, {"age": 8 * HOUR}, True),
        (0, {"age": -HOUR}, True),
        (0, {"age": 30, "unknown": "it failed", "failures": 1}, False),
        (0, {"age": 90, "unknown": "it failed", "failures": 1}, True),
        (0, {"age": 90, "unknown": "it failed", "failures": 2}, False),
    ],
)
def test_a_start_waits_for_a_reading_only_if_the_last_leaves_doubt(used, usage, waits):
    facts = one(task(), windows=[short(used)], **usage)
    kinds = [type(each) for each in decide(facts, NOW).actions]
    assert kinds == ([do.ReadUsage] if waits else [do.Start, do.Advance])
    assert ("The usage of a is read first." in why(facts)) == waits


def test_a_failed_reading_does_not_forget_that_the_reserve_was_reached():
    assert chosen(one(task(), windows=[short(80)], unknown="it failed", failures=3)) == []


@pytest.mark.parametrize(
    ("work", "kind"),
    [
        (plan(), do.StartPlan),
        (meeting(), do.StartMeeting),
        (running(1, stage=AttemptStage.OPINION, job_running=False), do.AskOpinion),
    ],
)
def test_other_calls_wait_for_a_reading_too(work, kind):
    facts = facts_of(work, executors={"b": {"reserve": 30}})
    assert of_kind(kind, read(facts, "b", short(60)))
    assert not of_kind(kind, read(facts, "b", short(60), age=600))


def test_no_plan_or_opinion_is_asked_of_a_model_whose_own_window_is_in_the_reserve():
    opinion = running(1, stage=AttemptStage.OPINION, job_running=False)
    facts = facts_of(plan(), opinion, task(2), executors={"b": {"reserve": 30, "model": "haiku"}})
    facts = read(facts, "b", short(0), weekly(90, model="opus"), seat_model="opus")
    assert chosen(facts) == ["b"]
    assert of_kind(do.AskOpinion, facts) == [do.AskOpinion("T-001", "")]
    assert "b keeps a reserve of 30%" in decide(facts, NOW).plans["P-001"].why


@pytest.mark.parametrize(
    ("windows", "usage", "refusal"),
    [
        ([short(10, left=HOUR)], {}, ""),
        ([short(10), weekly(10, left=WEEK / 5)], {}, ""),
        ([short(10, left=HOUR + 60)], {}, f"takes idle work from {moment(NOW + 60)}"),
        ([short(10, left=60), weekly(70)], {}, "keeps a reserve of 30%"),
        ([Window("5-hour", 0, 5 * HOUR, None)], {}, "has no window under way"),
        ([short(10, left=60)], {"unknown": "it failed", "failures": 1}, "has unknown usage"),
        ([], {"account": "", "unknown": "an API key pays for it"}, "has no usage windows"),
    ],
)
def test_idle_work_runs_only_on_quota_that_would_expire(windows, usage, refusal):
    facts = one(task(priority="Idle"), windows=windows, **usage)
    assert chosen(facts) == ([] if refusal else ["a"])
    assert refusal in why(facts)
    assert decide(facts, NOW).views["T-001"].is_stuck == ("account" in usage)


@pytest.mark.parametrize(
    ("week", "reserve", "starts"),
    [
        (weekly(10, left=WEEK / 2), 30, 4),
        (weekly(33, left=WEEK / 2), 30, 2),
        (weekly(35, left=WEEK / 2), 30, 0),
        (weekly(60, left=WEEK * 6 / 7), None, 0),
        (weekly(67, left=WEEK / 5), 30, 3),
    ],
)
def test_idle_work_in_a_short_window_leaves_the_rest_of_the_week_its_share(week, reserve, starts):
    tasks = (task(number, priority="idle") for number in range(1, 5))
    assert len(chosen(one(*tasks, windows=[short(0, left=60), week], reserve=reserve))) == starts


def test_idle_work_is_told_when_the_week_has_quota_to_spare():
    facts = one(task(priority="idle"), windows=[short(0, left=60), weekly(41)])
    assert f"a takes no idle work before {moment(NOW + WEEK / 10)}, since with 41%" in why(facts)


def test_an_idle_race_has_no_more_entries_than_the_week_can_spare():
    racing = task(priority="idle", race=3)
    facts = facts_of(racing, executors={"a": {"reserve": 30}, "b": {}, "c": {}})
    facts = read(facts, "a b c", short(0, left=60), weekly(33))
    assert len(race_entries(facts.tasks["T-001"], "a", facts, Counter(), NOW)) == 2


def test_idle_work_goes_last_and_the_daemon_wakes_for_it():
    tasks = task(1, priority="idle"), task(2, priority=99)
    (start,) = of_kind(do.Start, one(*tasks, windows=[short(65, left=60)]))
    assert start.task_id == "T-002"
    assert decide(one(tasks[0], windows=[short(0, left=HOUR + 60)]), NOW).wake_at == NOW + 60


def test_idle_work_keeps_out_of_every_reserve_on_the_account():
    executors = {"a": {"reserve": 0}, "b": {"reserve": 50}, "key": {}}
    facts = read(facts_of(task(priority="idle"), executors=executors), "a b", short(50, left=60))
    assert chosen(facts) == []


def test_an_idle_daemon_polls_rarely_and_edits_a_note_only_for_new_figures():
    shown = f"5-hour: 42% used, resets {moment(NOW + 4 * HOUR)}"
    page = NoteVersion("a.md", "", {"council": "executor", "trust": "probation", "usage": shown})
    same = with_executor(one(windows=[short(42)], age=10), "a", page=page)
    decision = decide(same, NOW)
    assert (decision.actions, decision.settled) == ([], True)
    assert decision.wake_at == NOW - 10 + POLL_SECONDS
    assert decide(same, decision.wake_at).actions == [do.ReadUsage("a", False)]
    (edit,) = of_kind(do.Edit, read(same, "a", short(43)))
    assert edit.changes == {"usage": shown.replace("42%", "43%")}


def test_a_call_is_followed_up_although_the_last_poll_was_left_out():
    facts = one(windows=[short(42)], age=8 * HOUR, polled_at=NOW - 120, calls_ended=1)
    assert of_kind(do.ReadUsage, facts) == [do.ReadUsage("a", False)]


def test_quota_left_names_subscriptions_alone():
    facts = facts_of(executors={"a": {}, "b": {}, "local": {}})
    facts = read(read(facts, "a", weekly(80)), "b", unknown="it failed")
    left = {"a": f"weekly: 20% left until {moment(NOW + WEEK / 2)}", "b": "unknown"}
    assert quota_left(facts, NOW) == left


@pytest.mark.parametrize(
    ("typed", "reserve"),
    [
        *[(each, 30) for each in ("30", 30, "30%", " 30 % ", ["30%"], "30.0", "30 percent")],
        *[("off", 0), ("0", 0), ("100%", 100)],
        *[(each, None) for each in ("0.3", "101", "-5", "half", "true", "nan", ["30", "40"])],
    ],
)
def test_a_reserve_is_read_as_people_type_it(typed, reserve):
    note, problem = Executor.read({"adapter": "claude", "reserve": typed})
    assert note.reserve == (100 if reserve is None else reserve)
    assert (reserve is None) == ("`reserve` is invalid: write a whole percentage" in str(problem))
