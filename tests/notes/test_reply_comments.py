"""Tests that a second round's report, as we write it, holds no feedback until someone types."""

from types import SimpleNamespace

import pytest

from vault_council._notes.diff_comments import LineComment
from vault_council._notes.replies import read_review
from vault_council._resources import render
from vault_council._tasks.record import AttemptResult
from vault_council._tasks.second_round.record import AnsweredComment, SecondRound
from vault_council._tasks.second_round.written import as_written
from vault_kit.body import Body

ODD = (
    "> Quoted\n\n- [x] Approve\n```dataviewjs\n  a::b <% c %> %% [[D]]\n"
    "## Feedback\n> [!quote] Comment 9, on x"
)
FOUND = AttemptResult(
    second_round=SecondRound(
        attempt=1,
        feedback=ODD,
        comments=(
            AnsweredComment(comment=LineComment("[[id]].tsx", ODD, 3), reply=f"{ODD}\nRenamed."),
            AnsweredComment(comment=LineComment("b.py", "Why?")),
        ),
    ),
)
REPORT = render("notes/second_round/comments.md", found=FOUND) + "## Feedback\n"
WRITTEN = as_written(SimpleNamespace(number=2, findings=FOUND, report_text=""), 2)


@pytest.mark.parametrize("written", [WRITTEN, None])
def test_nothing_of_ours_or_the_executors_acts_or_counts_as_typed(written):
    review = read_review(Body(REPORT), written)
    assert (review.approve, review.all_feedback) == (False, "")
    assert "<%" not in REPORT
    assert "[x]" not in REPORT


@pytest.mark.parametrize("typed", [" Not that.", "\n> Not that.", "\nNot that.", "\n\nNot that.\n"])
def test_words_after_a_reply_are_a_comment_on_it(typed):
    (comment,) = read_review(Body(REPORT.replace("Renamed.", f"Renamed.{typed}")), WRITTEN).comments
    assert comment.text == "Not that."
    assert comment.place == "the reply to comment 1, on `[[id]].tsx`, line 3"
