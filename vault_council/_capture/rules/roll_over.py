"""Tells what a roll-over did to the lines nested under a tagged line from what the person did.

By default, Rollover Daily Todos copies every open checkbox of a note at its own indentation, and
nothing else. So a copy lacks the plain lines that were under it. It also gains the checkboxes of a
later item that was not copied, which may have nothing to do with the task.
"""

import re
from collections.abc import Collection, Sequence

from vault_council._capture.rules.lines import shown_text
from vault_council._capture.rules.wording import is_open_box, is_reworded
from vault_kit.inert import without_gaps
from vault_kit.task_line import read_task_line

_LIST_MARKS = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(?:\[.\]\s+)?")


def words_of(line: str) -> str:
    """Returns what stays the same in a nested line when it is moved, ticked or made inert."""
    label = _LIST_MARKS.sub("", shown_text(without_gaps(line)), count=1)
    return " ".join(re.findall(r"\w+", read_task_line(label).description))


def left_behind(before: Sequence[str], copied: Sequence[str]) -> list[str]:
    """Returns those of a line's earlier nested lines that its copy lacks through a roll-over."""
    if not copied:
        return list(before)
    plain = [each for each in before if not is_open_box(each)]
    plain_in_copy = [each for each in copied if not is_open_box(each)]
    was_copied_whole = any(is_reworded(old, new) for old in plain for new in plain_in_copy)
    return [] if was_copied_whole else plain


def strays(copied: Sequence[str], task_text: str, earlier_notes: Collection[str]) -> list[str]:
    """Returns the nested lines of a copy that may have belonged to another item.

    `earlier_notes` has the text of the other notes that still have the line. If there is none, any
    new checkbox may have.
    """
    known = set(map(words_of, task_text.splitlines()))
    elsewhere = {words_of(line) for text in earlier_notes for line in text.splitlines()}
    found: list[str] = []
    for line in copied:
        words = words_of(line)
        may_be_stray = words in elsewhere or not earlier_notes
        if words not in known and may_be_stray and (found or is_open_box(line)):
            found.append(line)
    return found
