"""Whole meetings, played with made-up replies, and what each comes to."""

import json
from itertools import cycle

import pytest

from vault_council._errors import CouncilError
from vault_council._meetings import chains
from vault_council._meetings.rules import criteria_lock, replies
from vault_council._meetings.rules.engine import Agenda, SeatCall, proceed
from vault_council._meetings.rules.tally import Tally
from vault_council._meetings.seating import DISSENT, Seat

SEATS = Seat("ann", "ann", chair=True), Seat("bob", "bob"), Seat("cy", "cy", lens=DISSENT)
REPLIES = {
    "lens": {"position": "support", "confidence": "low", "reasoning": "Fine."},
    "synthesis": {"recommendation": "proceed", "next_action": "Ship."},
    "verdict": {"agree": True},
    "review": {"satisfied": True, "score": "7/10"},
    "questions": {"questions": [{"question": "Which OS?", "default": "Linux"}]},
    "criteria": {"criteria": ["It works."]},
    "positions": {"positions": []},
    "stand": {"stand": "keep", "why": "It is right."},
    "grades": {"grades": [{"criterion": 1, "met": True}]},
}


def play(chain, seats=SEATS, calls=None, **changed):
    """Plays a chain to its end. `changed` replaces a kind of reply, and `calls` a seat's call."""
    agenda, finished = Agenda("M-001", chains.built_in_chain(chain), seats, ("The brief.",)), {}
    while (progress := proceed(agenda, finished)).wanted:
        for request in progress.wanted:
            asked = (kind for kind in REPLIES if replies.KINDS[kind].example in request.unseen)
            reply = (REPLIES | changed).get(next(asked, "text"), "Some words.")
            call = SeatCall(request.seat.name, text=json.dumps(reply))
            finished[request.key] = (calls or {}).get(request.seat.name, call)
    return Tally(agenda, progress)


@pytest.mark.parametrize(
    ("chain", "changed", "outcome"),
    [
        ("compare", {}, "answered"),
        ("debate", {}, "agreed"),
        ("debate", {"verdict": {"agree": False}}, "no-agreement"),
        ("review", {}, "satisfied"),
        ("review", {"review": {"satisfied": False}}, "changes-wanted"),
        ("lenses", {}, "proceed"),
        ("plan", {}, "agreed"),
    ],
)
def test_the_outcome_is_counted_from_the_replies(chain, changed, outcome):
    assert play(chain, **changed).ending()[0] == outcome


def test_a_debate_without_agreement_stops_at_its_rounds_and_keeps_the_dissent():
    tally = play("debate", verdict={"agree": False, "objections": ["Too slow"]})
    assert tally.last_votes[0].round == tally.agenda.rounds
    assert {turn.reply.words for turn in tally.dissent} == {
        "- Agree: no\n- Objections:\n    - Too slow"
    }


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (SeatCall("bob", "failed", why="It crashed."), "It crashed."),
        (SeatCall("bob"), "malformed twice"),
    ],
)
def test_a_seat_that_fails_drops_out_and_is_named(call, words):
    tally = play("compare", calls={"bob": call})
    assert words in tally.progress.absent["bob"]
    assert tally.ending() == ("answered", "2 of 3 seats answered. Not convened: bob.")


@pytest.mark.parametrize(
    ("chain", "seats", "words"),
    [
        ("debate", SEATS[:1], "of its seats, and has 1"),
        ("lenses", (*SEATS[:2], Seat("di", "di")), "the Dissent lens"),
        ("debate", SEATS[1:], "Nobody is left for the stage"),
    ],
)
def test_a_meeting_that_lacks_a_seat_fails_before_any_call(chain, seats, words):
    progress = play(chain, seats).progress
    assert (words in progress.failure, progress.used) == (True, {})


def test_findings_outside_the_scope_are_gathered_by_title():
    findings = ["A typo", {"title": "Old bug", "in_scope": False}]
    tally = play("review", review={"satisfied": True, "score": 7, "findings": findings})
    assert {title: len(seats) for title, seats in tally.beyond_scope.items()} == {"Old bug": 3}
    assert "- Score: 7\n" in tally.last_votes[0].reply.words
    assert "vendors wanted" in tally.caveats[-1]


def test_criteria_are_locked_by_their_fingerprint():
    listing = criteria_lock.numbered(play("plan").criteria)
    lock = criteria_lock.fingerprint(listing)
    text = f"## Criteria\n\n{listing}\n\nFingerprint: `{lock}`\n"
    assert criteria_lock.check(text, lock) == lock
    for changed, expected, words in [
        (text.replace("works", "runs"), "", "have changed"),
        (text, "sha256:other", "not the one expected"),
        (f"{text}More.", "", "does not end"),
    ]:
        with pytest.raises(CouncilError, match=words):
            criteria_lock.check(changed, expected)


def with_bobs_vote(chain, *votes, truncated=False):
    """Plays a chain in which everyone is in favour, but bob's votes are these texts."""
    agenda, finished = Agenda("M-001", chains.built_in_chain(chain), SEATS, ("The brief.",)), {}
    remaining = cycle(votes)
    while (progress := proceed(agenda, finished)).wanted:
        for request in progress.wanted:
            call = SeatCall(request.seat.name, text=json.dumps(REPLIES.get(request.reply, "Words")))
            if request.seat.name == "bob" and request.reply in ("verdict", "review"):
                call = SeatCall("bob", text=next(remaining), truncated=truncated)
            finished[request.key] = call
    return Tally(agenda, progress)


@pytest.mark.parametrize(
    ("chain", "outcome", "why"),
    [
        ("debate", "no-agreement", "No agreement: 1 of 2 reviewers accept round 1."),
        ("review", "changes-wanted", "2 of 3 reviewers are satisfied."),
    ],
)
def test_a_seat_that_cannot_be_read_bars_agreement_and_is_quoted_whole(chain, outcome, why):
    votes = "I wonder. " * 200 + "The end.", "Still no."
    tally = with_bobs_vote(chain, *votes)
    assert tally.ending() == (outcome, f"{why} Could not be read: bob.")
    assert tally.progress.unread["bob"].texts == votes


def test_a_vote_that_was_cut_off_is_no_consent():
    tally = with_bobs_vote("debate", '{"agree": true} However, on reflection', truncated=True)
    assert tally.ending()[0] == "no-agreement"
    assert tally.progress.unread["bob"].texts[0].endswith("[The reply was cut off here.]")


def test_an_answer_is_kept_whole_past_reply_tokens_and_says_if_it_was_cut_off():
    long = SeatCall("bob", text="word " * 10_000 + "end")
    tally = play("compare", calls={"bob": long, "cy": SeatCall("cy", text="Ha", truncated=True)})
    assert [turn.all_words for turn in tally.progress.turns[1:]] == [
        long.text,
        "Ha\n\n[The reply was cut off here.]",
    ]
