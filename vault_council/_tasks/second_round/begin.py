"""Works out which review a new attempt responds to."""

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import TaskFacts
from vault_council._notes.kinds import APPROVED_AND_SENT_BACK
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.lifecycle import is_merged
from vault_council._tasks.second_round.evidence import undisputed_claims
from vault_council._tasks.second_round.record import AnsweredComment, SecondRound


def second_round(
    task: TaskFacts, request: AttemptRequest, last: AttemptRecord | None
) -> SecondRound | None:
    """Returns the review that the attempt's report is compared with, if there has been one.

    An attempt that follows no review, such as a retry, takes over that of the attempt before it.
    """
    if (latest := task.latest) is None:
        return None
    report = latest.report
    found = last.findings if last and last.number == report.attempt else None
    comments = tuple(AnsweredComment(comment=each) for each in request.line_comments)
    asked = SecondRound(
        attempt=report.attempt, feedback=request.general_feedback, comments=comments
    )
    if is_merged(task):  # all of the new work is new to the reviewer
        return asked if request.feedback else None
    was_under_review = report.outcome not in ("running", "stopped") or bool(comments)
    if (request.feedback and was_under_review) or report.verdict in APPROVED_AND_SENT_BACK:
        claims = undisputed_claims(last, asked) if last and found else ()
        return asked.replace(commit=report.commit, fork=found.fork if found else "", claims=claims)
    earlier = found and found.second_round
    if not earlier:
        return None
    feedback = f"{earlier.feedback}\n\n{request.general_feedback}".strip()
    return earlier.replace(feedback=feedback, changes=None)


def unsent_warning(task: TaskFacts, request: AttemptRequest) -> tuple[str, ...]:
    """Returns a flag if the new attempt leaves behind words that were typed in the last report."""
    latest = task.latest
    if not (latest and latest.review.all_feedback) or request.feedback or latest.report.verdict:
        return ()
    return (
        f"Feedback was not sent: Reject was not ticked in attempt {latest.report.attempt}."
        " To send it, copy it to this report and reject that.",
    )
