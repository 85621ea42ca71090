"""Works out when a person's answer or feedback counts, and whether it has been delivered."""

import re
from dataclasses import dataclass

from vault_council._core.facts import QuestionFacts, TaskFacts
from vault_kit.inert import without_gaps
from vault_kit.note import digest

QUIET_SECONDS = 3  # before we write to a note that someone typed in
SETTLE_SECONDS = 5  # Obsidian saves every two seconds, half-typed words included


@dataclass(frozen=True)
class TypedText:
    """Text from the person, the time from which it counts, and the receipts that identify it."""

    text: str = ""
    counts_at: float = 0
    receipts: tuple[str, ...] = ()


def feedback_receipt(text: str) -> str:
    """Returns the receipt that a report lists once its attempt has been given this feedback."""
    return f"feedback-{digest(text)}"


def feedback_used_in(task: TaskFacts) -> int | None:
    """Returns the number of the last attempt that was given the note's current `feedback`."""
    receipt = feedback_receipt(task.note.feedback) if task.note else None
    return next((a.report.attempt for a in task.attempts[::-1] if receipt in a.report.given), None)


def unsent_property(task: TaskFacts) -> str:
    """Returns the task's `feedback` property, unless an attempt has been given it."""
    return _uncommented(task.note.feedback) if task.note and feedback_used_in(task) is None else ""


def new_feedback(task: TaskFacts) -> TypedText:
    """Returns undelivered feedback from the task's property and from its latest report."""
    parts, receipts = [], []
    if task.note and task.note.feedback and feedback_used_in(task) is None:
        parts.append((unsent_property(task), task.feedback_since + SETTLE_SECONDS))
        receipts.append(feedback_receipt(task.note.feedback))
    if (latest := task.latest) and latest.review.all_feedback:
        # Unlike Send, Reject may be ticked first, and then shares a save with the first words.
        ticked = latest.reject_since if latest.reject_since > latest.feedback_since else None
        ticked = ticked if latest.review.reject else None
        parts.append((latest.review.all_feedback, _counts_at(latest.feedback_since, ticked)))
    return _joined(parts, tuple(receipts))


def answer_to(asked: QuestionFacts) -> TypedText:
    """Returns the answer from the ticked options, the `answer` property and the text sent."""
    parts = [(option, 0.0) for option in asked.answer.options]
    if asked.question.answer:
        parts.append((_uncommented(asked.question.answer), asked.property_since + SETTLE_SECONDS))
    if asked.answer.text and asked.answer.send:
        parts.append((asked.answer.text, _counts_at(asked.text_since, asked.send_since)))
    text = _joined(parts, ()).text
    return _joined(parts, (f"{_answer_prefix(asked)}{digest(text)}",))


def last_receipt(task: TaskFacts, asked: QuestionFacts) -> str | None:
    """Returns the receipt of the last delivered answer to this question, if there is one."""
    given = [receipt for attempt in task.attempts for receipt in attempt.report.given]
    return next((each for each in given[::-1] if each.startswith(_answer_prefix(asked))), None)


def _uncommented(text: str) -> str:
    """Removes closed `%%` comments. In a property, a lone `%%` hides nothing."""
    return without_gaps(re.sub(r"%%.*?%%", "", text, flags=re.DOTALL)).strip()


def _answer_prefix(asked: QuestionFacts) -> str:
    return f"answer-{asked.question.attempt}-"


def _counts_at(typed: float, ticked: float | None) -> float:
    """Returns when typed text counts: at once if a tick followed it, or else after a pause."""
    return 0 if ticked is not None and ticked >= typed else typed + SETTLE_SECONDS


def _joined(parts: list[tuple[str, float]], receipts: tuple[str, ...]) -> TypedText:
    if not parts:
        return TypedText()
    text = "\n\n".join(dict.fromkeys(text for text, _ in parts if text))
    return TypedText(text, max(at for _, at in parts), receipts)
