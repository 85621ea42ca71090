"""Recalls what a report was written with, so that what was typed in it can be told apart."""

from vault_council._notes.diff_callouts import (
    CHANGES,
    OTHER_TEXT,
    SCOPE,
    SINCE_REVIEW,
    WrittenParts,
)
from vault_council._notes.reply_comments import YOUR_COMMENTS
from vault_council._tasks.record import AttemptRecord


def as_written(run: AttemptRecord | None, attempt: int) -> WrittenParts:
    """Returns the parts of an attempt's report as we wrote them, if this machine has them."""
    if run is None or run.number != attempt:
        return {}
    parts = {(CHANGES, path): patch for path, patch in run.findings.diffs}
    parts |= {(SCOPE, path): patch for path, patch in run.findings.aside_diffs}
    if run.report_text:
        parts[OTHER_TEXT] = run.report_text
    if review := run.findings.second_round:
        since = review.changes.diffs if review.changes else ()
        parts |= {(SINCE_REVIEW, path): patch for path, patch in since}
        parts[YOUR_COMMENTS, ""] = f"{review.feedback}\n{review.feedback_reply}"
        for number, each in enumerate(review.comments, 1):
            parts[YOUR_COMMENTS, str(number)] = f"{each.comment.text}\n{each.reply}"
    return parts
