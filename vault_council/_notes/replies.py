"""Reads what the user has ticked and typed in a question or a report."""

from dataclasses import dataclass

from vault_council._notes.diff_comments import LineComment, read_comments
from vault_kit import inert
from vault_kit.body import Body

APPROVE, REJECT, SEND, REMEMBER = "Approve", "Reject", "Send", "Remember this"
WIDEN = "Widen the scope and keep them"
ANSWER, FEEDBACK = "Answer", "Feedback"
_PICK = "Pick "


@dataclass(frozen=True)
class Review:
    """What the user has ticked and typed in a report."""

    approve: bool = False
    reject: bool = False
    feedback: str = ""
    pick: str = ""  # the race entry that the user picked instead
    widen: bool = False
    comments: tuple[LineComment, ...] = ()

    @property
    def comments_text(self) -> str:
        return "\n\n".join(map(str, self.comments))

    @property
    def all_feedback(self) -> str:
        """The feedback, followed by the comments in the diffs."""
        return f"{self.feedback}\n\n{self.comments_text}".strip()


@dataclass(frozen=True)
class Answer:
    """What the user has ticked and typed in a question."""

    options: tuple[str, ...] = ()  # the options that are ticked
    text: str = ""
    send: bool = False
    remember: bool = False


def pick_label(executor: str) -> str:
    """Returns the label of the box that picks this executor's entry in a race."""
    return f"{_PICK}{executor}"


def read_review(body: Body) -> Review:
    typed = _typed_under(body, FEEDBACK, APPROVE, REJECT)
    race = body.section("Race") or range(0)
    picks = (
        box.label for box in body.checkboxes if box.ticked and box.line in race and not box.quoted
    )
    pick = next(picks, "").removeprefix(_PICK)
    approve, reject, widen = (_ticked(body, label) for label in (APPROVE, REJECT, WIDEN))
    return Review(approve, reject, typed, pick, widen, read_comments(body))


def read_answer(body: Body) -> Answer:
    own_words = body.section(ANSWER) or range(0)
    ours = body.checkbox(SEND), body.checkbox(REMEMBER)
    options = tuple(
        inert.without_gaps(box.label)
        for box in body.checkboxes
        if box.ticked and not box.quoted and box not in ours and box.line not in own_words
    )
    typed = _typed_under(body, ANSWER, SEND, REMEMBER)
    return Answer(options, typed, _ticked(body, SEND), _ticked(body, REMEMBER))


def _ticked(body: Body, label: str) -> bool:
    box = body.checkbox(label)
    return box is not None and box.ticked


def _typed_under(body: Body, heading: str, *our_boxes: str) -> str:
    """Returns everything after a heading, without comments or our own checkboxes.

    The heading is the last one that we write, so the user's own headings below it are included.
    """
    section = body.section(heading)
    if section is None:
        return ""
    ours = {box.line for label in our_boxes if (box := body.checkbox(label))}
    typed = body.text_of([n for n in range(section.start, len(body.lines)) if n not in ours])
    return inert.restore(Body(typed).without_comments().strip())
