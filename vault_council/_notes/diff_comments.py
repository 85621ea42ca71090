"""Reads and adds the comments that a reviewer types inside or between a report's diffs.

Each diff is a callout that holds a fenced patch. Any line there that is not part of the patch is a
comment on the line of code above it. A line typed below a callout is a comment on its whole file,
and one above the first callout is a comment on the whole change.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from vault_council._notes.diff_hunks import (
    GIT_REMARK,
    HUNK_HEADER,
    CodeLine,
    Hunk,
    Row,
    hunks_of,
    read_hunk,
)
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import add_section_before, newline_of, with_body
from vault_kit.note import parse

CHANGES, SINCE_REVIEW, SCOPE = "Changes", "Since your last review", "Scope"
END_OF_DIFFS = "%% To comment, type a line in a diff above, or below one. Reject sends it. %%"
CONTEXT_LINES = 3

# The patches and replies that a report was written with, by section and by path or number.
WrittenParts = Mapping[tuple[str, str], str]

_SECTIONS = (SINCE_REVIEW, CHANGES, SCOPE)
_ADDED_BY_A_TOOL = "» "  # so that no comment can look like a line of the patch
_TITLE = re.compile(
    r"> ?\[!note\][-+]? (?P<path>.+?)"
    r"(?: \((?:\+\d+ \N{MINUS SIGN}\d+|binary)\)(?P<typed>.*))?\s*"
)
_OPENING_FENCE = re.compile(r"> ?(`{3,})diff\b(.*)")
# What we write in a section of diffs, outside their callouts.
_OUR_LINE = re.compile(
    r"- .+ \((?:\+\d+ \N{MINUS SIGN}\d+|binary)\)|- and \d+ more|> ?\[!.*|- \[.\] Widen .*"
    r"|!\[\[.*/Reports/Images/.*\]\]|The edits outside the scope are kept aside\."
    r"|.* In the repo: `git diff \w+ \w+`"
)


@dataclass(frozen=True)
class LineComment:
    """A comment on a line of a file, on the whole file, or with no path on the whole change."""

    path: str
    text: str
    line: int = 0  # 0 for the whole file
    removed: bool = False  # if so, `line` counts in the file as it was before the change
    code: str = ""  # the lines around it, numbered
    responds_to: str = ""  # the earlier comment, if it is typed under the reply to one

    @property
    def place(self) -> str:
        """Says what it is about. The path is a code span, since `[[id]].tsx` is no link."""
        if self.responds_to:
            return f"the reply to {self.responds_to}"
        line = f", {'removed line' if self.removed else 'line'} {self.line}" if self.line else ""
        return f"`{self.path}`{line}" if self.path else "the whole change"


@dataclass(frozen=True)
class _Diff:
    """One callout, and the lines that were typed on its file as a whole."""

    section: str
    path: str
    lines: range  # of the callout, in the report's body
    hunks: list[Hunk]
    typed: list[Row]


def read_comments(body: Body, written: WrittenParts | None = None) -> tuple[LineComment, ...]:
    """Returns the comments in a report's diffs, without what is inside `%%`.

    Without the `written` patches, words added to the end of a line of code cannot be found.
    """
    found = (comment for diff in _diffs(body, written) for comment in _comments_in(diff))
    return tuple(dict.fromkeys(comment for comment in found if comment.text))


def as_text(comments: Iterable[LineComment]) -> str:
    """Returns the comments for a model, each with its number, its place and the code around it."""
    return "\n\n".join(
        f"Comment {number}, on {each.place}: {each.text}"
        + (f"\n\n```text\n{each.code}\n```" if each.code else "")
        for number, each in enumerate(comments, 1)
    )


def without_diffs(body: Body) -> str:
    """Returns the report's text with only the title of each diff of the commit."""
    diffs = (diff for diff in _diffs(body) if diff.section != SCOPE)
    dropped = {number for diff in diffs for number in diff.lines[1:]}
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
    if (end := _end_marker(body, CHANGES)) is not None:
        return _inserted(note, body, end, excerpt)
    if section := body.section(CHANGES):
        return _inserted(note, body, section.start, f"\n{excerpt}")
    return add_section_before(note, "Feedback", f"## {CHANGES}\n\n{excerpt}{END_OF_DIFFS}\n\n")


def _diffs(body: Body, written: WrittenParts | None = None) -> Iterator[_Diff]:
    for title in _SECTIONS:
        if (section := body.section(title)) is not None:
            yield from _diffs_in(body, title, section, written or {})


def _diffs_in(body: Body, title: str, section: range, written: WrittenParts) -> Iterator[_Diff]:
    """Yields the diffs of one section. Under Changes, the first stands for the whole change."""
    marker = _end_marker(body, title)
    # A heading that is typed in a diff does not end the section, if the marker shows where it ends.
    rows = [_row(body, position) for position in range(section.start, marker or section.stop)]
    starts = list(_callout_starts(body, rows))
    if title != SCOPE:
        above = rows[: starts[0][0]] if starts else rows
        yield _Diff(title, "", range(0), [], _not_ours(body, above))
    ends = [*(start for start, _, _ in starts), len(rows)][1:]
    for (start, heading, opening), end in zip(starts, ends, strict=True):
        fence = _OPENING_FENCE.fullmatch(_line(body, rows[opening].position))
        assert fence
        closing = opening + 1 + _closing_fence(rows[opening + 1 : end], fence[1])
        below = rows[closing + 1 : end]
        if end == len(rows):
            below = _below_the_last(body, below, marker) if title != SCOPE or marker else []
        beside = [Row(rows[start].position, each or "", True) for each in (heading[2], fence[2])]
        path = inert.without_gaps(heading["path"])
        above, hunks = _hunks(rows[opening + 1 : closing], written.get((title, path)))
        callout = range(section.start + start, section.start + min(closing + 1, end))
        typed = [*beside, *rows[start + 1 : opening], *above, *below]
        yield _Diff(title, path, callout, hunks, typed)


def _callout_starts(body: Body, rows: list[Row]) -> Iterator[tuple[int, re.Match[str], int]]:
    """Yields the index of each diff's title, that title, and the index of its opening fence."""
    pending: tuple[int, re.Match[str]] | None = None
    for index, row in enumerate(rows):
        line = _line(body, row.position)
        if heading := _TITLE.fullmatch(line):
            pending = index, heading
        elif pending and _OPENING_FENCE.fullmatch(line):
            yield *pending, index
            pending = None


def _closing_fence(rows: list[Row], fence: str) -> int:
    """Returns where a patch ends: at the last fence before the next callout.

    An earlier fence belongs to a comment that quotes code.
    """
    own = list(takewhile(lambda row: not (row.quoted and row.text.startswith("[!")), rows))
    fences = (n for n, row in enumerate(own) if row.quoted and row.text.rstrip() == fence)
    return max(fences, default=len(own))


def _end_marker(body: Body, title: str) -> int | None:
    """Returns the line of the marker that ends a section's diffs. Older reports have none."""
    if (section := body.section(title)) is None:
        return None
    others = (each.start for each in map(body.section, _SECTIONS) if each is not None)
    limit = min((start for start in others if start > section.start), default=len(body.lines))
    below = range(section.start, limit)
    return next((n for n in below if body.lines[n].strip() == END_OF_DIFFS), None)


def _below_the_last(body: Body, rows: list[Row], marker: int | None) -> list[Row]:
    """Returns what is typed below a section's last diff, where our own text may follow."""
    if marker is None:
        return _not_ours(body, rows)
    # We leave the line below the marker empty, so a paragraph that starts there was typed.
    after = (_row(body, position) for position in range(marker + 1, len(body.lines)))
    paragraph = takewhile(lambda row: row.text.strip() and not row.text.startswith("#"), after)
    return [*rows, *_not_ours(body, list(paragraph))]


def _not_ours(body: Body, rows: list[Row]) -> list[Row]:
    """Leaves out our own lines, and our callouts that hold no diff."""
    typed, in_callout = [], False
    for row in rows:
        is_ours = _OUR_LINE.fullmatch(_line(body, row.position).rstrip()) is not None
        in_callout = row.quoted and (in_callout or is_ours)
        if not (is_ours or in_callout):
            typed.append(row)
    return typed


def _line(body: Body, position: int) -> str:
    return body.lines[position].rstrip("\r\n")


def _row(body: Body, position: int) -> Row:
    line = _line(body, position)
    return Row(position, inert.without_gaps(re.sub(r"^> ?", "", line)), line.startswith(">"))


def _hunks(rows: list[Row], written: str | None) -> tuple[list[Row], list[Hunk]]:
    """Returns the lines that were typed above a patch's first hunk, and its hunks."""
    above: list[Row] = []
    hunks: list[tuple[re.Match[str], list[Row]]] = []
    for row in (each for each in rows if not (each.quoted and GIT_REMARK.fullmatch(each.text))):
        if row.quoted and (header := HUNK_HEADER.fullmatch(row.text)):
            hunks.append((header, []))
        elif hunks:
            hunks[-1][1].append(row)
        else:
            above.append(row)
    known = hunks_of(inert.without_gaps(written or ""))
    return above, [read_hunk(header, own, known.get(header.groups())) for header, own in hunks]


def _comments_in(diff: _Diff) -> Iterator[LineComment]:
    for hunk in diff.hunks:

        def lines_above(row: Row, hunk: Hunk = hunk) -> int:
            return sum(each.row.position <= row.position for each in hunk.code)

        for above, rows in groupby(hunk.typed, lines_above):
            if not hunk.code:
                yield LineComment(diff.path, _text_of(list(rows)), hunk.start)
                continue
            index = max(above - 1, 0)
            target, code = hunk.code[index], _numbered(hunk.code, index)
            yield LineComment(diff.path, _text_of(list(rows)), target.number, target.removed, code)
    yield LineComment(diff.path, _text_of(diff.typed))


def _text_of(rows: list[Row]) -> str:
    text = "\n".join(row.text.removeprefix(_ADDED_BY_A_TOOL) for row in rows)
    return Body(text).without_comments().strip()


def _numbered(code: list[CodeLine], index: int) -> str:
    """Returns the lines around one of them, with their numbers and an arrow at that one."""
    return "\n".join(
        f"{'->' if each is code[index] else '  '} {each.number:>4} {each.row.text}".rstrip()
        for each in code[max(index - CONTEXT_LINES, 0) : index + CONTEXT_LINES + 1]
    )


def _position_below(body: Body, path: str, line: int) -> int | None:
    """Returns where a comment on a line of the new file goes, or None if no diff shows the line.

    A deleted file has no new lines, so there the old ones count.
    """
    diffs = [diff for diff in _diffs(body) if (diff.section, diff.path) == (CHANGES, path)]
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
