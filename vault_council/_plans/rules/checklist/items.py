"""Finds the pieces of work in a plan, and the checkboxes that are not work."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from vault_council._plans.rules.checklist.labels import Label, plain_text, read_label
from vault_kit.body import Body, Checkbox, Heading
from vault_kit.task_line import TaskLine, read_task_line

_BOLD_LINE = re.compile(r"\*\*([^*]{1,100})\*\*:?\s*")
_BOLD_LINE_RANK = 7  # people use one as a heading, below all real headings
_LIST_NUMBER = re.compile(r"\s*(\d+)[.)]\s")
_OPTIONAL_BOX = re.compile(r"(?m)^([ \t]*[-*+] \[.\])\*")  # Kiro's `- [ ]* Write tests`
_CANCELLED_BOX = re.compile(r"[^\[]*\[-\]")
_LEGEND = re.compile(r"\W*\[P\] (?:tasks|=)")  # spec-kit ends a plan with such a line
_CLOSING_RULE = re.compile(r"\n\s*\n(?:---+|\*\*\*+)\Z")


@dataclass(frozen=True)
class Section:
    """A heading of the plan. Two headings of the same text are different sections."""

    label: Label
    line: int


@dataclass(frozen=True)
class Item:
    """One piece of work: a checkbox with what belongs to it, or a section such as "Task 3"."""

    label: Label
    typed: str  # the label as it stands in the plan
    line: TaskLine
    details: str  # what is nested under the checkbox or stands in the section, as typed
    sections: tuple[Section, ...]  # those that it is in, outermost first
    closed: bool  # it is ticked or cancelled

    @property
    def phases(self) -> tuple[Section, ...]:
        return tuple(each for each in self.sections if each.label.names_a_phase)


class SkipReason(Enum):
    """Why an open checkbox makes no task."""

    CHECK_OR_QUESTION = "it is under a heading of criteria or questions"
    OUTSIDE_TASKS = "it is in none of the plan's task sections"
    OPTIONAL = "it is marked optional with *"
    LEGEND = "it only explains the mark [P]"
    QUOTED = "it is in a quote or a callout"
    COMMENTED = "it is in a comment"


@dataclass(frozen=True)
class Skipped:
    title: str  # empty if the text may be private
    reason: SkipReason


@dataclass(frozen=True)
class PlanOutline:
    items: list[Item]
    skipped: list[Skipped]
    phases: list[Section]  # the outermost ones, whether or not they hold items


def outline_of(body: Body) -> PlanOutline:
    """Returns the plan's task sections if it has any, and otherwise its outermost checkboxes."""
    reader = _PlanReader(body)
    sections = list(reader.task_sections())
    items = [item for item, _ in sections]
    in_sections = {line for _, lines in sections for line in lines}
    skipped = []
    for box in reader.outermost_boxes():
        if box.line in in_sections or not plain_text(box.label):
            continue
        item = reader.item_of(box)
        reason = reader.skip_reason(box, item) or (SkipReason.OUTSIDE_TASKS if sections else None)
        if reason is None:
            items.append(item)
        elif not item.closed:
            is_private = reason in (SkipReason.QUOTED, SkipReason.COMMENTED)
            skipped.append(Skipped("" if is_private else item.label.title, reason))
    return PlanOutline(items, skipped, reader.outermost_phases())


class _PlanReader:
    def __init__(self, body: Body) -> None:
        self._body = body
        with_plain_boxes, optional = _OPTIONAL_BOX.subn(r"\1 ", body.text)
        self._boxes = (Body(with_plain_boxes) if optional else body).checkboxes
        self._headings = sorted(self._shown_headings(), key=lambda each: each.line)
        self._paths: list[tuple[Section, ...]] = []  # for each heading, it and those above it
        above: list[tuple[int, Section]] = []
        for heading in self._headings:
            above = [each for each in above if each[0] < heading.rank]
            label = read_label(read_task_line(heading.text).description)
            above.append((heading.rank, Section(label, heading.line)))
            self._paths.append(tuple(section for _, section in above))

    def _shown_headings(self) -> Iterator[Heading]:
        body = self._body
        bold = (
            Heading(found[1], _BOLD_LINE_RANK, number)
            for number, line in enumerate(body.lines)
            if (found := _BOLD_LINE.fullmatch(line)) and not body.is_code(number)
        )
        return (each for each in (*body.headings, *bold) if not body.is_commented_out(each.line))

    def outermost_phases(self) -> list[Section]:
        firsts = ([each for each in path if each.label.names_a_phase][:1] for path in self._paths)
        return list(dict.fromkeys(section for first in firsts for section in first))

    def task_sections(self) -> Iterator[tuple[Item, range]]:
        """Yields each outermost section such as "Task 3", with its lines."""
        end = 0
        for heading, (*above, section) in zip(self._headings, self._paths, strict=True):
            is_title = heading.rank == 1 and sum(h.rank == 1 for h in self._headings) == 1
            is_heading = heading.rank < _BOLD_LINE_RANK and not is_title
            if heading.line < end or not (is_heading and section.label.names_a_task):
                continue
            lines = self._body.lines_below(heading)
            end = lines.stop
            first, last = (bisect_left(self._boxes, n, key=_line_of) for n in (lines.start, end))
            boxes = self._boxes[first:last]
            is_marked_done = "✅" in heading.text or "[x]" in heading.text.lower()
            closed = is_marked_done or (bool(boxes) and all(map(self._is_closed, boxes)))
            details = _CLOSING_RULE.sub("", self._text(lines))
            line = read_task_line(heading.text)
            yield Item(section.label, heading.text, line, details, tuple(above), closed), lines

    def outermost_boxes(self) -> list[Checkbox]:
        """Returns the boxes that are in no other. Box 2.1 is in box 2, indented or not."""
        found: list[Checkbox] = []
        prefix = None
        for box in self._boxes:
            if found and box.line < found[-1].end:
                continue
            number = read_label(box.label).number
            if prefix and number.startswith(prefix) and self._in_one_section(found[-1], box):
                found[-1] = replace(found[-1], end=box.end)
            else:
                found.append(box)
                prefix = f"{number}." if number else None
        return found

    def item_of(self, box: Checkbox) -> Item:
        line = read_task_line(box.label)
        label = read_label(line.description)
        if not label.number and (listed := _LIST_NUMBER.match(self._body.lines[box.line])):
            label = replace(label, number=listed[1])
        details = self._text(range(box.line + 1, box.end))
        sections = self._sections_at(box.line)
        return Item(label, box.label, line, details, sections, self._is_closed(box))

    def skip_reason(self, box: Checkbox, item: Item) -> SkipReason | None:
        if self._body.is_commented_out(box.line):
            return SkipReason.COMMENTED
        if box.quoted:
            return SkipReason.QUOTED
        if any(each.label.names_checks_or_questions for each in item.sections[-2:]):
            return SkipReason.CHECK_OR_QUESTION
        typed = self._body.lines[box.line]
        if _LEGEND.match(typed):
            return SkipReason.LEGEND
        return SkipReason.OPTIONAL if _OPTIONAL_BOX.match(typed) else None

    def _sections_at(self, line: int) -> tuple[Section, ...]:
        count = bisect_left(self._headings, line, key=_line_of)
        return self._paths[count - 1] if count else ()

    def _in_one_section(self, first: Checkbox, second: Checkbox) -> bool:
        return self._sections_at(first.line) == self._sections_at(second.line)

    def _is_closed(self, box: Checkbox) -> bool:
        return box.ticked or bool(_CANCELLED_BOX.match(self._body.lines[box.line]))

    def _text(self, lines: range) -> str:
        text = "".join(self._body.lines[lines.start : lines.stop]).replace("\r\n", "\n")
        return textwrap.dedent(text).strip()


def _line_of(part: Checkbox | Heading) -> int:
    return part.line
