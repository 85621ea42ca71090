"""Reads and adds the comments that a reviewer types inside or between a report's diffs.

Each diff is a callout that holds a fenced patch. Any line there that is not part of the patch is a
comment on the line of code above it. A line typed below a callout is a comment on its whole file,
and one above the first callout is a comment on the whole change.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from vault_council._notes.diff_callouts import (
    CHANGES,
    END_OF_DIFFS,
    SCOPE,
    DiffCallout,
    WrittenParts,
    diffs_in,
    end_marker,
)
from vault_council._notes.diff_hunks import (
    CodeLine,
    Hunk,
    ReportRow,
)
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import add_section_before, newline_of, with_body
from vault_kit.note import parse

CONTEXT_LINES = 3

_ADDED_BY_A_TOOL = "» "  # so that no comment can look like a line of the patch


@dataclass(frozen=True)
class LineComment:
    """A comment on a line of a file, on the whole file, or with no path on the whole change."""

    path: str
    text: str
    line: int = 0  # 0 for the whole file
    removed: bool = False  # if so, `line` counts in the file as it was before the change
    code: str = ""  # the lines around it, numbered
    responds_to: str = ""  # the earlier comment, if it is typed under the reply to one
    section: str = ""  # of the report, if it is typed in one that has no diffs

    @property
    def place(self) -> str:
        """Says what it is about. The path is a code span, since `[[id]].tsx` is no link."""
        if self.responds_to:
            return f"the reply to {self.responds_to}"
        if self.section:
            return f"the report's {self.section} section"
        line = f", {'removed line' if self.removed else 'line'} {self.line}" if self.line else ""
        return f"`{self.path}`{line}" if self.path else "the whole change"


def read_comments(body: Body, written: WrittenParts | None = None) -> tuple[LineComment, ...]:
    """Returns the comments in a report's diffs, without what is inside `%%`.

    Without the `written` patches, words added to the end of a line of code cannot be found.
    """
    found = (comment for diff in diffs_in(body, written) for comment in _comments_in(diff))
    return tuple(dict.fromkeys(comment for comment in found if comment.text))


def lines_of_diffs(body: Body) -> set[int]:
    """Returns the lines in which `read_comments` looks."""
    diffs = diffs_in(body)
    return {line for diff in diffs for line in (*diff.lines, *(r.position for r in diff.typed))}


def as_text(comments: Iterable[LineComment]) -> str:
    """Returns the comments for a model, each with its number, its place and the code around it."""
    return "\n\n".join(
        f"Comment {number}, on {each.place}: {each.text}"
        + (f"\n\n```text\n{each.code}\n```" if each.code else "")
        for number, each in enumerate(comments, 1)
    )


def without_diffs(body: Body) -> str:
    """Returns the report's text with only the title of each diff of the commit."""
    diffs = (diff for diff in diffs_in(body) if diff.section != SCOPE)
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
    if (end := end_marker(body)) is not None:
        return _inserted(note, body, end, excerpt)
    if section := body.section(CHANGES):
        return _inserted(note, body, section.start, f"\n{excerpt}")
    return add_section_before(note, "Feedback", f"## {CHANGES}\n\n{excerpt}{END_OF_DIFFS}\n\n")


def _comments_in(diff: DiffCallout) -> Iterator[LineComment]:
    for hunk in diff.hunks:

        def lines_above(row: ReportRow, hunk: Hunk = hunk) -> int:
            return sum(each.row.position <= row.position for each in hunk.code)

        for above, rows in groupby(hunk.typed, lines_above):
            if not hunk.code:
                yield LineComment(diff.path, _text_of(list(rows)), hunk.start)
                continue
            index = max(above - 1, 0)
            target, code = hunk.code[index], _numbered(hunk.code, index)
            yield LineComment(diff.path, _text_of(list(rows)), target.number, target.removed, code)
    yield LineComment(diff.path, _text_of(diff.typed))


def _text_of(rows: list[ReportRow]) -> str:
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
    diffs = [diff for diff in diffs_in(body) if (diff.section, diff.path) == (CHANGES, path)]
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
