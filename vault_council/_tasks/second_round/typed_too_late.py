"""Notices what was typed in a report after its rejection had been sent."""

from vault_council._core.facts import TaskFacts
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.second_round.follow_up import review_in


def with_late_words_flagged(vault: Vault, task: TaskFacts, run: AttemptRecord) -> AttemptRecord:
    """Flags an attempt whose executor lacked some of the rejected report's feedback."""
    rejected = next((a for a in task.attempts if a.report.attempt == run.number - 1), None)
    if rejected is None or run.request.cause != "rejected":
        return run
    review = review_in(vault, rejected)  # which cannot find comments outside the diffs
    sent = [each.text for each in run.request.line_comments if not each.section]
    new = [each.text for each in review.comments if each.text not in sent]
    # Without its record, a comment that looks like code may be misread as another.
    is_finished_later = any(text.startswith(tuple(sent)) for text in new)
    has_more = len(review.comments) > len(sent) or is_finished_later
    if not has_more and review.feedback in run.request.feedback:
        return run
    flag = (
        f"Feedback came too late: you typed more in attempt {rejected.report.attempt} after this"
        " one had begun. It is sent with the next attempt."
    )
    return run.replace(findings=run.findings.with_flag(flag))
