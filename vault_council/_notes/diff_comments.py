"""Reads and adds the comments that a reviewer types inside or between a report's diffs.

Each diff is a callout that holds a fenced patch. Any line there that is not part of the patch is a
comment on the line of code above it. A line typed below a callout is a comment on its whole file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import add_section_before, newline_of, with_body
from vault_kit.note import parse

CHANGES = "Changes"
END_OF_DIFFS = "%% To comment, type a line in a diff above, or below one. Reject sends it. %%"
CONTEXT_LINES = 3

_ADDED_BY_A_TOOL = "» "  # so that no comment can look like a line of the patch
_TITLE = re.compile(r"> ?\[!note\][-+]? (.+?)(?: \((?:\+\d+ \N{MINUS SIGN}\d+|binary)\))?\s*")
_OPENING_FENCE = re.compile(r"> ?(`{3,})diff\s*")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*")
_GIT_REMARK = re.compile(
    r"(?:old|new|deleted file) mode \d+|rename (?:from|to) .+|Binary files .+ differ"
    r"|\\ No newline at end of file"
)
_LIKE_PROSE = re.compile(r"[-+]? [^\W_]|$")  # a list item, a stray space, or an empty line


@dataclass(frozen=True)
class LineComment:
    """A comment on a line of a file, or on the whole file."""

    path: str
    text: str
    line: int = 0  # 0 for the whole file
    removed: bool = False  # if so, `line` counts in the file as it was before the change
    code: str = ""  # the lines around it, numbered

    def __str__(self) -> str:
        place = f", {'removed line' if self.removed else 'line'} {self.line}" if self.line else ""
        code = f"\n\n```text\n{self.code}\n```" if self.code else ""
        return f"Comment on {self.path}{place}: {self.text}{code}"


@dataclass(frozen=True)
class _Row:
    """A line of the report, without its quote mark."""

    position: int  # in the report's body
    text: str
    quoted: bool


@dataclass(frozen=True)
class _CodeLine:
    """A line of a patch."""

    row: _Row
    number: int

    @property
    def removed(self) -> bool:
        return self.row.text.startswith("-")


@dataclass(frozen=True)
class _Hunk:
    """A hunk of a patch, and the lines that were typed in it."""

    start: int  # its first line's number in the new file
    code: list[_CodeLine]
    typed: list[_Row]


@dataclass(frozen=True)
class _Diff:
    """One callout, and the lines that were typed on its file as a whole."""

    path: str
    lines: range  # of the callout, in the report's body
    hunks: list[_Hunk]
    typed: list[_Row]


def read_comments(body: Body) -> tuple[LineComment, ...]:
    """Returns the comments in a report's diffs, without what is inside `%%`."""
    found = (comment for diff in _diffs(body) for comment in _comments_in(diff))
    return tuple(dict.fromkeys(comment for comment in found if comment.text))


def without_diffs(body: Body) -> str:
    """Returns the report's text with only the title of each diff."""
    dropped = {number for diff in _diffs(body) for number in diff.lines[1:]}
    return "".join(line for number, line in enumerate(body.lines) if number not in dropped)


def add_comment(note: str, path: str, line: int, text: str, source: Sequence[str]) -> str:
    """Returns the report with a comment on a line of a file, or on all of it if `line` is 0.

    If no diff shows that line, a callout is added with the lines around it. Those come from
    `source`, the file's lines, which may be empty.
    """
    body = Body(parse(note).body)
    typed = "".join(f"> {_ADDED_BY_A_TOOL}{each}\n" for each in inert.block(text).split("\n"))
    for each in read_comments(body):
        if (each.path, each.line) == (path, line) and f"\n{text.strip()}\n" in f"\n{each.text}\n":
            return note
    if (position := _position_below(body, path, line)) is not None:
        return _inserted(note, body, position, typed)
    excerpt = _excerpt(path, line, source, typed)
    if (end := _end_marker(body)) is not None:
        return _inserted(note, body, end, excerpt)
    if section := body.section(CHANGES):
        return _inserted(note, body, section.start, f"\n{excerpt}")
    return add_section_before(note, "Feedback", f"## {CHANGES}\n\n{excerpt}{END_OF_DIFFS}\n\n")


def _diffs(body: Body) -> Iterator[_Diff]:
    if (section := body.section(CHANGES)) is None:
        return
    marker = _end_marker(body)
    lines = [line.rstrip("\r\n") for line in body.lines[: marker or section.stop]]
    starts = [
        (position, title[1], opening[1])
        for position in range(section.start, len(lines) - 1)
        if (title := _TITLE.fullmatch(lines[position]))
        if (opening := _OPENING_FENCE.fullmatch(lines[position + 1]))
    ]
    ends = [*(start for start, _, _ in starts), len(lines)][1:]
    for (start, path, fence), end in zip(starts, ends, strict=True):
        rows = [_row(position, lines[position]) for position in range(start + 2, end)]
        size = _closing_fence(rows, fence)
        # Without the marker, what follows the last callout may be our own text.
        below = rows[size + 1 :] if marker or end < len(lines) else []
        callout = range(start, min(start + size + 3, end))  # with its title and both fences
        yield _diff(inert.without_gaps(path), callout, rows[:size], below)


def _closing_fence(rows: list[_Row], fence: str) -> int:
    """Returns where a patch ends: at the last fence before the next callout.

    An earlier fence belongs to a comment that quotes code.
    """
    own = list(takewhile(lambda row: not (row.quoted and row.text.startswith("[!")), rows))
    fences = (n for n, row in enumerate(own) if row.quoted and row.text.rstrip() == fence)
    return max(fences, default=len(own))


def _end_marker(body: Body) -> int | None:
    section = body.section(CHANGES)
    below = range(section.start, len(body.lines)) if section else ()
    return next((n for n in below if body.lines[n].strip() == END_OF_DIFFS), None)


def _row(position: int, line: str) -> _Row:
    return _Row(position, inert.without_gaps(re.sub(r"^> ?", "", line)), line.startswith(">"))


def _diff(path: str, lines: range, inside: list[_Row], below: list[_Row]) -> _Diff:
    above_the_hunks: list[_Row] = []
    hunks: list[tuple[re.Match[str], list[_Row]]] = []
    for row in (each for each in inside if not (each.quoted and _GIT_REMARK.fullmatch(each.text))):
        if row.quoted and (header := _HUNK.fullmatch(row.text)):
            hunks.append((header, []))
        elif hunks:
            hunks[-1][1].append(row)
        else:
            above_the_hunks.append(row)
    return _Diff(path, lines, [_hunk(*each) for each in hunks], [*above_the_hunks, *below])


def _hunk(header: re.Match[str], rows: list[_Row]) -> _Hunk:
    old, old_count, new, new_count = (int(number or 1) for number in header.groups())
    like_code = [row for row in rows if row.quoted and row.text[:1] in ("", " ", "+", "-")]
    patch = _without_surplus(like_code, old_count, new_count)
    code, start = [], new
    for row in patch:
        code.append(_CodeLine(row, old if row.text.startswith("-") else new))
        if not row.text.startswith("+"):
            old += 1
        if not row.text.startswith("-"):
            new += 1
    in_patch = {row.position for row in patch}
    return _Hunk(start, code, [row for row in rows if row.position not in in_patch])


def _without_surplus(rows: list[_Row], old_count: int, new_count: int) -> list[_Row]:
    """Drops the typed lines that look like a patch's, such as `- Why?`.

    The hunk's header says how many there are, but not which, so those most like prose go first.
    """
    old_surplus = sum(not row.text.startswith("+") for row in rows) - old_count
    new_surplus = sum(not row.text.startswith("-") for row in rows) - new_count
    typed = set()
    for row in sorted(rows, key=_likeness_to_code):
        in_old, in_new = not row.text.startswith("+"), not row.text.startswith("-")
        if (old_surplus > 0 or not in_old) and (new_surplus > 0 or not in_new):
            typed.add(row.position)
            old_surplus -= 1 if in_old else 0
            new_surplus -= 1 if in_new else 0
    return [row for row in rows if row.position not in typed]


def _likeness_to_code(row: _Row) -> tuple[bool, bool]:
    """Ranks a line. An unchanged line starts with a space anyway, so that says the least."""
    return not _LIKE_PROSE.match(row.text), row.text.startswith(" ")


def _comments_in(diff: _Diff) -> Iterator[LineComment]:
    for hunk in diff.hunks:

        def lines_above(row: _Row, hunk: _Hunk = hunk) -> int:
            return sum(each.row.position < row.position for each in hunk.code)

        for above, rows in groupby(hunk.typed, lines_above):
            if not hunk.code:
                yield LineComment(diff.path, _text_of(list(rows)), hunk.start)
                continue
            index = max(above - 1, 0)
            target, code = hunk.code[index], _numbered(hunk.code, index)
            yield LineComment(diff.path, _text_of(list(rows)), target.number, target.removed, code)
    yield LineComment(diff.path, _text_of(diff.typed))


def _text_of(rows: list[_Row]) -> str:
    text = "\n".join(row.text.removeprefix(_ADDED_BY_A_TOOL) for row in rows)
    return Body(text).without_comments().strip()


def _numbered(code: list[_CodeLine], index: int) -> str:
    """Returns the lines around one of them, with their numbers and an arrow at that one."""
    return "\n".join(
        f"{'->' if each is code[index] else '  '} {each.number:>4} {each.row.text}".rstrip()
        for each in code[max(index - CONTEXT_LINES, 0) : index + CONTEXT_LINES + 1]
    )


def _position_below(body: Body, path: str, line: int) -> int | None:
    """Returns where a comment on a line of the new file goes, or None if no diff shows the line.

    A deleted file has no new lines, so there the old ones count.
    """
    diffs = [diff for diff in _diffs(body) if diff.path == path]
    if diffs and not line:
        return diffs[0].lines.start + 2  # below the title and the opening fence
    for hunk in (hunk for diff in diffs for hunk in diff.hunks):
        for each in hunk.code:
            if each.number == line and (not each.removed or hunk.start == 0):
                position, typed = each.row.position + 1, {row.position for row in hunk.typed}
                while position in typed:
                    position += 1
                return position
    return None


def _excerpt(path: str, line: int, source: Sequence[str], typed: str) -> str:
    """Returns a callout with the lines around one line of a file, and the comment below that."""
    first = max(line - CONTEXT_LINES, 1) if source else line
    shown = source[first - 1 : line + CONTEXT_LINES] if line else []
    header = [f"@@ -{first},{len(shown)} +{first},{len(shown)} @@"] if line else []
    patch = "\n".join([*header, *(f" {each}" for each in shown)])
    *rows, closing = inert.code(patch, f"[!note]- {inert.line(path)}", "diff").split("\n")
    below = len(shown) - (line - first + 1) if shown else 0
    split = len(rows) - below
    before, after = ("".join(f"{row}\n" for row in part) for part in (rows[:split], rows[split:]))
    return f"{before}{typed}{after}{closing}\n\n"


def _inserted(note: str, body: Body, position: int, addition: str) -> str:
    lines = [*body.lines[:position], addition.replace("\n", newline_of(note))]
    return with_body(note, "".join([*lines, *body.lines[position:]]))
