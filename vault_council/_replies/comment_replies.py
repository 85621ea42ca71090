"""Reads an executor's replies to a reviewer's numbered comments, however it lays them out.

We ask for a numbered list under `## Replies`. Models also use other headings, tables, a field of
the header, a heading for each comment, or the comment's file and line in place of its number.
"""

import posixpath
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vault_council._replies.labelled import code_lines

FEEDBACK = 0  # stands for the general feedback, since comments count from 1

Place = tuple[str, int]  # a comment's path and line

_TITLE = re.compile(
    r"""(?P<rank>\#{1,6}\ +)?[*_"]{0,2}(?:my\ |addressing\ |addressed\ )?
        (?:(?:reply|replies|responses?|answers?)(?:[ _]to[ _][\w' ]{1,40})?
          |(?:the\ |your\ )?(?:(?:review|reviewer'?s?|comment|line)[ _])?
           (?:comments|feedback|replies|responses)(?:[ _]addressed)?)
        [*_"]{0,2}(?P<colon>:)?[*_]{0,2}\ *[|>]?-?\s*""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENING = r"(?P<indent> *)(?P<bullet>(?:[-*+•]|#{1,6}|\|) *)?[*_\"'\[(]{0,3}"
_NUMBERS = r"(?P<numbers>\d{1,3}(?: ?(?:[-\u2013,&/]|, and|and|to) ?#?\d{1,3})*)"
_CLOSING = r"[*_\"'\])]{0,3}"
_END = r"(?:[.:)\]|]| *[-\u2013\u2014|] |(?<=[\])]) | *$)[*_]{0,2}"
# As in "Comment 2, on `a.py`, line 3:" and "Comment 2 (a.py:3):".
_PLACE = r"(?:,? (?:on|in|at) .{1,200}?(?=[*_]{0,2}(?::\s|:\*|$))| \([^()]{1,200}\))?"
_NAMED = re.compile(
    rf"{_OPENING}(?:(?:re:?|reply to|response to|on|for) )?(?:comments?|reply)[:_ ]? ?#?"
    rf"{_NUMBERS}{_PLACE}{_CLOSING}(?:{_END}| )(?P<text>.*)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(rf"{_OPENING}[#C]?{_NUMBERS}{_CLOSING}{_END}(?!\d)(?P<text>.*)")
_ON_FEEDBACK = re.compile(
    rf"{_OPENING}(?:general |your |the )?feedback{_CLOSING}{_END}(?P<text>.*)", re.IGNORECASE
)
_BULLET = re.compile(r"(?P<indent> *)(?P<bullet>[-*+•] +)(?P<text>.*)")
_TABLE_RULE = re.compile(r"\s*\|[ :|-]+$")
_HEADING = re.compile(r"(#{1,6}) ")


@dataclass(frozen=True)
class _Start:
    """The line with which a reply begins."""

    line: int
    numbers: tuple[int, ...]  # of the comments that it answers; none if it does not say
    text: str
    indent: int
    is_numbered: bool = True  # or else it is a plain bullet


def replies_in(text: str, places: Sequence[Place]) -> tuple[dict[int, str], str]:
    """Returns the replies by their comments' numbers, and the rest of the text.

    A reply that cannot be matched to a comment is left in the text, and never guessed at.
    """
    lines = text.replace("\r\n", "\n").split("\n")
    in_code = set(code_lines(lines))
    replies, used = dict[int, str](), set[int]()
    for section in _sections(lines, in_code):
        found, taken = _in_section(lines, section, in_code, places)
        is_all_taken = all(n in taken or _is_layout(lines, n) for n in section)
        used |= {section.start - 1, *section} if found and is_all_taken else taken
        replies = found | replies
    for start, span in _named_elsewhere(lines, in_code | used):
        if _add(replies, start, lines[span.start + 1 : span.stop], len(places)):
            used.update(span)
    if not used:
        return replies, text
    rest = "\n".join(line for number, line in enumerate(lines) if number not in used)
    return replies, re.sub(r"\n{3,}", "\n\n", rest).strip()


def _sections(lines: list[str], in_code: set[int]) -> Iterator[range]:
    """Yields the lines below each heading or label that announces replies."""
    after = 0
    for number, line in enumerate(lines):
        title = None if number in in_code or number < after else _TITLE.fullmatch(line)
        if not (title and (title["rank"] or title["colon"] or line.startswith("*"))):
            continue
        rank = len((title["rank"] or "######").strip())
        below = (n for n in range(number + 1, len(lines)) if n not in in_code)
        after = next((n for n in below if _ends_section(lines[n], rank)), len(lines))
        yield range(number + 1, after)


def _ends_section(line: str, rank: int) -> bool:
    if heading := _HEADING.match(line):
        return len(heading[1]) <= rank and not (_NAMED.match(line) or _NUMBERED.match(line))
    is_field = re.match(r"(?!feedback|comment|reply)[a-z_]+:", line) is not None  # of the header
    return line.rstrip() == "---" or is_field


def _is_layout(lines: list[str], number: int) -> bool:
    """True for an empty line, and for the head of a table."""
    return not lines[number].strip() or any(map(_TABLE_RULE.match, lines[number : number + 2]))


def _in_section(
    lines: list[str], section: range, in_code: set[int], places: Sequence[Place]
) -> tuple[dict[int, str], set[int]]:
    """Returns the replies in a section, and the numbers of the lines that they take."""
    candidates = [n for n in section if n not in in_code and not _is_layout(lines, n)]
    starts = _outermost([start for n in candidates if (start := _start(lines, n, places))])
    replies, taken = dict[int, str](), set[int]()
    is_plain = not (places and any(each.is_numbered for each in starts))
    if candidates and len(places) <= 1 and is_plain:  # so there is no doubt what it answers
        first = candidates[0]
        opening = starts[0].text if len(starts) == 1 and starts[0].line == first else lines[first]
        whole = _Start(first, (1 if places else FEEDBACK,), opening, 0)
        is_added = _add(replies, whole, lines[first + 1 : section.stop], len(places))
        return replies, set(section) if is_added else set()
    starts = _in_order_if_unnumbered(starts, len(places))
    ends = [*(start.line for start in starts), section.stop][1:]
    for start, limit in zip(starts, ends, strict=True):
        end = limit if limit < section.stop else _end_of_reply(lines, start, limit, in_code)
        if _add(replies, start, lines[start.line + 1 : end], len(places)):
            taken.update(range(start.line, end))
    return replies, taken


def _start(lines: list[str], number: int, places: Sequence[Place]) -> _Start | None:
    line = lines[number]
    if found := _NAMED.match(line) or _NUMBERED.match(line):
        # A list may count its own items, as in "1. Comment 3: Done."
        inner = _NAMED.match(found["text"].strip()) or found
        return _Start(number, _numbers(inner["numbers"]), inner["text"], len(found["indent"]))
    if found := _ON_FEEDBACK.match(line):
        return _Start(number, (FEEDBACK,), found["text"], len(found["indent"]))
    if found := _BULLET.match(line):
        numbers = _at_place(found["text"], places)
        return _Start(number, numbers, found["text"], len(found["indent"]), is_numbered=False)
    return None


def _numbers(written: str) -> tuple[int, ...]:
    """Reads "2", "1 and 3" or "1-3"."""
    spans = re.findall(r"(\d+)(?: ?(?:[-\u2013]|to) ?#?(\d+))?", written)
    return tuple(n for first, last in spans for n in range(int(first), int(last or first) + 1))


def _at_place(text: str, places: Sequence[Place]) -> tuple[int, ...]:
    """Returns the number of the one comment whose file, and line if need be, a text begins with."""
    opening = re.split(r":[ *]| [-\u2013\u2014] ", text)[0]
    words = [word.rstrip(".") for word in re.findall(r"[\w./-]+", opening)]
    in_file = [
        (number, line)
        for number, (path, line) in enumerate(places, 1)
        if path and (path in words or posixpath.basename(path) in words)
    ]
    lines = {int(each) for each in re.findall(r"(?:lines? |:|\bL)(\d{1,9})", opening, re.I)}
    found = [number for number, line in in_file if not lines or line in lines]
    return tuple(found) if len(found) == 1 else ()


def _outermost(starts: list[_Start]) -> list[_Start]:
    """Leaves out the items of a list that is a part of a reply."""
    outer = [each for each in starts if each.indent <= starts[0].indent + 1]
    return [each for each in outer if each.numbers] if outer and outer[0].is_numbered else outer


def _in_order_if_unnumbered(starts: list[_Start], count: int) -> list[_Start]:
    """Numbers a list of bullets, or one whose items are all "1.", if each comment has an item."""
    items = [each for each in starts if each.numbers != (FEEDBACK,)]
    if len(items) != count or {each.numbers for each in items} not in ({()}, {(1,)}):
        return starts
    numbered = {each.line: number for number, each in enumerate(items, 1)}
    return [replace(each, numbers=(numbered.get(each.line, FEEDBACK),)) for each in starts]


def _named_elsewhere(lines: list[str], skipped: set[int]) -> Iterator[tuple[_Start, range]]:
    """Yields each paragraph or item that begins with "Comment 2", with its lines."""
    found = [
        _Start(number, _numbers(named["numbers"]), named["text"], len(named["indent"]))
        for number, line in enumerate(lines)
        if number not in skipped and (named := _NAMED.match(line))
    ]
    limits = [*(start.line for start in found), len(lines)][1:]
    for start, limit in zip(found, limits, strict=True):
        yield start, range(start.line, _end_of_reply(lines, start, limit, skipped))


def _end_of_reply(lines: list[str], start: _Start, limit: int, in_code: set[int]) -> int:
    """Returns where the last reply ends: at the next paragraph or item that is not indented."""
    has_text = bool(start.text.strip(" *")) and not _HEADING.match(lines[start.line])
    for number in range(start.line + 1, limit):
        line = lines[number]
        is_outer = line.strip() and len(line) - len(line.lstrip()) <= start.indent
        begins = not lines[number - 1].strip() or _BULLET.match(line) or _HEADING.match(line)
        if has_text and is_outer and begins and number not in in_code:
            return number
        has_text = has_text or bool(line.strip())
    return limit


def _add(replies: dict[int, str], start: _Start, below: list[str], count: int) -> bool:
    """Adds a reply to each comment that it names. Returns False if it names none, or is empty."""
    text = "\n".join([start.text.strip(), textwrap.dedent("\n".join(below))]).strip()
    text = re.sub(r"\A(?:[|>]-?\s+|(?:reply|response): )+|\s*\|\Z", "", text).strip()
    if start.text.count("**") % 2:  # as in "**1. Renamed.** The rest."
        text = text.replace("**", "", 1)
    if quoted := re.fullmatch(r'"([^"]*)",?|([^"]*)"', text):
        text = quoted[1] or quoted[2] or ""
    if not text or text.startswith("(your reply to "):  # the prompt's example, copied
        return False
    numbers = [number for number in start.numbers if number <= count]
    for number in numbers:
        replies[number] = f"{replies[number]}\n\n{text}" if number in replies else text
    return bool(numbers)
