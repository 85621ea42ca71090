"""Finds the sections of a plan: under headings, and under the lines that people use as headings."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from vault_council._plans.rules.checklist.labels import Label, read_label
from vault_kit.body import Body, Checkbox, Heading
from vault_kit.task_line import read_task_line

# The ranks of lines that serve as headings, below those of all real headings.
_BOLD_RANK, _INTRODUCTION_RANK, _LIST_RANK = 7, 8, 9
_BOLD_LINE = re.compile(r"\*\*([^*]{1,100})\*\*:?\s*")
_UNDERLINE = re.compile(r"(?:-+|=+)\s*")
LIST_ITEM = re.compile(r"\s*(?:[-*+]\s+|(?=\d+[.)]\s))(.*)")  # the text keeps its number
_LONGEST_INTRODUCTION = 100


@dataclass(frozen=True, eq=False)
class Section:
    """A heading of the plan. Two headings of the same text are different sections."""

    label: Label
    typed: str
    line: int
    rank: int

    @property
    def has_real_heading(self) -> bool:
        return self.rank < _BOLD_RANK


class Sections:
    """A plan's sections, in order. `boxes` are its outermost checkboxes."""

    def __init__(self, body: Body, boxes: Sequence[Checkbox]) -> None:
        self.all: list[Section] = []
        self._body = body
        self._around: list[tuple[Section, ...]] = []  # for each line
        informal = (*_bold_lines(body), *_introductions(body, boxes), *_list_items(body, boxes))
        headings = {each.line: each for each in (*reversed(informal), *body.headings)}
        path: tuple[Section, ...] = ()
        for number, line in enumerate(body.lines):
            if line.strip():  # a list item ends where its indentation does
                path = _above(path, _LIST_RANK + indentation(line))
            if (heading := headings.get(number)) and not body.is_commented_out(number):
                label = read_label(read_task_line(heading.text).description)
                self.all.append(Section(label, heading.text, number, heading.rank))
                path = (*_above(path, heading.rank), self.all[-1])
            self._around.append(path)

    def around(self, line: int) -> tuple[Section, ...]:
        """Returns the sections that a line is in, outermost first. A heading is in its own."""
        return self._around[line]

    def lines_of(self, section: Section) -> range:
        """Returns the lines below the section's heading, with those of its subsections."""
        later = range(section.line + 1, len(self._around))
        end = next((line for line in later if section not in self._around[line]), later.stop)
        return range(later.start, end)

    def opening_of(self, section: Section, box_lines: Container[int]) -> str:
        """Returns the section's text up to its first checkbox or subsection."""
        lines = self.lines_of(section)
        ends = (n for n in lines if n in box_lines or self._around[n][-1] is not section)
        return self._body.text_of(range(lines.start, next(ends, lines.stop)))


def _above(path: tuple[Section, ...], rank: int) -> tuple[Section, ...]:
    return tuple(each for each in path if each.rank < rank)


def indentation(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def reads_as_heading(line: str) -> bool:
    """Returns whether a line is bold, or names a phase or a task, and is short enough."""
    is_short = len(line.strip()) <= _LONGEST_INTRODUCTION
    return is_short and bool(_BOLD_LINE.fullmatch(line) or read_label(line).word)


def _bold_lines(body: Body) -> Iterator[Heading]:
    for number, line in enumerate(body.lines):
        if (found := _BOLD_LINE.fullmatch(line)) and not body.is_code(number):
            yield Heading(found[1], _BOLD_RANK, number)


def _introductions(body: Body, boxes: Sequence[Checkbox]) -> Iterator[Heading]:
    """Yields each short line that stands just above a list of boxes, as `Phase 2` or `Backend:`."""
    end_of_last = 0
    for box in boxes:
        above = (n for n in reversed(range(end_of_last, box.line)) if body.lines[n].strip())
        number = next((n for n in above if not _UNDERLINE.fullmatch(body.lines[n])), None)
        end_of_last = box.end
        if number is None or body.is_code(number) or LIST_ITEM.match(body.lines[number]):
            continue
        text = body.lines[number].strip()
        if len(text) <= _LONGEST_INTRODUCTION and not text.startswith(">"):
            if read_label(text).word:
                yield Heading(text.removesuffix(":"), _BOLD_RANK, number)
            elif text.endswith(":"):
                yield Heading(text.removesuffix(":"), _INTRODUCTION_RANK, number)


def _list_items(body: Body, boxes: Sequence[Checkbox]) -> Iterator[Heading]:
    """Yields each list item that has no box itself, but has boxes nested under it."""
    parents: list[Heading] = []
    end_of_last = 0
    for box in boxes:
        for number in range(end_of_last, box.line + 1):
            if (line := body.lines[number]).strip() and not body.is_code(number):
                rank = _LIST_RANK + indentation(line)
                parents = [each for each in parents if each.rank < rank]
                if number < box.line and (found := LIST_ITEM.match(line)):
                    parents.append(Heading(found[1].strip(), rank, number))
        end_of_last = box.end
        yield from parents
