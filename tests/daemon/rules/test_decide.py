"""The actions that a round chooses, and when it asks to be woken."""

from dataclasses import replace

import pytest

from tests.support.facts import (
    HELD,
    HELD_EARLIER,
    NOW,
    actions,
    after,
    approved,
    attempt,
    decision,
    facts_of,
    merged,
    task,
    view,
    with_executor,
)
from vault_council._core import actions as do
from vault_council._core.facts import Branch, Landing, NoteVersion, Problem, PullRequestFacts, Run
from vault_council._daemon.decide import decide
from vault_council._reporting.rules.notice_keys import notice_key

ID = "T-001"
BATCH = ((ID, "c1"),)


def work(facts, now=NOW):
    """Returns a round's actions, without the edits that only display a status."""
    return [each for each in decide(facts, now).actions if not isinstance(each, do.Edit)]


def running(number=1, status="running", **run):
    run = Run(1, "any", **{"stage": "work", "began": NOW} | run)
    return after(attempt(outcome="running"), number=number, status=status, facts={"run": run})


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (after(attempt(outcome="running")), [do.Recover(ID)]),
        (running(job_running=True), []),
        (running(job_running=True, began=NOW - 60), [do.ShowActivity(ID)]),
        (running(), [do.Advance(ID)]),
        (running(stage="finished"), [do.WriteReport(ID)]),
        (running(turn="wanted"), [do.Advance(ID, turn=True)]),
        (replace(running(job_running=True), last_run=2), [do.Advance(ID, "stopped")]),
        (replace(running(), busy=True), []),
        (replace(running(), hold=HELD), []),
        (replace(running(), frozen="It is another machine's."), []),
        (approved(), [do.Land(ID, BATCH)]),
        (approved(landing=Landing("c1", job_running=True, batch=BATCH)), []),
        (approved(landing=Landing("c1", batch=BATCH)), [do.Land(ID, BATCH)]),
        (approved(landing=Landing("c1", failure="It conflicts.")), [do.SendBack(ID)]),
        (approved(pull=PullRequestFacts("c1", "url", "returned")), [do.SendBack(ID)]),
        (approved(landing=Landing("old", batch=((ID, "old"),))), [do.AbandonLanding(ID)]),
        (approved(landing=Landing("c1", batch=(*BATCH, ("T-002", "c2")))), [do.AbandonLanding(ID)]),
        (approved(landing=Landing("c1", batch=BATCH), problem="bad"), [do.AbandonLanding(ID)]),
        (
            after(attempt(), facts={"landing": Landing("c1", failure="No.")}),
            [do.AbandonLanding(ID)],
        ),
        (approved(branch=Branch(merged=frozenset({1}))), [do.RecordMerge(ID)]),
        (merged(facts={"leased": True}), [do.Release(ID)]),
        (after(attempt(verdict="merged"), defect="It crashes."), [do.RecordDefect(ID)]),
    ],
)
def test_the_next_action_on_a_task(given, expected):
    assert work(facts_of(given)) == expected


def test_a_merge_that_was_held_up_is_kept_for_later():
    held = approved(1, landing=Landing("c1", batch=BATCH), hold=HELD_EARLIER)
    assert [each.task_id for each in work(facts_of(held, approved(2)))] == ["T-002"]


def test_gates_take_turns():
    wanting = running(1, turn="wanted"), running(2, turn="wanted"), approved(3)
    assert work(facts_of(*wanting, gates_parallel=1)) == [do.Advance(ID, turn=True)]
    assert (
        work(facts_of(running(2, turn="granted", job_running=True), approved(), gates_parallel=1))
        == []
    )


def test_an_open_pull_request_is_looked_at_once_a_minute():
    assert work(facts_of(approved(looked_at=NOW), merge="pr")) == [do.UpdatePullRequest(ID, "c1")]
    facts = facts_of(approved(pull=PullRequestFacts("c1", "url"), looked_at=NOW), merge="pr")
    assert (work(facts), decide(facts, NOW).wake_at) == ([], NOW + 60)
    assert work(facts, NOW + 60) == [do.UpdatePullRequest(ID, "c1")]


@pytest.mark.parametrize(
    ("executors", "reviewers"),
    [
        ({"any": {}}, ["", ""]),
        ({"any": {}, "b": {}}, ["b", "b"]),
        ({"b": {"max_parallel": 1}}, ["b"]),
    ],
)
def test_a_second_opinion_comes_from_another_executor_that_is_free(executors, reviewers):
    tasks = running(1, stage="opinion"), running(2, stage="opinion")
    found = actions(do.AskOpinion, *tasks, executors=executors)
    assert [each.reviewer for each in found] == reviewers


def test_an_executor_that_is_not_ready_is_probed_again_only_while_work_waits():
    facts = with_executor(facts_of(task()), unready="is not installed", probed_at=NOW)
    (notice,) = work(facts)
    assert notice.problem.title == "No executor can work"
    assert work(facts, NOW + 60) == [do.ProbeExecutor("any"), notice]
    assert work(replace(facts, tasks={}), NOW + 60) == []
    assert work(with_executor(facts, busy=True), NOW + 60) == [notice]


def test_a_cooldown_that_has_ended_is_cleared_from_the_note():
    page = NoteVersion("any.md", properties={"cooldown_until": "then"})
    facts = with_executor(facts_of(executors={"any": {"cooldown_until": NOW}}), page=page)
    assert decide(facts, NOW).actions[0].changes["cooldown_until"] is None
    assert "cooldown_until" not in decide(facts, NOW - 1).actions[0].changes


def test_a_notice_is_written_once_and_removed_with_its_problem():
    problem = Problem("app", "Broken", "Fix it.")
    notice = NoteVersion("Notice.md", properties={"about": notice_key(problem)})
    facts = replace(facts_of(), problems=(problem,))
    assert work(facts) == [do.WriteNotice(problem)]
    assert work(replace(facts, notices=(notice,))) == []
    solved = replace(facts_of(), notices=(notice,))
    assert work(solved) == [do.RemoveNotice(notice)]
    assert work(replace(solved, unwritable=frozenset({"Notice.md"}))) == []


def test_a_decision_is_assessed_when_asked_unless_that_just_failed():
    assert work(facts_of(decision(status="assess"))) == [do.AssessDecision("D-001", "D-001.md")]
    assert work(facts_of(decision(status="assess", facts={"hold": HELD}))) == []


def test_a_task_that_keeps_meeting_errors_waits_for_its_time():
    facts = facts_of(after(attempt(outcome="outage"), facts={"waits_until": NOW + 9}))
    assert (work(facts), decide(facts, NOW).wake_at) == ([], NOW + 9)


def test_an_executor_takes_up_the_same_attempt_after_an_outage():
    given = after(attempt(outcome="outage", executor="any"), facts={"can_repeat": True})
    assert [start.number for start in actions(do.Start, given)] == [1]


def test_warnings_are_added_to_the_reason():
    why = view(task(status="draft", facts={"untracked": ("a.txt",), "outdated": ("D-001",)})).why
    assert "a.txt, which is not committed" in why
    assert "D-001, now superseded" in why
