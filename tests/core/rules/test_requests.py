"""Tasks, plans and meetings read a request, and wait for their note, in the same way."""

import pytest

from tests.support.facts import (
    HELD,
    NOW,
    actions,
    after,
    attempt,
    edits,
    facts_of,
    meeting,
    plan,
    with_project,
)
from vault_council._core.actions import Start, StartMeeting, StartPlan
from vault_council._core.facts import NoteVersion
from vault_council._core.status_requests import is_stale, requested_status
from vault_council._daemon.decide import decide
from vault_council._tasks.rules.lifecycle import status_asked_for

STARTS = Start | StartPlan | StartMeeting


def task(outcome, **note):
    return after(attempt(outcome=outcome), **{"status": "ready"} | note)


any_work = pytest.mark.parametrize("work", [task, plan, meeting])
plan_or_meeting = pytest.mark.parametrize("work", [plan, meeting])


def shown(facts):
    found = decide(facts, NOW)
    return (found.plans | found.meetings).popitem()[1]


@any_work
@pytest.mark.parametrize(("seen", "numbers"), [(0, []), (1, [2]), (7, [8])])
def test_ready_counts_unless_it_is_older_than_the_last_attempt(work, seen, numbers):
    assert [each.number for each in actions(STARTS, work("done", attempt=seen))] == numbers


@any_work
def test_a_cancel_is_never_stale_and_progress_is_never_a_request(work):
    assert requested_status(work("done", status="cancelled", attempt=0), ()) == "cancelled"
    assert requested_status(work("done", status="running"), ("running",)) is None


def test_a_task_without_a_note_asks_for_nothing():
    gone = task("done", facts={"note": None})
    assert (is_stale(gone), requested_status(gone, ()), status_asked_for(gone)) == (
        False,
        None,
        None,
    )


@plan_or_meeting
def test_the_id_is_written_before_it_starts(work):
    new = work(id=None)
    assert actions(STARTS, new) == []
    assert edits(new)[new.page.path]["id"] == new.id


@plan_or_meeting
def test_it_starts_three_seconds_after_the_typing_stops(work):
    typing = work(facts={"page": NoteVersion("Note.md", typed_at=NOW)})
    early = decide(facts_of(typing), NOW + 2.9)
    assert (early.actions, early.wake_at) == ([], NOW + 3)
    assert len(actions(STARTS, typing, now=NOW + 3)) == 1


@pytest.mark.parametrize(
    "work", [plan(status="planning", attempt=1), meeting(status="running", attempt=1)]
)
def test_an_attempt_that_left_no_record_is_shown_as_failed(work):
    changes = edits(work)[work.page.path]
    assert (changes["status"], changes["attempt"]) == ("failed", 1)


@plan_or_meeting
def test_a_problem_a_cap_or_a_failed_action_delays_it_and_is_named(work):
    for facts, reason in [
        (facts_of(work(facts={"problem": "it is broken"})), "it is broken"),
        (with_project(facts_of(work()), problem="no repo"), "no repo"),
        (facts_of(work(), daily_tokens=0), "daily_tokens"),
        (facts_of(work(facts={"hold": HELD})), HELD.reason),
    ]:
        assert reason in shown(facts).why
        assert not [each for each in decide(facts, NOW).actions if isinstance(each, STARTS)]


@plan_or_meeting
def test_another_machines_work_is_shown_but_not_touched(work):
    facts = with_project(facts_of(work()), foreign=True)
    assert (shown(facts).status, decide(facts, NOW).actions) == ("ready", [])
