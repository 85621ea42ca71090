"""A plan is split, approved, and followed until its tasks have merged."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.support.facts import NOW, actions, edits, facts_of, merged, plan, question, task
from vault_council._core.actions import AdvancePlan, ConcludePlan, StartPlan
from vault_council._core.facts import PlanForm, Run
from vault_council._plans.rules.lifecycle import assess_plan, may_be_split, steps_of

OF_PLAN = {"plan": "Plan.md"}
DRAFT, STARTED = task(status="draft", facts=OF_PLAN), task(2, facts=OF_PLAN)
MERGED, CANCELLED = merged(3, facts=OF_PLAN), task(4, status="cancelled", facts=OF_PLAN)


def state(given, *tasks, **settings):
    return assess_plan(given, facts_of(given, *tasks, **settings), Counter(), NOW)


def asking(*questions):
    return plan("blocked", status="blocked", facts={"questions": questions})


@pytest.mark.parametrize(
    ("given", "tasks", "status"),
    [
        (plan(status="draft"), [], "draft"),
        (plan("done", status="planning"), [DRAFT, STARTED], "review"),
        (plan("done", status="approved"), [STARTED, MERGED], "running"),
        (plan("done", status="running"), [MERGED, CANCELLED], "done"),
        (plan("done", status="running"), [CANCELLED], "draft"),
        (plan("failed", status="planning"), [], "failed"),
        (asking(question(options=("a",)), question()), [], "blocked"),
        (asking(question(answer="Ha", facts={"property_since": NOW})), [], "blocked"),
    ],
)
def test_the_status_follows_the_last_split_and_the_tasks(given, tasks, status):
    found = state(given, *tasks)
    assert (found.status, list(found.actions)) == (status, [])


@pytest.mark.parametrize(
    "given",
    [
        plan(),
        plan(status="approved"),
        plan("quota", status="planning"),
        plan("interrupted", status="ready", attempt=0),
        asking(question(options=("a",))),
    ],
)
def test_a_split_starts_and_the_text_was_read_for_it(given):
    assert state(given).actions == [StartPlan("P-001", given.started + 1, "any")]
    assert may_be_split(given.note, given.splits[-1][1] if given.splits else None)


@pytest.mark.parametrize("form", [PlanForm.CHECKLIST, PlanForm.TOO_LONG])
def test_only_prose_goes_to_an_executor(form):
    assert state(plan(facts={"form": form}), daily_tokens=0).actions[0].planner == ""


@pytest.mark.parametrize(
    ("note", "executor", "words"),
    [
        ({}, {"roles": "docs"}, "may neither plan nor implement"),
        ({}, {"max_parallel": 0}, "no executor can plan it"),
        ({"assigned_to": "nobody"}, {}, "there is no executor nobody"),
    ],
)
def test_it_says_why_no_executor_can_plan(note, executor, words):
    found = state(plan(**note), executors={"a": executor})
    assert found.lacks_executor
    assert words in found.why


def test_two_plans_do_not_overload_one_executor():
    second = replace(plan(id="P-002"), id="P-002")
    assert len(actions(StartPlan, plan(), second, executors={"a": {"max_parallel": 1}})) == 1


@pytest.mark.parametrize(
    ("status", "run", "expected"),
    [
        ("planning", {"job_running": True}, []),
        ("planning", {}, [AdvancePlan("P-001")]),
        ("planning", {"stage": "finished"}, [ConcludePlan("P-001")]),
        ("cancelled", {"job_running": True}, [AdvancePlan("P-001", stop=True)]),
        ("cancelled", {"job_running": True, "stopping": True}, []),
    ],
)
def test_a_split_under_way(status, run, expected):
    running = plan(status=status, facts={"run": Run(1, "any", **run)})
    assert actions(AdvancePlan | ConcludePlan, running) == expected


def test_approval_sets_only_the_drafts_to_ready():
    found = state(plan("done", status="approved"), DRAFT, STARTED, CANCELLED).actions
    assert [(edit.page, edit.changes) for edit in found] == [(DRAFT.page, {"status": "ready"})]


def test_progress_is_shown_and_a_delivered_answer_is_marked():
    asked = question(options=("a",), facts={"linked": "Plan.md"}), question(2)
    given = plan("blocked", "done", status="running", facts={"questions": asked})
    changes = edits(given, STARTED, MERGED, CANCELLED)
    assert changes["Plan.md"]["progress"] == "1 of 2 merged"
    assert changes["question 1.md"] == {"status": "answered"}
    assert list(changes["question 2.md"]) == ["task"]


def test_of_two_copies_of_a_step_the_older_counts():
    copies = [task(number, step="P-001/a", facts=OF_PLAN) for number in (2, 1)]
    assert steps_of(plan(), facts_of(*copies))["a"].id == "T-001"


@pytest.mark.parametrize(
    ("status", "tasks", "start"),
    [
        ("running", [CANCELLED], "All its tasks are cancelled"),
        ("draft", [CANCELLED], "All its tasks are cancelled"),  # as we have then written it
        ("draft", [CANCELLED, STARTED], "Set the status to ready to have it split again"),
        ("draft", [], "Set the status to ready to have it split into tasks"),
    ],
)
def test_a_plan_that_is_a_draft_again_says_why(status, tasks, start):
    assert state(plan("done", status=status), *tasks).why.startswith(start)
