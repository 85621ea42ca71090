"""Reads what the user has ticked and typed in a question or a report."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from vault_council._notes.diff_callouts import OTHER_TEXT, WrittenParts
from vault_council._notes.diff_comments import LineComment, as_text, read_comments
from vault_council._notes.reply_comments import exchanges_in, read_responses
from vault_council._notes.section_comments import read_section_comments
from vault_kit import inert
from vault_kit.body import Body, Checkbox

APPROVE, REJECT, SEND, REMEMBER = "Approve", "Reject", "Send", "Remember this"
WIDEN = "Widen the scope and keep them"
GRANT_SCOPE = "Widen the scope as asked"
ANSWER, FEEDBACK, OPTIONS = "Answer", "Feedback", "Options"
_PICK = "Pick "
_NAME = re.compile(r" \([A-Za-z0-9-]+\)$")  # of the task, at the end of a box
_TICKED_REJECT = re.compile(rf"\[x\] {REJECT}", re.IGNORECASE)
_PLAIN_VERDICT = re.compile(rf"- \[.\] (?:{APPROVE}|{REJECT})")
# Our own lines above a report's first section, and the empty box that Enter makes after a box.
_OUR_OPENING = re.compile(
    r"# |>|To reject, first type under |Answer in \[|It is built on |- \[ \]\s*$"
)


@dataclass(frozen=True)
class Review:
    """What the user has ticked and typed in a report."""

    approve: bool = False
    reject: bool = False
    feedback: str = ""
    pick: str = ""  # the race entry that the user picked instead
    widen: bool = False
    comments: tuple[LineComment, ...] = ()
    grant_scope: bool = False

    @property
    def comments_text(self) -> str:
        return as_text(self.comments)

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


def read_review(body: Body, written: WrittenParts | None = None) -> Review:
    """Reads a report. Words typed beside or around Approve and Reject count as feedback."""
    race = body.section("Race") or range(0)
    picks = (
        box.words for box in body.checkboxes if box.ticked and box.line in race and not box.quoted
    )
    pick = _NAME.sub("", next(picks, "")).removeprefix(_PICK)
    approve, reject, widen = map(body.is_ticked, (APPROVE, REJECT, WIDEN))
    boxes = _our_boxes(body, APPROVE, REJECT)
    all_boxes = boxes | _our_boxes(body, WIDEN, GRANT_SCOPE)
    at_the_top = _typed_at_the_top(body, boxes)
    around = Body(body.text_of(at_the_top)).without_comments().strip()
    typed = f"{_typed_under(body, FEEDBACK, all_boxes)}\n\n{around}".strip()
    comments = (*read_responses(body, written), *read_comments(body, written))
    if written and OTHER_TEXT in written:
        taken = {*at_the_top, *(box.line for box in all_boxes), *_lines_read_elsewhere(body)}
        comments += tuple(read_section_comments(body, written[OTHER_TEXT], taken))
    return Review(approve, reject, typed, pick, widen, comments, body.is_ticked(GRANT_SCOPE))


def may_hold_feedback(report: str) -> bool:
    """Returns whether a report may be rejected or have text under Feedback, without parsing it."""
    below = report.rpartition(f"\n## {FEEDBACK}")[2]
    return bool(_TICKED_REJECT.search(report) or _PLAIN_VERDICT.sub("", below).strip())


def read_answer(body: Body, work_id: str = "") -> Answer:
    """Reads a question of the task, plan or meeting with that id."""
    own_words = body.section(ANSWER) or range(0)
    listed = body.section(OPTIONS) if own_words else None  # an option may begin with "Send"
    ours = {
        box: label
        for box, label in _our_boxes(body, SEND, REMEMBER).items()
        if box.line not in (listed or ())
    }
    options = tuple(
        option_of(box, work_id)
        for box in body.checkboxes
        if box.ticked and not box.quoted and box not in ours and box.line not in own_words
    )
    ticked = {label for box, label in ours.items() if box.ticked}
    return Answer(options, _typed_under(body, ANSWER, ours), SEND in ticked, REMEMBER in ticked)


def option_of(box: Checkbox, work_id: str) -> str:
    """Returns an option as it was offered, followed by any words that were typed after it."""
    return inert.without_gaps(box.words).replace(f" ({work_id})", "")


def _our_boxes(body: Body, *labels: str) -> dict[Checkbox, str]:
    return {box: label for label in labels for box in body.boxes_labelled(label)}


def _lines_read_elsewhere(body: Body) -> set[int]:
    """Returns the lines of the replies, and those from the heading of the feedback on."""
    feedback = body.section(FEEDBACK)
    below = () if feedback is None else range(feedback.start - 1, len(body.lines))
    replies = (line for _, lines in exchanges_in(body) for line in lines)
    return {*replies, *below}


def _typed_at_the_top(body: Body, boxes: Collection[Checkbox]) -> list[int]:
    """Returns the lines typed around the boxes that open a report, above its first section."""
    top = takewhile(lambda pair: not pair[1].startswith("## "), enumerate(body.lines))
    # What stands above the headline was put there by a plugin, such as a banner.
    below = dropwhile(lambda pair: not pair[1].startswith("> [!"), top)
    ours = {box.line for box in boxes}
    return [n for n, line in below if n not in ours and not _OUR_OPENING.match(line)]


def _typed_under(body: Body, heading: str, our_boxes: Mapping[Checkbox, str]) -> str:
    """Returns what is typed beside our checkboxes and after a heading, without comments.

    The heading is the last one that we write, so the user's own headings below it are included.
    """
    section, ours = body.section(heading), {box.line for box in our_boxes}
    below = range(section.start, len(body.lines)) if section is not None else ()
    beside = (box.typed_after(label) for box, label in our_boxes.items())
    parts = (body.text_of([line for line in below if line not in ours]), *beside)
    typed = (inert.restore(Body(part).without_comments().strip()) for part in parts)
    return "\n\n".join(filter(None, typed))
