import pytest

from tests.support.facts import NOW, actions, attempt, facts_of, task, view
from vault_council._core.actions import Advance, Edit, Land, Start
from vault_council._core.facts import Branch, NoteVersion, Run, TaskFacts
from vault_council._core.task_identity import Candidate, TaskLocation, identify
from vault_council._daemon.decide import decide
from vault_council._git.rules.scope import overlap
from vault_council._notes.replies import Review

OFFERED = Branch("c1", 1, {1: "c1"})


def started(*tasks, **settings):
    return [each.task_id for each in actions(Start, *tasks, **settings)]


def test_priority_then_id_fills_the_slots():
    tasks = task(1), task(2, priority="low"), task(3, priority="urgent"), task(4)
    assert sorted(started(*tasks, max_parallel=2)) == ["T-001", "T-003"]


def test_a_full_queue_still_names_what_is_wrong_with_a_task_deep_in_it():
    tasks = task(1), task(2), task(3), task(4, assigned_to="nobody"), task(5)
    views = decide(facts_of(*tasks, max_parallel=1), NOW).views
    assert ["free slot" in views[each.id].why for each in tasks] == [0, 1, 1, 0, 1]
    assert "no executor named nobody" in views["T-004"].why


def test_overlapping_scopes_take_turns_and_no_scope_holds_up_nobody():
    tasks = task(2, scope="src/a.py"), task(1, scope="src/**"), task(3), task(4, scope="docs")
    assert started(*tasks, max_parallel=9) == ["T-001", "T-003", "T-004"]
    assert "T-001, whose scope overlaps" in view(*tasks).why


def test_files_that_are_always_in_scope_make_no_task_wait():
    tasks = task(1, scope="src/, CHANGES.md"), task(2, scope="docs/, CHANGES.md")
    assert started(*tasks) == ["T-001"]
    assert started(*tasks, always_in_scope="CHANGES.md") == ["T-001", "T-002"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("src/**", "src/a/b.py", True),
        ("src", "src/a.py", True),
        ("*.md", "docs/", True),
        ("src/*.py", "src/a*", True),
        ("a.txt", "[ab].txt", True),
        ("c.txt", "[ab].txt", False),
        ("src/*.py", "src/*.js", False),
        ("src/", "docs/", False),
        ("*.py", "*.md", False),
    ],
)
def test_overlap(first, second, expected):
    assert overlap((first,), (second,)) == overlap((second,), (first,)) == expected


def test_work_is_spread_over_the_executors_that_have_the_role():
    executors = {"a": {}, "b": {}, "docs": {"roles": "docs"}, "off": {"enabled": False}}
    starts = actions(Start, task(1), task(2), executors=executors)
    assert [each.route.executor for each in starts] == ["a", "b"]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ({"status": "redy"}, "did you mean ready?"),
        ({"status": "merged"}, "has not run yet"),
        ({"status": "approved"}, "has not run yet"),
        ({"assigned_to": "nobody"}, "no executor named nobody"),
    ],
)
def test_why_says_what_is_wrong(note, expected):
    assert expected in view(task(**note)).why
    assert started(task(**note)) == []


def test_feedback_counts_after_five_seconds_or_with_a_tick():
    record = {"attempts": (attempt(),), "branch": OFFERED, "feedback_since": NOW}
    typing = task(status="rejected", attempt=1, feedback="Half a", facts=record)
    assert decide(facts_of(typing), NOW + 4).wake_at == NOW + 5
    assert (started(typing, now=NOW + 4), started(typing, now=NOW + 5)) == ([], ["T-001"])

    review = {"review": Review(reject=True, feedback="All"), "feedback_since": NOW}
    record["attempts"] = (attempt(review=review | {"reject_since": NOW}),)
    assert started(task(status="review", attempt=1, facts=record)) == []
    record["attempts"] = (attempt(review=review | {"reject_since": NOW + 0.1}),)
    assert started(task(status="review", attempt=1, facts=record)) == ["T-001"]


def test_a_note_being_typed_in_gets_its_write_three_seconds_later():
    typing = task(status="draft")
    typing = TaskFacts(typing.id, "app", NoteVersion("T.md", typed_at=NOW), typing.note)
    assert actions(Edit, typing, now=NOW + 2.9) == []
    assert len(actions(Edit, typing, now=NOW + 3)) == 1


def test_an_old_approval_merged_by_sync_with_a_new_commit_line_merges_nothing():
    attempts = attempt(1, verdict="conflict"), attempt(2, cause="conflict")
    record = {"attempts": attempts, "branch": Branch("c2", 2, {1: "c1", 2: "c2"})}
    assert actions(Land, task(status="approved", attempt=2, commit="c2", facts=record)) == []


@pytest.mark.parametrize(
    ("gone", "stops"),
    [({"missing_since": NOW - 59}, []), ({"missing_since": NOW - 60}, ["cancelled"]), ({}, [])],
)
def test_only_a_note_missing_for_a_minute_cancels_its_work(gone, stops):
    running = {"note": None, "run": Run(1, "any", stage="work", job_running=True), "last_run": 1}
    assert [each.stop for each in actions(Advance, task(facts=running | gone))] == stops


def test_a_cancel_counts_even_from_an_old_copy_of_the_note():
    running = {"run": Run(2, "any", stage="work", job_running=True), "last_run": 2}
    assert actions(Advance, task(status="cancelled", facts=running))[0].stop == "cancelled"


@pytest.mark.parametrize(
    ("seen", "path", "expected"),
    [
        (TaskLocation("app", "A.md"), "A.md", "T-001"),
        (TaskLocation("app", "A.md", "body"), "Moved.md", "T-001"),
        (TaskLocation("app", "A.md", "other"), "B.md", "T-002"),
        (TaskLocation("app", "A.md", "body", missing_since=1), "A.md", "T-002"),
    ],
)
def test_a_note_without_an_id(seen, path, expected):
    found = identify([Candidate(path, "app", None, "body")], {"T-001": seen}, {}, [], NOW)
    assert [i for i, each in found.locations.items() if each.missing_since is None] == [expected]
