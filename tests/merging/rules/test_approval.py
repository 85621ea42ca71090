"""Which commit may merge: one that passed its gates, and that was approved or needs no review."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support.facts import NOW, after, attempt, decision, facts_of, merged, task, ticked
from vault_council._core.facts import Branch, Run
from vault_council._core.summaries import Tasks, TaskSummaries
from vault_council._executors.rules.trust import events_of, with_trust
from vault_council._tasks.rules.lifecycle import assess

APPROVE = ticked(approve=True)
AUTOMATIC = {"merges_itself": True}


def outcome(task):
    state = assess(task, NOW)
    return state.status, state.merge


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (after(attempt()), ("review", None)),
        (after(attempt(), status="approved"), ("approved", "c1")),
        (after(attempt(review=APPROVE)), ("approved", "c1")),
        (after(attempt(), status="approved", commit="other"), ("review", None)),
        (after(attempt(), attempt(2), status="approved", attempt=1), ("review", None)),
        (after(attempt(review=APPROVE), attempt(2)), ("review", None)),
        (after(attempt(review=APPROVE), status="draft"), ("draft", None)),
        (after(attempt(review=APPROVE), status="cancelled"), ("cancelled", None)),
        (after(attempt(review=APPROVE, verdict="rejected")), ("review", None)),
        (after(attempt(review=APPROVE), status="rejected"), ("rejected", None)),
        (after(attempt(review=ticked(approve=True, reject=True))), ("review", None)),
        (after(attempt(review=ticked(reject=True)), status="approved"), ("approved", None)),
        (after(attempt(review=APPROVE), facts={"run": Run(1, "any")}), ("running", None)),
        (after(attempt(review=APPROVE, outcome="gates-failed")), ("queued", None)),
        (after(attempt(cause="revert")), ("review", "c1")),
        (after(attempt(flagged=False)), ("review", None)),
        (after(attempt(flagged=False), facts=AUTOMATIC), ("review", "c1")),
        (after(attempt(flagged=True), facts=AUTOMATIC), ("review", None)),
    ],
)
def test_what_counts_as_approval(given, expected):
    assert outcome(given) == expected


@pytest.mark.parametrize("gated", [{}, {1: "another"}])
def test_a_commit_that_git_does_not_know_as_gated_never_merges(gated):
    forged = after(
        attempt(review=APPROVE), status="approved", facts={"branch": Branch("c1", 1, gated)}
    )
    assert outcome(forged) == ("failed", None)


@pytest.mark.parametrize("cause", ["conflict", "hand", "restack", "upstream"])
def test_a_commit_that_changed_unasked_is_approved_only_by_the_box(cause):
    by_status = after(attempt(), attempt(2, cause=cause), status="approved")
    assert outcome(by_status) == ("review", None)
    assert "only the report's box" in assess(by_status, NOW).why
    assert outcome(after(attempt(), attempt(2, APPROVE, cause=cause))) == ("approved", "c2")


@pytest.mark.parametrize(
    ("cause", "commit"), [("ready", "c3"), ("rejected", "c3"), ("retry", None)]
)
def test_the_status_approves_again_once_the_person_has_asked_for_an_attempt(cause, commit):
    attempts = attempt(), attempt(2, cause="hand"), attempt(3, cause=cause)
    assert assess(after(*attempts, status="approved"), NOW).merge == commit


def test_a_changed_commit_needs_the_box_even_if_the_earlier_reports_are_gone():
    assert outcome(after(attempt(2, cause="hand"), status="approved")) == ("review", None)


def test_plain_review_asks_for_either_kind_of_approval():
    assert "approve or reject" in assess(after(attempt()), NOW).why


EARNED_TRUST = [merged(number, executor="good") for number in (11, 12, 13)]
EXECUTORS = {"good": {}, "new": {}}


def merges_itself(candidate, *others, merge="auto"):
    facts = facts_of(candidate, *EARNED_TRUST, *others, executors=EXECUTORS, merge=merge)
    return with_trust(facts).tasks[candidate.id].merges_itself


def by(executor, number=1, **report):
    return attempt(number, executor=executor, **{"lines": 5} | report)


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        (after(by("good")), True),
        (after(by("new")), False),
        (after(by("good"), by("new", 2, cause="retry", lines=0)), False),
        (after(by("new"), by("good", 2, cause="retry")), False),
        (after(by("new", lines=0), by("good", 2, cause="retry")), True),
        (after(by("good", 2, cause="retry")), False),  # the first report, and its author, is gone
        (after(by("new", outcome="running", lines=0), by("good", 2, cause="retry")), False),
        (after(by("good"), facts={"outdated": ("D-001",)}), False),
        (after(by("good", verdict="merged")), False),
        (after(by("good", verdict="cancelled")), False),
        (after(by("good"), facts={"note": None}), True),
        (task(), False),
    ],
)
def test_only_current_work_by_trusted_executors_merges_itself(candidate, expected):
    assert merges_itself(candidate) is expected


@pytest.mark.parametrize("cause", ["hand", "check", "revert", "pick"])
def test_work_that_a_person_had_a_part_in_does_not_merge_itself(cause):
    attempts = by("good"), by("", 2, cause=cause, lines=0), by("good", 3, cause="retry")
    assert not merges_itself(after(*attempts))


@pytest.mark.parametrize("merge", ["manual", "pr"])
def test_nothing_merges_itself_unless_the_project_says_so(merge):
    assert not merges_itself(after(by("good")), merge=merge)


@pytest.mark.parametrize("mark", ["imported_issue", "derived_from_issue"])
def test_work_that_draws_on_an_imported_issue_never_merges_itself(mark):
    work = after(by("good"))
    page = replace(work.page, properties={mark: "https://github.com/team/app/issues/12"})
    assert merges_itself(work)
    assert not merges_itself(replace(work, page=page))


def test_trust_that_was_earned_in_cached_tasks_counts_for_that_executor_alone():
    summaries = [
        SimpleNamespace(id=each.id, status="merged", notes=(), events=tuple(events_of(each)))
        for each in EARNED_TRUST
    ]
    facts = facts_of(
        after(by("good")), after(by("new"), number=2), executors=EXECUTORS, merge="auto"
    )
    tasks = Tasks(facts.tasks, TaskSummaries().changed(add=summaries), read=None)
    found = with_trust(replace(facts, tasks=tasks))
    assert [each.merges_itself for each in found.live.values()] == [True, False]
    assert len(found.tasks) == 5


def test_a_check_that_is_not_yet_allowed_stops_the_work_that_it_binds():
    allowed = decision(check="make lint")
    pending = decision("D-002", check="make docs", applies_to="docs/**", facts={"check": ()})
    assert merges_itself(after(by("good")), allowed)
    assert not merges_itself(after(by("good")), allowed, pending)
    assert merges_itself(after(by("good"), scope="src/**"), allowed, pending)


def test_a_defect_stops_automatic_merges_before_it_is_recorded():
    faulty = merged(14, executor="good")
    assert merges_itself(after(by("good")), faulty)
    faulty = replace(faulty, note=faulty.note.model_copy(update={"defect": ("It crashes.",)}))
    assert not merges_itself(after(by("good")), faulty)


def test_a_race_with_no_winner_asks_for_a_pick_and_can_still_be_approved():
    assert "Pick an entry" in assess(after(attempt(no_winner=True)), NOW).why
    assert "Pick an entry" not in assess(after(attempt()), NOW).why
    assert outcome(after(attempt(no_winner=True, review=APPROVE))) == ("approved", "c1")
