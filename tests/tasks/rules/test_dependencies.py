"""Tasks wait for the tasks that they depend on, or are stacked on their gated commits."""

from dataclasses import replace

import pytest

from tests.support.facts import actions, after, attempt, merged, task, ticked, view
from vault_council._core.actions import Advance, Start
from vault_council._core.facts import Dependency, Run


def depending(number, *on):
    links = tuple(Dependency(f"T-{each:03}", f"T-{each:03}") for each in on)
    return task(number, facts={"dependencies": links})


def stacked(number=2, on="T-001 c1", facts=None, status="review", **report):
    done = attempt(commit=f"c{number}", stacked_on=on, **report)
    return after(done, number=number, facts=facts, status=status)


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ([depending(2, 1), after(attempt())], "waiting for T-001 to merge"),
        ([depending(2, 1), task(status="draft")], "T-001 (draft)"),
        ([depending(2, 1), merged()], "about to start"),
        ([depending(1, 2), depending(2, 3), depending(3, 1)], "T-001 → T-002 → T-003 → T-001"),
        ([depending(1, 2), depending(2, 3), depending(3, 2)], "waiting for T-002"),
        (
            [task(facts={"dependencies": (Dependency("X", None, False),)})],
            "X, which does not exist",
        ),
        ([task(facts={"dependencies": (Dependency("X", None),)})], "X, which is not a task"),
        ([task(facts={"problem": "it is broken"})], "it is broken"),
        ([task(reverts="T-009")], "no merged task"),
        ([task(2, reverts="T-001", facts={"reverts": "T-001"}), merged()], "about to start"),
    ],
)
def test_what_a_task_waits_for(tasks, words):
    assert words in view(*tasks).why


def test_a_stack_is_listed_from_the_bottom_up():
    tasks = after(attempt()), stacked(), merged(3), depending(4, 2, 3)
    (start,) = actions(Start, *tasks, stack=True)
    assert start.stack == (("T-001", "c1"), ("T-002", "c2"))


@pytest.mark.parametrize(
    "below", [task(status="draft"), after(attempt(review=ticked(reject=True)))]
)
def test_nothing_is_stacked_on_work_that_is_not_under_review(below):
    assert actions(Start, below, depending(2, 1), stack=True) == []


@pytest.mark.parametrize(
    ("below", "is_redone"),
    [
        ([after(attempt())], False),
        ([merged()], False),
        ([after(attempt(), facts={"note": None})], False),
        ([after(attempt(), attempt(2))], True),
        ([after(attempt(), status="cancelled")], True),
        ([after(attempt(), status="ready")], True),
        ([], True),
    ],
)
def test_stacked_work_is_redone_when_the_commit_below_is_replaced(below, is_redone):
    causes = [start.request.cause for start in actions(Start, stacked(), *below)]
    assert ("restack" in causes) == is_redone


@pytest.mark.parametrize("above", [stacked(status="draft"), stacked(outcome="blocked")])
def test_a_draft_or_a_blocked_task_is_not_restacked(above):
    assert actions(Start, above) == []


def test_an_attempt_on_a_replaced_commit_is_stopped():
    run = Run(1, "any", stage="work", job_running=True, stack=(("T-001", "old"),))
    running = stacked(outcome="running", facts={"run": run})
    assert actions(Advance, running, after(attempt())) == [Advance("T-002", "stopped")]


def test_a_cycle_of_stacks_is_left_in_review():
    assert view(stacked(1, "T-002 c2"), stacked(2, "T-001 c1")).status == "review"


def test_a_pause_or_a_full_review_pile_holds_new_work():
    assert "paused" in view(task(), paused=True).why
    assert "max_in_review" in view(task(2), after(attempt()), max_in_review=1).why


@pytest.mark.parametrize(
    ("status", "ready_by_line", "dependency", "words"),
    [
        ("ready", "set", Dependency("milk", None, False), "If a checkbox has that id"),
        ("ready", "set", Dependency("Milk", None), "Milk, which is not a task"),
        ("draft", "due", None, "It starts by itself"),
        ("draft", None, None, "Set the status to ready"),
        ("ready", "due", None, "about to start"),
    ],
)
def test_what_a_captured_task_waits_for(status, ready_by_line, dependency, words):
    plain = task(status=status, facts={"dependencies": (dependency,) if dependency else ()})
    properties = {"captured_from": "[[Today]]", "ready_by_line": ready_by_line}
    assert words in view(replace(plain, page=replace(plain.page, properties=properties))).why
