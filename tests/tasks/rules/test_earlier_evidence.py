"""Which of a reviewed attempt's evidence a rework keeps."""

from pathlib import Path

import pytest

from vault_council._calls.record import ProjectContext
from vault_council._core.actions import AttemptRequest
from vault_council._git.repository import FileChange
from vault_council._knowledge.brief import Brief
from vault_council._notes.diff_comments import LineComment
from vault_council._notes.kinds import Project
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_council._tasks.second_round.evidence import claims_of, undisputed_claims
from vault_council._tasks.second_round.record import (
    AnsweredComment,
    ChangesSinceReview,
    SecondRound,
)

WHOLE = {"app.py": "+def retry(): pass", "tests/test_app.py": "+def test_retry(): retry()"}
CODE_EDITED = ("app.py", 1, "-def again(): pass\n+def retry(): pass")


def attempt(number, evidence, criterion, gates, review=None):
    findings = AttemptResult(
        outcome="done",
        summary=f"Did it.\n\n## Evidence\n\n1. {evidence}" if evidence else "Did it.",
        files=tuple(FileChange(path, 1, 0) for path in WHOLE),
        diffs=tuple(WHOLE.items()),
        second_round=review,
    )
    return AttemptRecord(
        task_id="T-001",
        number=number,
        title="Retry",
        request=AttemptRequest("ready"),
        began=0,
        context=ProjectContext(repo=Path("repo"), project=Project(gates=gates), privacy="internal"),
        brief=Brief(criteria=(criterion,)),
        findings=findings,
    )


def after_rework(
    *,
    claim="tests/test_app.py::test_retry passes",
    edits=(CODE_EDITED,),
    feedback="Rename it.",
    comments=(),
    criterion="It retries",
    gates=("pytest",),
    again="",
):
    answered = tuple(AnsweredComment(comment=each) for each in comments)
    review = SecondRound(attempt=1, feedback=feedback, comments=answered)
    review = review.replace(
        claims=undisputed_claims(attempt(1, claim, "It retries", gates), review)
    )
    if edits is not None:
        files = tuple(FileChange(path, 1, removed) for path, removed, _ in edits)
        diffs = tuple((path, diff) for path, _, diff in edits if diff)
        review = review.replace(changes=ChangesSinceReview(files=files, diffs=diffs))
    (found,) = claims_of(attempt(2, again, criterion, gates, review))
    return found


KEPT = {
    "other code was edited": {},
    "its file only grew": {"edits": [("tests/test_app.py", 0, "+def test_more(): pass")]},
    "nothing changed": {"claim": "I tried it by hand", "edits": [], "gates": ()},
    "a comment on other code": {"comments": [LineComment("app.py", "Why?", 1)]},
}
DROPPED = {
    "its file was edited": {"edits": [("tests/test_app.py", 1, "-assert a\n+assert b")]},
    "a test of it was deleted": {
        "claim": "test_retry and test_wait pass",
        "edits": [("tests/test_other.py", 1, "-def test_wait(): pass")],
    },
    "it names no code": {"claim": "I tried it by hand, e.g. on 3.12"},
    "no gate ran": {"gates": ()},
    "the criterion was reworded": {"criterion": "It retries twice"},
    "the changes are unknown": {"edits": None},
    "an edit was too long to keep": {"edits": [("app.py", 900, "")]},
    "the feedback quotes the criterion": {"feedback": "I doubt that it retries."},
    "the feedback names its test": {"feedback": "test_retry checks nothing."},
    "a comment among the criteria": {"comments": [LineComment("", "No.", section="Criteria")]},
}


@pytest.mark.parametrize("case", KEPT)
def test_evidence_that_still_stands_is_kept_as_the_earlier_attempt_s(case):
    found = after_rework(**KEPT[case])
    assert (bool(found.text), found.attempt) == (True, 1)


@pytest.mark.parametrize("case", DROPPED)
def test_evidence_in_doubt_is_dropped(case):
    assert after_rework(**DROPPED[case]).text == ""


def test_new_evidence_replaces_the_old():
    found = after_rework(again="test_twice passes")
    assert (found.text, found.attempt) == ("test_twice passes", 2)
