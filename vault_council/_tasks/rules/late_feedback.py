"""Notices feedback that was typed in a report after its work had merged."""

from collections.abc import Iterator

from vault_council._core.facts import Facts, Problem, TaskFacts
from vault_council._core.user_input import SETTLE_SECONDS, feedback_receipt
from vault_council._tasks.rules.lifecycle import is_merged, status_asked_for


def late_feedback_problems(facts: Facts) -> Iterator[Problem]:
    """Yields a hint for each merged task whose report is rejected, or has new feedback."""
    for task in facts.live.values():
        if task.latest and _has_late_feedback(task):
            text = (
                f"{task.id} has merged, so what you typed or ticked in its report was not sent."
                " To have it reworked with that feedback, set the task's status to ready."
                f" To undo the merge, run `council revert {task.id}`."
                " Otherwise delete the text and clear Reject."
            )
            typed_at = task.latest.page.typed_at + SETTLE_SECONDS
            title = "Feedback came after the merge"
            yield Problem(task.project, title, text, task.latest.page.path, typed_at)


def _has_late_feedback(task: TaskFacts) -> bool:
    assert task.latest
    report, review = task.latest.report, task.latest.review
    if report.verdict != "merged" or not (review.reject or review.all_feedback):
        return False
    if task.frozen or not is_merged(task) or status_asked_for(task) == "ready":
        return False
    # An earlier version made no follow-ups, so its reports hold words that are long settled.
    is_settled = not report.size and task.latest.page.typed_at <= (report.decided or 0)
    is_new = not is_settled and feedback_receipt(review.all_feedback) not in report.followed_up
    return review.reject or is_new
