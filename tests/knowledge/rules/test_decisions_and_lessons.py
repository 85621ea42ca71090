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


def test_only_lessons_that_apply_are_given_and_the_most_fitting_first():
    facts = facts_of(
        lesson("same executor, other files", scope="docs/**", executor="any", role="implement"),
        lesson("general"),
        lesson("same files", scope="src/**", executor="any", role="implement"),
        lesson("all but these files", scope="!src/**"),
        lesson("other executor", scope="src/**", executor="codex"),
        lesson("other role", role="docs"),
        lesson("retired", status="retired"),
        lesson("its own", sources=("report 1.md",)),
    )
    given = rules.lessons_for(after(attempt(), scope="src/a.py"), "any", facts)
    assert [each.page.path for each in given] == ["same files", "general"]


def test_a_lesson_of_an_earlier_version_is_not_limited_to_the_executor_that_learnt_it():
    learnt = {"taught_by": "executor", "executor": "codex"}
    facts = facts_of(
        lesson("same files", scope="src/**", role="docs", **learnt),
        lesson("same role", role="implement", **learnt),
        lesson("other files", scope="docs/**", role="implement", **learnt),
        lesson("nothing in common", role="docs", **learnt),
        lesson("limited by the person", scope="src/**", worded_by="any", **learnt),
    )
    given = rules.lessons_for(after(attempt(), scope="src/a.py"), "any", facts)
    assert [each.page.path for each in given] == ["same files", "same role"]


def worded(number=1, **report):
    return attempt(number, executor="any", lesson="Mind the cache", **report)


@pytest.mark.parametrize(
    ("attempts", "due"),
    [
        ([attempt(verdict="rejected"), attempt(2, cause="rejected", verdict="merged")], []),
        ([attempt(outcome="gates-failed"), worded(2)], []),
        ([attempt(outcome="gates-failed"), worded(2, verdict="merged")], [2]),
        ([worded(outcome="gates-failed"), worded(2, verdict="merged")], [2]),
        ([worded(verdict="rejected"), attempt(2, executor="any", verdict="merged")], []),
        ([worded(verdict="conflict"), attempt(2, executor="any", verdict="merged")], [1]),
        ([worded(outcome="base-red"), attempt(2, executor="", verdict="merged")], [1]),
        ([worded(verdict="reverted")], []),
        ([worded(verdict="merged", learnt="executor")], []),
    ],
)
def test_which_lessons_are_due(attempts, due):
    assert [each.attempt for _, each in rules.lessons_due(after(*attempts))] == due


def test_one_lesson_is_written_in_a_round():
    tasks = [merged(number, lesson="Mind the cache") for number in (1, 2)]
    assert actions(WriteLesson, *tasks) == [WriteLesson("T-001", 1)]


def test_a_lesson_of_a_task_with_no_scope_is_about_the_folders_that_it_changed():
    changed = ["src/db/a.py", "src/db/b.py", "app/[id]/page.tsx", "setup.py"]
    assert rules.scope_of_lesson(changed) == ["/setup.py", "app/?id?/", "src/db/"]
    assert rules.scope_of_lesson([f"{n}/a" for n in range(9)]) == []


@pytest.mark.parametrize(
    ("note", "is_proposed"),
    [
        ({"then_failed": 3}, False),
        ({"then_failed": 4, "then_merged": 1}, True),
        ({"then_failed": 4, "then_merged": 2}, False),
        ({"then_failed": 9, "keep": True}, False),
        ({"then_failed": 9, "status": "retired"}, False),
    ],
)
def test_which_lessons_are_proposed_for_retirement(note, is_proposed):
    assert rules.keeps_failing(lesson("L", **note).note) == is_proposed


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
