"""The meeting engine, played over calls that are made up here."""

import json

import pytest

from vault_council._executors.driver import Conversation
from vault_council._meetings import chains
from vault_council._meetings.rules.engine import FORGOTTEN, Agenda, SeatCall, proceed
from vault_council._meetings.rules.replies import Expected, form_of
from vault_council._meetings.seating import Seat

SEATS = Seat("ann", "ann", chair=True), Seat("bob", "bob")


def agenda(chain, **options):
    return Agenda("M-001", chains.built_in_chain(chain), SEATS, ("The brief.",), **options)


def test_a_conversation_that_is_lost_is_replaced_by_the_whole_history():
    debate, kept = agenda("debate"), Conversation("ann", "codex", "thread")
    calls = {
        each.key: SeatCall(each.seat.name, text=f"From {each.seat.name}.", conversation=kept)
        for each in proceed(debate, {}).wanted
    }
    critique = proceed(debate, calls).wanted[0]
    assert (critique.memory.conversation, "The brief." in critique.unseen) == (kept, False)

    again = proceed(debate, calls | {critique.key: SeatCall("ann", FORGOTTEN)}).wanted[0]
    assert again.memory.conversation is None
    assert all(each in again.whole for each in ("The brief.", "From ann.", "From bob."))


def test_with_take_defaults_the_person_is_asked_nothing():
    plan = agenda("plan", take_defaults=True)
    (first,) = proceed(plan, {}).wanted
    text = json.dumps({"questions": [{"question": "Which OS?", "default": "Linux"}]})
    (second,) = proceed(plan, {first.key: SeatCall("ann", text=text)}).wanted
    assert (second.seat.name, "By default: Linux" in second.unseen) == ("ann", True)


@pytest.mark.parametrize(
    ("kind", "text", "fault"),
    [
        ("text", " \n", "It is empty"),
        ("verdict", "Yes, I agree", "no JSON object"),
        ("grades", '{"grades": [{"criterion": 1, "met": true}]}', "from 1 to 2"),
        ("positions", '{"positions": [{"member": "A", "stance": "support", "why": "Mine"}]}', "B"),
    ],
)
def test_a_reply_that_cannot_count_is_told_why(kind, text, fault):
    assert fault in form_of(kind, Expected(members=["B"], criteria=2)).read(text).faults[0]


def test_a_person_may_type_lines_in_the_place_of_json():
    reply = form_of("verdict", Expected()).read("agree: no\nobjections: Too slow").value
    assert (reply.agrees, reply.objections) == (False, ("Too slow",))
