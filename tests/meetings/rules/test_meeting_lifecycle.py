"""A meeting is started, waits for its seats and the inbox, and ends in minutes."""

import pytest

from tests.support.facts import NOW, edits, facts_of, meeting, question
from vault_council._core.actions import AdvanceMeeting, AskInInbox, StartMeeting, WriteMinutes
from vault_council._core.facts import MeetingRun
from vault_council._meetings.rules.lifecycle import assess_meeting


def state(given, **settings):
    return assess_meeting(given, facts_of(given, **settings), NOW)


def running(*questions, status="running", **run):
    facts = {"run": MeetingRun(1, **run), "last_run": 1, "questions": questions}
    return meeting(status=status, attempt=1, facts=facts)


@pytest.mark.parametrize(
    ("given", "status"),
    [
        (meeting(status="done"), "draft"),
        (meeting("agreed", status="cancelled"), "cancelled"),
        (meeting("agreed", status="running"), "done"),
        (meeting("capped", status="running"), "failed"),
    ],
)
def test_the_status_follows_the_last_minutes(given, status):
    assert state(given).status == status


def test_a_dry_run_is_not_held_by_a_cap():
    assert state(meeting(dry_run=True), daily_tokens=0).actions == [StartMeeting("M-001", 1)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (running(executors=("a",)), []),
        (running(due=True), [AdvanceMeeting("M-001")]),
        (running(finished=True), [WriteMinutes("M-001")]),
        (running(status="cancelled"), [AdvanceMeeting("M-001", stop=True)]),
        (running(status="cancelled", stopping=True), []),
        (running(asking=("k",)), [AskInInbox("M-001", ("k",))]),
        (running(question(call="k"), asking=("k",)), []),
        (
            running(question(call="k", answer="Yes"), asking=("k",)),
            [AdvanceMeeting("M-001", (("k", "Yes"),))],
        ),
    ],
)
def test_the_next_action_of_a_running_meeting(given, expected):
    assert state(given).actions == expected


def test_an_answer_counts_once_the_typing_has_stopped():
    typing = question(call="k", answer="Ye", facts={"property_since": NOW})
    found = state(running(typing, asking=("k",), executors=("a", "a")))
    assert (found.actions, found.wake_at) == ([], NOW + 5)
    assert found.why == "Waiting for a, 1 in the inbox."


def test_questions_are_closed_when_the_meeting_ends():
    asked = question(1, answer="Yes"), question(2)
    changes = edits(meeting("agreed", status="running", facts={"questions": asked}))
    assert changes["Meeting.md"]["outcome"] == "agreed"
    assert [changes[each.page.path]["status"] for each in asked] == ["answered", "closed"]
