"""Gathers what a review adds to a brief: the person's own texts, and other models' findings."""

from collections.abc import Iterator, Sequence

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import AttemptFacts, QuestionFacts, TaskFacts
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.diff_comments import as_text
from vault_council._notes.replies import Review
from vault_kit.inert import without_gaps

TypedIn = tuple[str, str]  # the path of a note, and what the person typed there

_OTHER_REVIEWS = {"Second opinion": "The second opinion", "Findings": "The panel's findings"}


def typed_feedback(
    task: TaskFacts,
    request: AttemptRequest,
    unmerged: Sequence[AttemptFacts],
    privacy_filter: PrivacyFilter,
) -> Iterator[TypedIn]:
    """Yields the new feedback, and then the earlier, which still holds."""
    yield (task.latest or task).page.path, request.feedback
    for path in (each.page.path for each in reversed(unmerged)):
        yield path, privacy_filter.section(path, "What you asked for")


def typed_answers(questions: Sequence[QuestionFacts]) -> Iterator[TypedIn]:
    """Yields the answers, newest first. A ticked option is left out, since a model wrote it."""
    for asked in reversed(questions):
        yield asked.page.path, without_gaps(asked.question.answer)
        yield asked.page.path, asked.answer.text if asked.answer.send else ""


def other_reviews(
    request: AttemptRequest, unmerged: Sequence[AttemptFacts], privacy_filter: PrivacyFilter
) -> dict[str, str]:
    """Returns the second opinion and the panel's findings on the work that was last rejected."""
    rejected = [each for each in unmerged if each.report.verdict == "rejected"]
    if request.cause == "rejected":  # its verdict is written only once this attempt has begun
        rejected += unmerged[-1:]
    if not rejected:
        return {}
    path, report = rejected[-1].page.path, rejected[-1].report
    said = {
        title: privacy_filter.section(path, heading)
        for heading, title in _OTHER_REVIEWS.items()
        if heading != "Second opinion" or report.opinion  # or it only says that none was given
    }
    return {title: text for title, text in said.items() if text}


def not_yet_sent(review: Review, sent: Sequence[str]) -> str:
    """Returns the feedback and the comments of a report that none of the `sent` texts holds."""

    def is_new(text: str) -> bool:
        return not any(text in each for each in sent)

    feedback = review.feedback if is_new(review.feedback) else ""
    return f"{feedback}\n\n{as_text(c for c in review.comments if is_new(c.text))}".strip()
