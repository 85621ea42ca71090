"""Takes our checkboxes out of a note once they can do nothing, so that no task query lists them."""

import re

from vault_council._notes import fields
from vault_council._notes.replies import APPROVE, OPTIONS, REJECT, REMEMBER, SEND, WIDEN
from vault_kit.body import Body, Checkbox
from vault_kit.edit import set_properties, with_body
from vault_kit.note import parse

# A report or a question has this property while it has boxes, so that no round must read its text.
HAS_BOXES = "has_boxes"

_CRITERIA = "Criteria"
_UNNAMED = (APPROVE, REJECT, SEND, REMEMBER, WIDEN)  # as an earlier version wrote them
_HOW_TO_REJECT = re.compile(r"To reject, first type under \[\[#Feedback\]\](?: or in a diff)?\.\s*")


def close_boxes(text: str) -> str:
    """Returns a report, a question or a task that we wrote, without open boxes of ours.

    A box that is ticked, or that has words typed after it, stays. An option that was not chosen
    becomes a plain list item, and a task's criteria are ticked.
    """
    note = parse(text)
    body, work_id = Body(note.body), str(note.properties.get("task_id"))
    is_task = fields.word(note.properties.get("council")) == "task"
    lines = _with_ticked_criteria(body) if is_task else _without_our_boxes(body, work_id)
    return set_properties(with_body(text, "".join(lines)), {HAS_BOXES: None})


def _with_ticked_criteria(body: Body) -> list[str]:
    lines, criteria = list(body.lines), body.section(_CRITERIA) or ()
    for box in _open_boxes(body):
        if box.line in criteria:
            lines[box.line] = lines[box.line].replace("[ ]", "[x]", 1)
    return lines


def _without_our_boxes(body: Body, work_id: str) -> list[str]:
    lines = ["" if _HOW_TO_REJECT.fullmatch(line) else line for line in body.lines]
    options, race = body.section(OPTIONS) or (), body.section("Race") or ()
    name = f" ({work_id})"
    for box in _open_boxes(body):
        if box.line in options:
            lines[box.line] = lines[box.line].replace("[ ] ", "", 1).replace(name, "", 1)
        elif box.words.endswith(name) or box.words in _UNNAMED or _is_pick(box, race):
            lines[box.line] = ""
    return lines


def _is_pick(box: Checkbox, race: range | tuple[()]) -> bool:
    return box.line in race and re.fullmatch(r"Pick \S+", box.words) is not None


def _open_boxes(body: Body) -> list[Checkbox]:
    return [box for box in body.checkboxes if not (box.ticked or box.quoted)]
