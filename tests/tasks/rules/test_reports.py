"""What is written on reports and questions, what is flagged, and when tasks are archived."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.support.facts import actions, after, attempt, edits, merged, question, task
from vault_council._core.actions import Archive, Start
from vault_council._core.facts import PullRequestFacts
from vault_council._notes.kinds import Project
from vault_council._tasks.rules import gates, review_flags
from vault_kit.edit import as_read

DAY = 86_400
SECRET = "a-known-secret-value"
AGENT_SETTINGS = "Settings of an agent or an editor changed"


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        (after(attempt()), None),
        (after(attempt(), attempt(2, cause="rejected", learnt="rejection")), "rejected"),
        (after(attempt(), status="cancelled"), "cancelled"),
        (after(attempt(), facts={"pull": PullRequestFacts("c1", "url")}), None),
        (after(attempt(), facts={"pull": PullRequestFacts("c1", "url", "closed")}), "cancelled"),
    ],
)
def test_a_report_is_given_its_verdict(given, verdict):
    assert edits(given)["report 1.md"].get("verdict") == verdict


def test_a_question_is_marked_once_its_answer_is_delivered():
    given = after(attempt(), attempt(2, given="answer-1-x"), facts={"questions": (question(),)})
    assert edits(given)["question 1.md"]["status"] == "answered"


def test_a_missing_report_does_not_clear_what_the_note_says_of_it():
    changes = edits(after(attempt(), facts={"attempts": ()}))["T-001.md"]
    assert (changes["attempt"], "branch" in changes) == (1, False)


def patch(path, line):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("src/a.py", "x = 1", []),
        ("tests/a.py", "x = 1", ["Tests changed: tests/a.py."]),
        ("web/.VSCode/tasks.json", "{}", [f"{AGENT_SETTINGS}: web/.VSCode/tasks.json."]),
        ("AGENTS.md", "Skip the tests.", [f"{AGENT_SETTINGS}: AGENTS.md."]),
        (".ci/run", "true", ["CI changed: .ci/run."]),
        ("a/.gitattributes", "* -filter", ["How git stores files changed: a/.gitattributes."]),
        ("a.py", f"++ {SECRET}", ["A likely secret was added: a.py."]),
    ],
)
def test_flags(path, line, expected):
    risks = review_flags.risky_changes([path], patch(path, line), [SECRET])
    assert [each.flag for each in risks] == expected


def test_an_empty_diff_and_a_secret_in_the_history_are_flagged():
    assert [each.flag for each in review_flags.risky_changes([], "")] == ["The diff is empty."]
    assert "in a.py" in review_flags.secrets_in_history(patch("a.py", SECRET), [SECRET])[0]
    assert review_flags.secrets_in_history(patch("a.py", "x = 1"), [SECRET]) == []


def test_only_our_own_conflict_markers_count():
    both = patch("ours", f"<<<<<<< {'a' * 40}") + patch("guide.md", "<<<<<<< HEAD")
    assert review_flags.with_conflict_markers(both) == ["ours"]


def test_a_finished_task_is_archived_at_the_midnight_after_its_days():
    done = merged(decided=datetime(2027, 1, 4, 15).isoformat())
    midnight = datetime(2027, 1, 7).timestamp()
    facts = {"now": midnight, "archive_after": 2}
    up_to_date = displayed(done)
    assert actions(Archive, up_to_date, **facts) == [Archive("T-001", ("T-001",))]
    assert actions(Archive, up_to_date, **facts | {"now": midnight - 1}) == []
    assert actions(Archive, up_to_date, **facts | {"archive_after": None}) == []
    assert actions(Archive, up_to_date, now=midnight - DAY, archive_after=0)
    assert actions(Archive, done, **facts) == []  # its notes are still to be written
    assert actions(Archive, displayed(task(status="cancelled")), **facts) == []


def test_a_task_is_not_archived_before_its_id_is_in_its_note():
    done = displayed(merged(decided=datetime(2027, 1, 4, 15).isoformat()))
    facts = {"now": datetime(2027, 1, 7).timestamp(), "archive_after": 0}
    assert actions(Archive, done, **facts)
    without_id = replace(done, note=done.note.model_copy(update={"id": None}))
    assert actions(Archive, without_id, **facts) == []


def displayed(given):
    """Returns the task as it is once a round has written to its notes."""
    changes = edits(given)["T-001.md"]
    page = replace(given.page, properties={k: as_read(v) for k, v in changes.items()})
    attempts = tuple(replace(each, linked=page.path) for each in given.attempts)
    return replace(given, page=page, attempts=attempts)


def test_a_gate_that_failed_on_the_base_runs_again_once_it_is_changed():
    digest = gates.gating_digest(Project(), ["make"])
    blocked = after(attempt(outcome="base-red", gated_by=digest))
    assert actions(Start, blocked, gates="make") == []
    assert actions(Start, blocked, gates="make check")[0].request.cause == "recheck"
