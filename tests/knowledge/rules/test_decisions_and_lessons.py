"""Which decisions bind a task, which lessons it is given, and what is learnt from it."""

from dataclasses import replace

import pytest

from tests.support.facts import (
    actions,
    after,
    attempt,
    decision,
    edits,
    facts_of,
    lesson,
    merged,
    question,
    task,
)
from vault_council._core import user_input
from vault_council._core.actions import WriteDecision, WriteLesson
from vault_council._knowledge.rules import decisions_and_lessons as rules


@pytest.mark.parametrize(
    ("scope", "note", "binds"),
    [
        ((), {"applies_to": "docs/**"}, True),
        (("src/a.py",), {}, True),
        (("src/a.py",), {"applies_to": "src/**"}, True),
        (("src/a.py",), {"applies_to": "docs/**"}, False),
        (("src/a.py",), {"applies_to": "!src/**"}, False),
        ((), {"status": "proposed"}, False),
    ],
)
def test_which_decisions_bind(scope, note, binds):
    assert bool(rules.decisions_for("app", scope, facts_of(decision(**note)))) == binds


def test_checks_follow_the_projects_gates_and_a_private_one_is_marked():
    private = decision("D-002", check="secret", privacy="local-only")
    facts = facts_of(decision(check=["make", "lint"]), private, gates="make")
    assert rules.gates_of(task(), facts) == ("make", "lint", f"{rules.PRIVATE_CHECK}D-002\nsecret")


def test_the_most_fitting_lessons_come_first():
    facts = facts_of(
        lesson("same executor and role", scope="docs/**", executor="any", role="implement"),
        lesson("general"),
        lesson("same files", scope="src/**"),
        lesson("other files", scope="docs/**"),
        lesson("retired", status="retired"),
        lesson("its own", sources=("report 1.md",)),
    )
    given = rules.lessons_for(after(attempt(), scope="src/a.py"), "any", facts)
    assert [each.page.path for each in given] == ["same files", "general", "same executor and role"]


@pytest.mark.parametrize(
    ("attempts", "kinds"),
    [
        ([attempt(cause="rejected")], ["rejection"]),
        ([attempt(cause="rejected", learnt="rejection")], []),
        ([attempt(cause="rejected", outcome="running")], []),
        ([attempt(outcome="gates-failed")], []),
        ([attempt(outcome="gates-failed"), attempt(2)], ["gate"]),
        ([attempt(lesson="Mind the cache")], []),
        ([attempt(lesson="Mind the cache", verdict="merged")], ["executor"]),
    ],
)
def test_which_lessons_are_due(attempts, kinds):
    assert [due.kind for _, due in rules.lessons_due(after(*attempts))] == kinds


def test_one_lesson_is_written_in_a_round():
    tasks = [after(attempt(cause="rejected"), number=number) for number in (1, 2)]
    assert actions(WriteLesson, *tasks) == [WriteLesson("T-001", 1, "rejection")]


def test_an_answer_is_remembered_once_and_only_if_asked():
    asked = question(options=("blue",), remember=True)
    (receipt,) = user_input.answer_to(asked).receipts
    done = question(2, options=("blue",), remember=True, attempt=1, remembered=receipt)
    questions = asked, done, question(3, options=("blue",))
    found = actions(WriteDecision, merged(facts={"questions": questions}))
    assert found == [WriteDecision("T-001", "question 1.md")]


def test_a_lesson_counts_how_the_attempts_that_were_given_it_ended():
    attempts = (
        attempt(outcome="failed"),
        attempt(2, outcome="blocked"),
        attempt(3, verdict="merged"),
    )
    given = after(*(replace(each, lessons=("L.md",)) for each in attempts))
    counts = edits(given, lesson("L.md"))["L.md"]
    assert [counts[name] for name in ("times_given", "then_merged", "then_failed")] == [3, 1, 1]


@pytest.mark.parametrize(("began", "verdicts"), [("2027-01-01", ["reverted"]), ("2027-01-03", [])])
def test_a_merged_revert_marks_only_the_work_that_came_before_it(began, verdicts):
    revert = merged(2, started="2027-01-02", facts={"reverts": "T-001"})
    found = rules.knowledge_edits(facts_of(merged(started=began), revert))
    assert [edit.changes["verdict"] for edit in found] == verdicts


def test_a_superseded_decision_says_so():
    assert edits(decision(status="superseded"))["D-001.md"]["status"] == "superseded"
