"""Reads what a reviewer types in the rest of a report, such as under a criterion or a gate.

These sections have no fixed form, so the report is compared with the text that we wrote. Only
words are compared, since linters restyle lines and Obsidian rewrites links.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from vault_council._notes.diff_callouts import CHANGES
from vault_council._notes.diff_comments import CONTEXT_LINES, LineComment, lines_of_diffs
from vault_council._notes.report_summary import SUMMARY
from vault_kit import inert
from vault_kit.body import Body, without_tick_marks

HEADLINE = "Headline"  # what stands above the first section

_LINK = re.compile(r"!?\[\[.*?\]\]|!?\[[^\[\]]*\]\((?!https?:)[^()]*\)")
_WORD = re.compile(rf"{_LINK.pattern}|[^\W_]+|[?\U0001f300-\U0001faff]")
_OPENING_MARKS = re.compile(r"(?:[>\s]|[-*+] |\d+[.)] |\[.\] |\[!\w+\][-+]?)*")
_FENCE = re.compile(r"[>\s]*(?:```|~~~)")
_REDRAWN = re.compile(r"> ?(?:\*\*|__)(?:Also|Size|Proof|Opinion|Panel):")  # in the headline
# The sections that may be added to a written report, and our lines in them.
_ADDED_AT_THE_MERGE = "Flaky gates at the merge"
_ADDED_LATER = (_ADDED_AT_THE_MERGE, "Proof", "Second opinion", "Sent back", CHANGES)
_OURS_IF_ADDED_LATER = re.compile(r">|[-*+] Passed: |None could be had\. ")
_MAY_NAME_PRIVATE_NOTES = ("Knowledge", "Outdated notes")
_SHARE_LEFT_BY_AN_EDIT = 0.6  # of the words of our line

_Words = tuple[str, ...]


@dataclass(frozen=True)
class _ReportLine:
    """A line of the report, and the section that it is in."""

    position: int
    text: str
    words: _Words
    section: str
    added_later: bool  # its section is not in the text that we wrote at first


def read_section_comments(body: Body, written: str, taken: Collection[int]) -> list[LineComment]:
    """Returns a comment for each run of typed lines, and for words added to a line of ours.

    `written` is our text without its diffs. `taken` has the lines that are read in another way.
    """
    ours = {_words(text): text for text in written.split("\n")}
    lines = list(_lines_of(body, ours))
    present = {line.words for line in lines}
    has_summary = any(line.section == SUMMARY and line.text.startswith(">") for line in lines)
    gone = [words for words, text in ours.items() if words not in present and _may_be_edited(text)]

    def typed_part(line: _ReportLine) -> str | None:
        if not line.text.strip("> "):
            return ""  # it may be between two typed paragraphs
        if line.position in taken or line.words in ours or _is_ours_anyway(line):
            return None
        if line.section == SUMMARY:  # the person may edit or replace it, for the merge commit
            return _unquoted(line.text) if has_summary and not line.text.startswith(">") else None
        return _typed_in(line.text, gone)

    comments: list[LineComment] = []
    above: list[_ReportLine] = []
    parts = ((line, typed_part(line)) for line in lines)
    for is_ours, group in groupby(parts, lambda pair: pair[1] is None):
        run = list(group)
        if is_ours:
            above += [line for line, _ in run if line.position not in taken]
        elif text := "\n".join(part or "" for _, part in run).strip():
            first, part = next((line, part) for line, part in run if part)
            is_edit = part != _unquoted(first.text)
            shown = _context([*above, first] if is_edit else above, first.section)
            comments.append(LineComment("", text, code=shown, section=first.section))
    return comments


def _lines_of(body: Body, ours: Collection[_Words]) -> Iterator[_ReportLine]:
    """Yields the lines from our first one on, without diffs and `%%` comments.

    What stands above that was put there by a plugin.
    """
    in_diffs = lines_of_diffs(body)
    section, added_later, seen = "", False, set[str]()
    titles = {_words(title): title for title in (*_ADDED_LATER, *_MAY_NAME_PRIVATE_NOTES, SUMMARY)}
    for position, line in enumerate(_with_blank_comments(body).lines):
        if position in in_diffs:
            continue
        text, words = line.rstrip(), _words(line)
        if text.startswith("## ") and (words in ours or words in titles):
            section = titles.get(words, text[3:].strip())
            added_later = words not in ours or section in seen
            seen.add(section)
        elif not section and words and (words in ours or text.startswith("> [!")):
            section = HEADLINE
        if section:
            is_new = added_later and section in _ADDED_LATER
            yield _ReportLine(position, text, words, section, is_new)


def _with_blank_comments(body: Body) -> Body:
    text = body.text
    for start, end in body.comment_spans:
        text = text[:start] + re.sub(r"[^\r\n]", " ", text[start:end]) + text[end:]
    return Body(text)


def _is_ours_anyway(line: _ReportLine) -> bool:
    """Returns whether a line that we did not write at first is still no comment."""
    if line.section == HEADLINE:
        return line.text.startswith("> [!") or _REDRAWN.match(line.text) is not None
    if not line.added_later:
        return False
    is_heading = line.words == _words(line.section)
    is_ours = _OURS_IF_ADDED_LATER.match(line.text) is not None
    return is_heading or is_ours or line.section == _ADDED_AT_THE_MERGE


def _may_be_edited(ours: str) -> bool:
    """Returns whether the absence of this line suggests an edit, and it can be known again."""
    words = _words(ours)
    is_distinct = len(words) > 1 or _LINK.search(ours) is not None
    return is_distinct and not (_REDRAWN.match(ours) or ours.startswith(("- [ ] ", "%%")))


def _typed_in(text: str, gone: Collection[_Words]) -> str | None:
    """Returns the whole line, or only the new words if it is an edit of a line that is `gone`."""
    plain = _plain(text)
    found = list(_WORD.finditer(plain))
    theirs = _with_links_alike(_words(text))
    edits = []
    for words in gone:
        matcher = SequenceMatcher(None, _with_links_alike(words), theirs, autojunk=False)
        if _words_kept(matcher) >= _SHARE_LEFT_BY_AN_EDIT * len(words):
            edits.append(matcher)
    if not edits:
        return _unquoted(text)
    closest = max(edits, key=_words_kept)
    added = [
        plain[found[start].start() : found[end - 1].end() if end < len(found) else None]
        for kind, _, _, start, end in closest.get_opcodes()
        if kind in ("insert", "replace")
    ]
    return " … ".join(added) or None


def _words_kept(matcher: "SequenceMatcher[str]") -> int:
    return sum(block.size for block in matcher.get_matching_blocks())


def _context(above: list[_ReportLine], section: str) -> str:
    """Returns our last lines above a comment, with an arrow at the nearest."""
    if section in _MAY_NAME_PRIVATE_NOTES:
        return ""
    # A withheld note is named in another section if the heading Knowledge has been deleted.
    own = (line.text for line in above if line.section == section and "^withheld" not in line.text)
    texts = [_unquoted(text) for text in own if not (text.startswith("#") or _FENCE.match(text))]
    *before, nearest = texts[-CONTEXT_LINES:] or [""]
    return "\n".join([*(f"   {text}" for text in before), f"-> {nearest}"]) if nearest else ""


def _unquoted(text: str) -> str:
    return inert.without_gaps(re.sub(r"^> ?", "", text))


def _plain(text: str) -> str:
    """Returns a line without the marks of quotes, lists and boxes, or those that plugins add."""
    return without_tick_marks(_OPENING_MARKS.sub("", text, count=1)).rstrip()


def _words(text: str) -> _Words:
    return tuple(word.casefold() for word in _WORD.findall(_plain(text)))


def _with_links_alike(words: _Words) -> list[str]:
    """Makes every link the same word, so that renaming a linked note is no edit."""
    return ["[[]]" if _LINK.fullmatch(word) else word for word in words]
