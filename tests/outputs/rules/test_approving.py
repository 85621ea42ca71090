"""Only the person's approval of this very proposal writes a note."""

import pytest

from tests.support.facts import NOW, actions, after, attempt, task, ticked, view
from vault_council._core import actions as do
from vault_council._core.facts import Branch, OutputTarget
from vault_council._notes.kinds import StatusSource
from vault_council._tasks.rules.lifecycle import assess

TARGET = OutputTarget("Cache.md")
APPROVE = ticked(approve=True)


def proposed(*earlier, review=None, cause="ready", facts=None, **note):
    last = attempt(len(earlier) + 1, review, commit="", output_digest="new", cause=cause)
    known = {"output": TARGET, "branch": Branch()} | (facts or {})
    return after(*earlier, last, facts=known, **{"output": "Cache", "output_digest": "new"} | note)


def redrafted(**given):
    first = attempt(commit="", output_digest="old", verdict="conflict")
    return proposed(first, cause="conflict", **given)


@pytest.mark.parametrize(
    ("given", "source"),
    [
        (proposed(review=APPROVE), StatusSource.APPROVE_BOX),
        (proposed(status="approved"), StatusSource.OTHER),
        (redrafted(review=APPROVE), StatusSource.APPROVE_BOX),
    ],
)
def test_an_approved_note_is_written_and_nothing_is_merged(given, source):
    assert (view(given).status, view(given).source) == ("approved", source)
    for merge in ("manual", "pr"):
        assert actions(do.LandingAction, given, merge=merge) == [do.WriteOutput("T-001")]


@pytest.mark.parametrize(
    ("given", "words", "is_stuck"),
    [
        (proposed(), "Waiting for you", False),
        (proposed(facts={"merges_itself": True}), "Waiting for you", False),
        (proposed(status="approved", output_digest="old"), "Waiting for you", False),
        (redrafted(status="approved"), "only the report's box", False),
        (proposed(review=APPROVE, facts={"problem": "no"}), "it waits", True),
        (after(attempt(review=APPROVE), output="Cache"), "added or removed", True),
        (after(attempt(review=APPROVE, commit="", output_digest="a")), "added or removed", True),
    ],
)
def test_anything_else_writes_and_merges_nothing(given, words, is_stuck):
    state = assess(given, NOW)
    assert words in state.why
    assert (state.writes_note, state.merge, state.is_stuck) == (False, None, is_stuck)


def test_it_waits_while_the_person_types_in_the_note():
    assert not actions(do.WriteOutput, proposed(review=APPROVE, facts={"output_typed_at": NOW}))


def test_it_takes_no_turns_with_tasks_of_the_same_scope():
    research = task(1, output="Cache", scope="src/", facts={"output": TARGET})
    assert len(actions(do.Start, research, task(2, scope="src/"))) == 2


def test_a_task_cannot_revert_it():
    written = after(attempt(commit="", output_digest="a", verdict="merged"), status="merged")
    assert (
        "made no commit" in view(task(2, reverts="T-001", facts={"reverts": "T-001"}), written).why
    )
