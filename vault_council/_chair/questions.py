"""Lists the open questions of a task, a plan or a meeting, as a chair is shown them."""

from dataclasses import dataclass

from vault_council._core.facts import MeetingFacts, QuestionFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._core.user_input import answer_to
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings.rules.lifecycle import open_questions
from vault_council._notes.replies import OPTIONS, option_of
from vault_kit.inert import restore
from vault_kit.links import title_of


@dataclass(frozen=True)
class UnansweredQuestion:
    """A question that has no answer yet."""

    name: str  # of its note, by which `council_answer` tells it from the others
    text: str
    options: tuple[str, ...]


def current_questions(work: WorkFacts) -> list[QuestionFacts]:
    """Returns the questions that the work's latest run has asked, answered or not."""
    if isinstance(work, MeetingFacts):
        return list(open_questions(work))
    return [each for each in work.questions if each.question.attempt == work.started]


def unanswered(work: WorkFacts) -> list[QuestionFacts]:
    return [each for each in current_questions(work) if not answer_to(each).text]


def read_question(asked: QuestionFacts, privacy_filter: PrivacyFilter) -> UnansweredQuestion | None:
    """Returns the question's words, or None if its note is withheld."""
    if (released := privacy_filter.release(asked.page.path)) is None:
        return None
    body = released.body
    listed, work_id = body.section(OPTIONS) or (), asked.question.task_id
    return UnansweredQuestion(
        title_of(asked.page.path),
        restore(body.text_of(body.section("Question"))),
        tuple(option_of(box, work_id) for box in body.checkboxes if box.line in listed),
    )
