"""Matches an executor's replies to the comments of the last review."""

from collections.abc import Callable

from vault_council._replies.comment_replies import FEEDBACK, replies_in
from vault_council._tasks.record import AttemptResult


def with_replies(
    findings: AttemptResult, report: str, message: str, clean: Callable[[str], str]
) -> AttemptResult:
    """Moves the replies out of the summary, and beside their comments.

    Those that the summary lacks are looked for in the whole REPORT.md, and in the final message.
    A reply from an earlier attempt stands until another replaces it.
    """
    review = findings.second_round
    if review is None or not (review.comments or review.feedback):
        return findings
    places = [(each.comment.path, each.comment.line) for each in review.comments]
    in_summary, summary = replies_in(findings.summary, places)
    elsewhere = replies_in(message, places)[0] | replies_in(report, places)[0]
    replies = {number: clean(text) for number, text in elsewhere.items()} | in_summary
    comments = tuple(
        each.replace(reply=replies.get(number, each.reply))
        for number, each in enumerate(review.comments, 1)
    )
    on_feedback = replies.get(FEEDBACK, review.feedback_reply)
    review = review.replace(comments=comments, feedback_reply=on_feedback)
    is_shown = review.feedback or FEEDBACK not in in_summary
    return findings.replace(second_round=review, summary=summary if is_shown else findings.summary)
