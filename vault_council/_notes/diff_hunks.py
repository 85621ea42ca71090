"""Tells the lines that a reviewer typed in a hunk of a report's diff from the patch's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*")
GIT_REMARK = re.compile(
    r"(?:old|new|deleted file) mode \d+|rename (?:from|to) .+|Binary files .+ differ"
    r"|\\ No newline at end of file"
)
_LIKE_A_LIST_ITEM = re.compile(r"[-+]? [^\W_]|$")  # or a stray space, or an empty line
_LIKE_A_SENTENCE = re.compile(r"[-+]?\s*(?:[^\W\d_][^=;{}]*[?!]|[A-Z][a-z']* [^=;{}(]*)\s*$")


@dataclass(frozen=True)
class ReportRow:
    """A line of the report, without its quote mark."""

    position: int  # in the report's body
    text: str
    quoted: bool


@dataclass(frozen=True)
class CodeLine:
    """A line of a patch."""

    row: ReportRow
    number: int

    @property
    def removed(self) -> bool:
        return self.row.text.startswith("-")


@dataclass(frozen=True)
class Hunk:
    """A hunk of a patch, and the lines that were typed in it."""

    start: int  # its first line's number in the new file
    code: list[CodeLine]
    typed: list[ReportRow]


def hunks_of(patch: str) -> dict[tuple[str, ...], list[str]]:
    """Returns the lines of each hunk of a patch, by the numbers in its header."""
    hunks: dict[tuple[str, ...], list[str]] = {}
    lines: list[str] = []
    for line in patch.rstrip("\n").split("\n"):
        if header := HUNK_HEADER.fullmatch(line):
            lines = hunks[header.groups()] = []
        elif not GIT_REMARK.fullmatch(line):
            lines.append(line)
    return hunks


def read_hunk(header: re.Match[str], rows: list[ReportRow], written: Sequence[str] | None) -> Hunk:
    """Reads the rows below a hunk's header. `written` is what we put there, if that is known."""
    old, old_count, new, new_count = (int(number or 1) for number in header.groups())
    if written is None:
        patch, typed = _by_counting(rows, old_count, new_count)
    else:
        patch, typed = _by_comparing(rows, written)
    code, start = [], new
    for row in patch:
        code.append(CodeLine(row, old if row.text.startswith("-") else new))
        if not row.text.startswith("+"):
            old += 1
        if not row.text.startswith("-"):
            new += 1
    return Hunk(start, code, typed)


def _by_comparing(
    rows: list[ReportRow], written: Sequence[str]
) -> tuple[list[ReportRow], list[ReportRow]]:
    """Returns the rows of the patch and the typed ones, even words added to a line of code.

    White space is ignored, since editors and linters change it.
    """
    ours = [_squeezed(line) for line in written]
    theirs = [_squeezed(row.text) if row.quoted else None for row in rows]
    if ours == theirs:
        return rows, []
    patch, typed = list[ReportRow](), list[ReportRow]()
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    for kind, first, last, start, end in matcher.get_opcodes():
        if kind == "equal":
            patch += rows[start:end]
            continue
        left = rows[start:end]
        for line in written[first:last]:
            edited = next((row for row in left if _is_edit_of(row, line)), None)
            if edited is None:  # it was deleted, but the lines below keep their numbers
                position = patch[-1].position if patch else -1
                patch.append(ReportRow(position, line, quoted=True))
                continue
            above, left = left[: left.index(edited)], left[left.index(edited) + 1 :]
            patch.append(replace(edited, text=line))
            typed += [*above, replace(edited, text=_words_added(edited.text, line))]
        typed += left
    return patch, typed


def _squeezed(line: str) -> str:
    return "".join(line.split())


def _is_edit_of(row: ReportRow, line: str) -> bool:
    was, now = _squeezed(line), _squeezed(row.text)
    return row.quoted and (now.startswith(was) or SequenceMatcher(None, was, now).ratio() > 0.5)


def _words_added(edited: str, line: str) -> str:
    if edited.startswith(line.rstrip()):
        return edited.removeprefix(line.rstrip())
    return f"I edited this line to read: {edited[1:].strip()}"


def _by_counting(
    rows: list[ReportRow], old_count: int, new_count: int
) -> tuple[list[ReportRow], list[ReportRow]]:
    """Returns the rows of the patch and the typed ones, which may look alike, as `- Why?` does.

    The hunk's header says how many of those there are, but not which, so the most like prose go.
    """
    like_code = [row for row in rows if row.quoted and row.text[:1] in ("", " ", "+", "-")]
    old_surplus = sum(not row.text.startswith("+") for row in like_code) - old_count
    new_surplus = sum(not row.text.startswith("-") for row in like_code) - new_count
    patch = set(like_code)
    for row in sorted(like_code, key=_likeness_to_code) if old_surplus or new_surplus else ():
        in_old, in_new = not row.text.startswith("+"), not row.text.startswith("-")
        if (old_surplus > 0 or not in_old) and (new_surplus > 0 or not in_new):
            patch.remove(row)
            old_surplus -= 1 if in_old else 0
            new_surplus -= 1 if in_new else 0
    return [row for row in rows if row in patch], [row for row in rows if row not in patch]


def _likeness_to_code(row: ReportRow) -> tuple[bool, bool, bool]:
    """Ranks a line. An unchanged line starts with a space anyway, so that says the least."""
    is_sentence, is_item = _LIKE_A_SENTENCE.match(row.text), _LIKE_A_LIST_ITEM.match(row.text)
    return not is_sentence, not is_item, row.text.startswith(" ")
