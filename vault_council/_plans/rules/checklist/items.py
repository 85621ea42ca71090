"""Finds the pieces of work in a plan, and what might be taken for work but is not."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from vault_council._plans.rules.checklist.labels import Label, plain_text, read_label
from vault_council._plans.rules.checklist.samples import with_whole_samples
from vault_council._plans.rules.checklist.sections import (
    LIST_ITEM,
    Section,
    Sections,
    indentation,
    reads_as_heading,
)
from vault_council._plans.rules.checklist.work_without_boxes import work_without_boxes
from vault_kit.body import Body, Checkbox
from vault_kit.task_line import TaskLine, read_task_line

_LIST_NUMBER = re.compile(r"\s*(\d+)[.)]\s")
_OPTIONAL_BOX = re.compile(r"(?m)^([ \t]*[-*+] \[.\])\\?\*")  # Kiro's `- [ ]* Write tests`
_PARENT_WITHOUT_DASH = re.compile(r"(?m)^(?=\[[ xX]\] .*\n[ \t]+[-*+] \[.\])")  # `[ ] Export`
_CANCELLED_BOX = re.compile(r"[^\[]*\[-\]")
_KIRO_REFERENCE = re.compile(r"(?m)^\s*- _Requirements: ")
_MISTYPED_BOX = re.compile(r"\s*(?:(?:[-*+]|\d+[.)]) ?)?\[ {0,2}\](?!\() ?(\w.*)")
_REMARK = re.compile(r"\s*[-*+] \*\*[^*]+(?::\*\*|\*\*:)")  # as in `- **Note:** …`
_LEGEND = re.compile(r"\W*\[P\] ")  # spec-kit ends a plan with `- [P] tasks = different files`
_CLOSING_RULE = re.compile(r"\n\s*\n(?:---+|\*\*\*+)\Z")


@dataclass(frozen=True)
class Item:
    """One piece of work: a checkbox with what belongs to it, or a section such as "Task 3"."""

    label: Label
    typed: str  # the label as it stands in the plan
    line: TaskLine
    details: str  # what is nested under the checkbox or stands in the section, as typed
    steps: tuple[TaskLine, ...]  # the checkboxes in `details`
    sections: tuple[Section, ...]  # those that it is in, outermost first
    closed: bool  # it is ticked or cancelled

    @property
    def phases(self) -> tuple[Section, ...]:
        return tuple(each for each in self.sections if each.label.names_a_phase)

    @property
    def ids(self) -> list[str]:
        """The Tasks plugin's ids of the item and of its steps."""
        return [each.fields["id"] for each in (self.line, *self.steps) if "id" in each.fields]


class SkipReason(Enum):
    """Why a part of the plan makes no task."""

    CHECK_OR_QUESTION = "it is under a heading of criteria or questions"
    EXCLUDED = "its heading leaves it out of the plan"
    OUTSIDE_TASKS = "it is in none of the plan's task sections"
    OPTIONAL = "it is marked optional with *"
    LEGEND = "it only explains the mark [P]"
    QUOTED = "it is in a quote or a callout"
    COMMENTED = "it is in a comment"
    IN_CLOSED_ITEM = "it is a step of an item that is ticked or cancelled"
    NO_BOX = "it has no checkbox, which is written `- [ ] `"
    EMPTY_PHASE = "it holds no checkbox and no task section"
    WORK_WITHOUT_BOX = "it describes work, but holds no checkbox"
    NO_TASK_ID = "it has no id such as T001, as the plan's tasks have"


@dataclass(frozen=True)
class Skipped:
    title: str  # empty if the text may be private
    reason: SkipReason


@dataclass(frozen=True)
class PlanOutline:
    items: list[Item]
    skipped: list[Skipped]
    phases: list[Section]  # the outermost ones, whether or not they hold items
    openings: dict[Section, str]  # for each section of an item, its text above its first box
    dependency_sections: dict[
        Section, str
    ]  # those that stand apart from the items, with their text


def outline_of(body: Body) -> PlanOutline:
    """Returns the plan's task sections if it has any, and otherwise its outermost checkboxes."""
    return _PlanReader(body).outline()


class _PlanReader:
    def __init__(self, body: Body) -> None:
        self._typed_lines = body.lines
        if (mended := with_whole_samples(body.lines)) != body.text:
            body = Body(mended)
        self._body = body
        plain = _PARENT_WITHOUT_DASH.sub("- ", _OPTIONAL_BOX.sub(r"\1 ", body.text))
        self._boxes = (body if plain == body.text else Body(plain)).checkboxes
        self._outermost: list[Checkbox] = []
        for box in self._boxes:
            if not self._outermost or box.line >= self._outermost[-1].end:
                self._outermost.append(replace(box, end=self._end_of(box)))
        self._sections = Sections(body, self._outermost)

    def outline(self) -> PlanOutline:
        tasks = self._task_sections()
        items = [self._item_of_section(each) for each in tasks]
        in_tasks = {line for each in tasks for line in self._sections.lines_of(each)}
        skipped, boxes_of_items = list(self._sections_between(tasks)), []
        boxes = [e for e in self._joined_boxes() if e.line not in in_tasks and plain_text(e.label)]
        candidates = [self._item_of_box(box) for box in boxes]
        without_ids = _lists_without_ids(candidates)
        for box, item in zip(boxes, candidates, strict=True):
            reason = self._skip_reason(box, item) or (SkipReason.OUTSIDE_TASKS if tasks else None)
            if reason is None and item.sections in without_ids:
                reason = SkipReason.NO_TASK_ID
            if reason is None:
                items.append(item)
                boxes_of_items.append(box)
                skipped += self._open_steps(box) if item.closed else []
            elif not item.closed:
                is_private = reason in (SkipReason.QUOTED, SkipReason.COMMENTED)
                skipped.append(Skipped("" if is_private else item.label.title, reason))
        phases = self._outermost_phases()
        if not tasks:
            skipped += self._lines_without_boxes(boxes_of_items)
        with_items = {each for item in items for each in item.sections}
        box_lines = {box.line for box in self._boxes}
        openings = {each: self._sections.opening_of(each, box_lines) for each in with_items}
        apart = [e for e in self._sections.all if e not in with_items and e.line not in in_tasks]
        no_boxes = (e for e in apart if not self._boxes_in(self._sections.lines_of(e)))
        is_numbered = all(item.label.number for item in items)
        work = work_without_boxes(
            self._body, self._sections, set(no_boxes) - set(tasks), with_items, is_numbered
        )
        skipped += [Skipped(each.label.text, SkipReason.WORK_WITHOUT_BOX) for each in work]
        skipped += self._empty_phases([each for each in phases if each not in work], items)
        return PlanOutline(items, skipped, phases, openings, self._about_dependencies(apart))

    def _about_dependencies(self, sections: Iterable[Section]) -> dict[Section, str]:
        """Returns the text of the outermost of these sections that are about dependencies."""
        found: dict[Section, str] = {}
        for each in sections:
            is_outermost = found.keys().isdisjoint(self._sections.around(each.line))
            if each.label.names_dependencies and is_outermost:
                found[each] = self._text(self._sections.lines_of(each))
        return found

    def _end_of(self, box: Checkbox) -> int:
        """Returns the line after a box's item.

        To Markdown, an unindented line just below an item continues it. A mistyped box, or a line
        such as `Phase 2:`, is not meant to.
        """
        margin = indentation(self._body.lines[box.line])
        for number in range(box.line + 1, box.end):
            line = self._body.lines[number]
            is_unindented = indentation(line) <= margin and not self._body.is_code(number)
            if is_unindented and (_MISTYPED_BOX.match(line) or reads_as_heading(line)):
                return number
        return box.end

    def _outermost_phases(self) -> list[Section]:
        paths = (self._sections.around(each.line) for each in self._sections.all)
        firsts = ([each for each in path if each.label.names_a_phase][:1] for path in paths)
        return list(dict.fromkeys(section for first in firsts for section in first))

    def _task_sections(self) -> list[Section]:
        """Returns the outermost sections such as "Task 3".

        A line that is no real heading often just mentions a task. It counts only if it has steps
        below it, and no heading names a task.
        """
        top = [each for each in self._sections.all if each.rank == 1]
        title = top[0] if len(top) == 1 else None
        named = [each for each in self._sections.all if self._is_task(each) and each is not title]
        found = [each for each in named if each.has_real_heading]
        if not found and any(self._boxes_in(self._sections.lines_of(each)) for each in named):
            found = named
        tasks = set(found)
        return [each for each in found if tasks.isdisjoint(self._sections.around(each.line)[:-1])]

    def _is_task(self, section: Section) -> bool:
        """Under a heading such as "High priority", a number starts a task and not a phase."""
        parents = self._sections.around(section.line)[-2:-1]
        is_ranked = any(each.label.names_a_priority for each in parents)
        label = section.label
        return label.names_a_task or (is_ranked and bool(label.number) and not label.word)

    def _item_of_section(self, section: Section) -> Item:
        lines = self._sections.lines_of(section)
        boxes = self._boxes_in(lines)
        return Item(
            label=section.label,
            typed=section.typed,
            line=read_task_line(section.typed),
            details=_CLOSING_RULE.sub("", self._text(lines)),
            steps=tuple(read_task_line(box.label) for box in boxes),
            sections=self._sections.around(section.line)[:-1],
            closed=read_label(section.typed).is_marked_done
            or (bool(boxes) and all(map(self._is_closed, boxes))),
        )

    def _joined_boxes(self) -> list[Checkbox]:
        """Returns the boxes that are in no other. Box 2.1 is in box 2, indented or not."""
        found: list[Checkbox] = []
        prefix, around = None, self._sections.around
        for box in self._outermost:
            number = read_label(box.label).number
            if prefix and number.startswith(prefix) and around(found[-1].line) == around(box.line):
                found[-1] = replace(found[-1], end=box.end)
            else:
                found.append(box)
                prefix = f"{number}." if number else None
        return found

    def _item_of_box(self, box: Checkbox) -> Item:
        line = read_task_line(box.label)
        label = read_label(line.description)
        if not label.number and (listed := _LIST_NUMBER.match(self._body.lines[box.line])):
            label = replace(label, number=listed[1])
        below = range(box.line + 1, box.end)
        return Item(
            label=label,
            typed=box.label,
            line=line,
            details=self._text(below),
            steps=tuple(read_task_line(each.label) for each in self._boxes_in(below)),
            sections=self._sections.around(box.line),
            closed=self._is_closed(box) or label.is_struck_out,
        )

    def _skip_reason(self, box: Checkbox, item: Item) -> SkipReason | None:
        if self._body.is_commented_out(box.line):
            return SkipReason.COMMENTED
        if box.quoted:
            return SkipReason.QUOTED
        is_check = any(each.label.names_checks_or_questions for each in item.sections[-2:])
        if is_check and not (item.label.has_task_id and item.phases):
            return SkipReason.CHECK_OR_QUESTION
        if any(each.label.names_what_is_excluded for each in item.sections):
            return SkipReason.EXCLUDED
        typed = self._body.lines[box.line]
        if _LEGEND.match(typed):
            return SkipReason.LEGEND
        return SkipReason.OPTIONAL if _OPTIONAL_BOX.match(typed) else None

    def _open_steps(self, closed: Checkbox) -> Iterator[Skipped]:
        for box in self._boxes_in(range(closed.line + 1, closed.end)):
            if not (self._is_closed(box) or box.quoted or self._body.is_commented_out(box.line)):
                yield Skipped(_title(box.label), SkipReason.IN_CLOSED_ITEM)

    def _sections_between(self, tasks: Sequence[Section]) -> Iterator[Skipped]:
        """Yields each heading that stands among the task sections as one of them, but is none."""
        around, known = self._sections.around, set(tasks)
        places = {(each.rank, around(each.line)[:-1]) for each in tasks}
        parents = {parent for each in tasks for parent in around(each.line)}
        for each in self._sections.all if tasks else ():
            is_sibling = (each.rank, around(each.line)[:-1]) in places
            if (
                is_sibling
                and each.line > tasks[0].line
                and each not in known
                and each not in parents
            ):
                yield Skipped(each.label.title, SkipReason.OUTSIDE_TASKS)

    def _lines_without_boxes(self, boxes_of_items: Sequence[Checkbox]) -> Iterator[Skipped]:
        """Yields each mistyped box, and each plain list item that stands next to an item."""
        in_boxes = {line for box in self._outermost for line in range(box.line, box.end)}
        neighbours = {line for box in boxes_of_items for line in (box.line - 1, box.end)}
        headings = {each.line for each in self._sections.all}
        for number, text in enumerate(self._body.lines):
            if number in in_boxes or number in headings:
                continue
            found = _MISTYPED_BOX.match(text)
            if not found and number in neighbours and self._body.lines[number - 1].strip():
                found = None if _REMARK.match(text) else LIST_ITEM.match(text)
            if found and not (self._body.is_code(number) or self._body.is_commented_out(number)):
                yield Skipped(_title(found[1]), SkipReason.NO_BOX)

    def _empty_phases(self, phases: Sequence[Section], items: Sequence[Item]) -> Iterator[Skipped]:
        """Yields each phase with no work, if others of its kind have some."""
        used = {each for item in items for each in item.phases}
        kinds = {(each.rank, each.label.word) for each in used}
        for each in phases:
            is_unused = each not in used and (each.rank, each.label.word) in kinds
            if is_unused and not self._boxes_in(self._sections.lines_of(each)):
                yield Skipped(each.label.text, SkipReason.EMPTY_PHASE)

    def _boxes_in(self, lines: range) -> list[Checkbox]:
        first, last = (
            bisect_left(self._boxes, line, key=lambda box: box.line)
            for line in (lines.start, lines.stop)
        )
        return self._boxes[first:last]

    def _is_closed(self, box: Checkbox) -> bool:
        if _CANCELLED_BOX.match(self._body.lines[box.line]):  # to Kiro, it is in progress
            return not _KIRO_REFERENCE.search(self._text(range(box.line + 1, box.end)))
        return box.ticked

    def _text(self, lines: range) -> str:
        text = "".join(self._typed_lines[lines.start : lines.stop]).replace("\r\n", "\n")
        return textwrap.dedent(text).strip()


def _lists_without_ids(items: Sequence[Item]) -> set[tuple[Section, ...]]:
    """Returns the sections of the checklists that a plan of spec-kit's has besides its phases."""
    with_ids = [item for item in items if item.label.has_task_id]
    if 2 * len(with_ids) <= len(items):
        return set()
    others = {item.sections for item in items if not item.phases}
    return others - {item.sections for item in with_ids}


def _title(typed: str) -> str:
    return read_label(read_task_line(typed).description).title
