"""Finds the callouts that hold a report's diffs, and the lines that were typed around them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from vault_council._notes import earlier_versions
from vault_council._notes.diff_hunks import (
    GIT_REMARK,
    HUNK_HEADER,
    Hunk,
    ReportRow,
    hunks_of,
    read_hunk,
)
from vault_kit import inert
from vault_kit.body import Body

CHANGES, SINCE_REVIEW, SCOPE = "Changes", "Since your last review", "Scope"
END_OF_DIFFS = "%% To comment, type a line in a diff above, or below one. Reject sends it. %%"

# The patches and replies that a report was written with, by section and by path or number.
WrittenParts = Mapping[tuple[str, str], str]
OTHER_TEXT = ("", "")  # the key of all that the report was written with, but for its patches

_TITLE = re.compile(
    r"> ?\[!note\][-+]? (?P<path>.+?)"
    r"(?: \((?:\+\d+ \N{MINUS SIGN}\d+|binary)\)(?P<typed>.*))?\s*"
)
_OPENING_FENCE = re.compile(r"> ?(`{3,})diff\b(.*)")
_WHOLE_CALLOUT = re.compile(
    r"^> \[!note\][-+] .+ \(\+\d+ \N{MINUS SIGN}\d+\)\n> (`{3,})diff\n(?:>.*\n)*?> \1$",
    re.MULTILINE,
)
# What we write in a section of diffs, outside their callouts.
_OUR_LINE = re.compile(
    r"- .+ \((?:\+\d+ \N{MINUS SIGN}\d+|binary)\)|- and \d+ more|> ?\[!.*"
    r"|!\[\[.*/Reports/Images/.*\]\]"
    r"|.* In the repo: `git diff \w+ \w+`"
)


@dataclass(frozen=True)
class DiffCallout:
    """One callout, and the lines that were typed on its file as a whole."""

    section: str
    path: str
    lines: range  # of the callout, in the report's body
    hunks: list[Hunk]
    typed: list[ReportRow]


def diffs_in(body: Body, written: WrittenParts | None = None) -> Iterator[DiffCallout]:
    """Yields a report's diffs, from the top."""
    for title, section in sorted(_sections(body).items(), key=lambda each: each[1].start):
        yield from _diffs_of(body, title, section, written or {})


def without_patches(report: str) -> str:
    """Returns the text that we have just rendered, without its diffs' callouts."""
    return _WHOLE_CALLOUT.sub("", report)


def end_marker(body: Body) -> int | None:
    """Returns the line of the marker below the whole change's diffs. Older reports have none."""
    section = _sections(body).get(CHANGES)
    return section.stop if section is not None and _is_marker(body, section.stop) else None


def _sections(body: Body) -> dict[str, range]:
    """Returns the lines of each section of diffs, up to its marker if it has one.

    So a heading that is typed in a diff does not end its section.
    """
    titles = (SINCE_REVIEW, CHANGES, SCOPE)
    headed = {title: lines for title in titles if (lines := body.section(title)) is not None}
    starts = [each.start for each in headed.values()]
    found = {title: _up_to_marker(body, lines, starts) for title, lines in headed.items()}
    for title in (CHANGES, SINCE_REVIEW):
        if title not in found and (stray := _without_heading(body, list(found.values()))):
            found[title] = _up_to_marker(body, stray, starts)
    return found


def _up_to_marker(body: Body, section: range, starts: list[int]) -> range:
    limit = min((start for start in starts if start > section.start), default=len(body.lines))
    markers = (line for line in range(section.start, limit) if _is_marker(body, line))
    return range(section.start, next(markers, section.stop))


def _without_heading(body: Body, known: list[range]) -> range | None:
    """Returns the lines of a section of diffs whose heading has been changed or deleted."""
    feedback = body.section("Feedback")
    end = len(body.lines) if feedback is None else feedback.start
    for position in range(end):
        title = _TITLE.fullmatch(_line(body, position))
        has_size = title is not None and title["typed"] is not None
        if has_size and not any(position in each for each in known):
            headings = (n for n in range(position, end) if body.lines[n].startswith("## "))
            return range(position, next(headings, end))
    return None


def _is_marker(body: Body, position: int) -> bool:
    return position < len(body.lines) and body.lines[position].strip() == END_OF_DIFFS


def _diffs_of(
    body: Body, title: str, section: range, written: WrittenParts
) -> Iterator[DiffCallout]:
    """Yields the diffs of one section, after one with no path for what is typed above them."""
    marker = section.stop if _is_marker(body, section.stop) else None
    rows = [_row(body, position) for position in section]
    starts = list(_callout_starts(body, rows))
    if title != SCOPE:
        above = rows[: starts[0][0]] if starts else rows
        yield DiffCallout(title, "", range(0), [], _not_ours(body, above))
    ends = [*(start for start, _, _ in starts), len(rows)][1:]
    for (start, heading, opening), end in zip(starts, ends, strict=True):
        fence = _OPENING_FENCE.fullmatch(_line(body, rows[opening].position))
        assert fence
        closing = opening + 1 + _closing_fence(rows[opening + 1 : end], fence[1])
        below = rows[closing + 1 : end]
        if end == len(rows):
            below = _below_the_last(body, below, marker) if title != SCOPE or marker else []
        beside = [
            ReportRow(rows[start].position, each or "", True) for each in (heading[2], fence[2])
        ]
        path = inert.without_gaps(heading["path"])
        above, hunks = _hunks(rows[opening + 1 : closing], written.get((title, path)))
        callout = range(section.start + start, section.start + min(closing + 1, end))
        typed = [*beside, *rows[start + 1 : opening], *above, *below]
        yield DiffCallout(title, path, callout, hunks, typed)


def _callout_starts(body: Body, rows: list[ReportRow]) -> Iterator[tuple[int, re.Match[str], int]]:
    """Yields the index of each diff's title, that title, and the index of its opening fence."""
    pending: tuple[int, re.Match[str]] | None = None
    for index, row in enumerate(rows):
        line = _line(body, row.position)
        if heading := _TITLE.fullmatch(line):
            pending = index, heading
        elif pending and _OPENING_FENCE.fullmatch(line):
            yield *pending, index
            pending = None


def _closing_fence(rows: list[ReportRow], fence: str) -> int:
    """Returns where a patch ends: at the last fence before the next callout.

    An earlier fence belongs to a comment that quotes code.
    """
    own = list(takewhile(lambda row: not (row.quoted and row.text.startswith("[!")), rows))
    fences = (n for n, row in enumerate(own) if row.quoted and row.text.rstrip() == fence)
    return max(fences, default=len(own))


def _below_the_last(body: Body, rows: list[ReportRow], marker: int | None) -> list[ReportRow]:
    """Returns what is typed below a section's last diff, where our own text may follow."""
    if marker is None:
        return _not_ours(body, rows)
    # We leave the line below the marker empty, so a paragraph that starts there was typed.
    after = (_row(body, position) for position in range(marker + 1, len(body.lines)))
    paragraph = takewhile(lambda row: row.text.strip() and not row.text.startswith("#"), after)
    return [*rows, *_not_ours(body, list(paragraph))]


def _not_ours(body: Body, rows: list[ReportRow]) -> list[ReportRow]:
    """Leaves out our own lines, and our callouts that hold no diff."""
    typed, in_callout = [], False
    for row in rows:
        line = _line(body, row.position).rstrip()
        is_ours = bool(_OUR_LINE.fullmatch(line)) or earlier_versions.is_about_widening(line)
        in_callout = row.quoted and (in_callout or is_ours)
        if not (is_ours or in_callout):
            typed.append(row)
    return typed


def _line(body: Body, position: int) -> str:
    return body.lines[position].rstrip("\r\n")


def _row(body: Body, position: int) -> ReportRow:
    line = _line(body, position)
    return ReportRow(position, inert.without_gaps(re.sub(r"^> ?", "", line)), line.startswith(">"))


def _hunks(rows: list[ReportRow], written: str | None) -> tuple[list[ReportRow], list[Hunk]]:
    """Returns the lines that were typed above a patch's first hunk, and its hunks."""
    above: list[ReportRow] = []
    hunks: list[tuple[re.Match[str], list[ReportRow]]] = []
    for row in (each for each in rows if not (each.quoted and GIT_REMARK.fullmatch(each.text))):
        if row.quoted and (header := HUNK_HEADER.fullmatch(row.text)):
            hunks.append((header, []))
        elif hunks:
            hunks[-1][1].append(row)
        else:
            above.append(row)
    known = hunks_of(inert.without_gaps(written or ""))
    return above, [read_hunk(header, own, known.get(header.groups())) for header, own in hunks]
