"""Finds the checkboxes tagged `#council` in a note's body."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from vault_council._capture.rules.wording import LineVersion, version_of
from vault_kit.body import CODE_SPAN, LINE, Body
from vault_kit.links import link_targets_in
from vault_kit.task_line import read_task_line

TAG = "council"
BOX = re.compile(
    r"(?P<quote>(?:[ \t]*+>[ ]?)*+)(?P<indent>[ \t]*+)(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)++"
    r"\[(?P<mark>.)\][ \t]++(?P<label>[^\r\n]*)"
)
LINK = re.compile(r"\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\([^()\n]*\)")
# Our link is known by its label, which Obsidian keeps when it renames the task's note.
OUR_LINK = re.compile(
    r" ?(?:\[\[(?P<wiki>[^\[\]|\n]+)\|→ (?P<wiki_id>[\w-]+)\]\]"
    r"|\[→ (?P<plain_id>[\w-]+)\]\((?P<plain>[^()\n]+)\))"
)
HIDDEN = "\0"  # takes the place of each character of a comment

_TAGGED = re.compile(rf"(?<![^\s\0])#{TAG}(?![\w/-])", re.IGNORECASE)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_CALLOUT = re.compile(r"\[!(?!(?:quote|cite)[\]|])", re.IGNORECASE)
_BOX_IN_A_TABLE = re.compile(r"[ \t>]*\|.*\[ \]")
_KANBAN_ARCHIVE = re.compile(r"^\*\*\*\s+## ", re.MULTILINE)
_KANBAN_SETTINGS = "\n%% kanban:settings"
_KANBAN_DATE = re.compile(r"(?<!\S)@\{(\d{4}-\d\d-\d\d)\}")
# A date may be written as a link to that day's note, which is not meant for the brief.
_LINKED_DATE = re.compile(
    rf"(?P<sign>(?<!\S)@|[📅📆🗓🛫⏳⌛\u2795]\ufe0f? *)(?P<link>{LINK.pattern})"
)
_CLOSED_MARKS = "xX->"  # done, cancelled, and moved to another day

ProjectOfLink = Callable[[str], str | None]  # given a link's target


class TaskLink(NamedTuple):
    """The link that we have added to a line."""

    target: str
    task_id: str


@dataclass(frozen=True)
class TaggedLine:
    """An open checkbox with our tag."""

    number: int  # among the lines of the note's body
    title: str  # without our tag and link, and without the Tasks plugin's fields
    details: str  # what is nested under it
    fields: Mapping[str, str]
    link: TaskLink | None = None
    projects: tuple[str, ...] = ()  # those whose notes it links
    is_blank: bool = True  # `[ ]`, and not a mark such as `[/]`
    is_quoted: bool = False  # in a quotation, whose words may be someone else's

    @cached_property
    def version(self) -> LineVersion:
        return version_of(self.title, self.details, self.fields)


@dataclass(frozen=True)
class TaggedLines:
    """What a note has of our tag."""

    open: tuple[TaggedLine, ...] = ()
    closed: frozenset[str] = frozenset()  # the ids that ticked or cancelled lines link
    has_misplaced_tag: bool = False  # on a checkbox in a table, or on a checkbox's second line


def read_lines(text: str, project_of: ProjectOfLink) -> TaggedLines:
    """Returns the tagged checkboxes of a body, but none in code or in a comment."""
    text = _with_archive_closed(with_plain_spaces(text))
    lines: list[str] = LINE.findall(text)
    boxes, misplaced = dict(_tagged_boxes(lines)), list(_misplaced_tags(lines))
    found: list[TaggedLine] = []
    # Parsing is slow, and years of daily notes hold only ticked lines.
    if misplaced or any(box["mark"] not in _CLOSED_MARKS for box in boxes.values()):
        body, has_fence = Body(text), "```" in text or "~~~" in text
        lines = visible_lines(body)
        misplaced = [n for n in _misplaced_tags(lines) if not _is_code(body, n, has_fence)]
        boxes = {n: box for n, box in _tagged_boxes(lines) if not _is_code(body, n, has_fence)}
        quoted = set(_quoted_lines(lines)) if ">" in text else set()
        found = [
            _line(lines, number, boxes, project_of, is_quoted=number in quoted)
            for number, box in boxes.items()
            if box["mark"] not in _CLOSED_MARKS
        ]
    closed = (_link_in(box["label"]) for box in boxes.values() if box["mark"] in _CLOSED_MARKS)
    closed_ids = frozenset(link.task_id for link in closed if link)
    return TaggedLines(tuple(found), closed_ids, bool(misplaced))


def _with_archive_closed(text: str) -> str:
    """Closes the cards in a Kanban board's archive, ticked or not."""
    board, mark, settings = text.rpartition(_KANBAN_SETTINGS)
    if not (archive := _KANBAN_ARCHIVE.search(board)):
        return text
    cards = board[archive.start() :].replace("- [ ] ", "- [-] ")
    return board[: archive.start()] + cards + mark + settings


def with_plain_spaces(text: str) -> str:
    """Replaces no-break spaces, which text pasted from a web page has."""
    return text.replace("\N{NO-BREAK SPACE}", " ")


def visible_lines(body: Body) -> list[str]:
    """Returns the lines with each character of a comment replaced by `HIDDEN`."""
    spans = list(body.comment_spans)
    if "<!--" in body.text:
        prose = "".join(
            " " * len(line) if body.is_code(number) else masked(CODE_SPAN, line)
            for number, line in enumerate(body.lines)
        )
        end = prose.rfind("-->") + 3  # each `<!--` after that would be read to the note's end
        spans += (comment.span() for comment in _HTML_COMMENT.finditer(prose, 0, end))
    characters = list(body.text) if spans else []
    for start, end in spans:
        characters[start:end] = re.sub(r"[^\r\n]", HIDDEN, body.text[start:end])
    return LINE.findall("".join(characters)) if spans else body.lines


def masked(pattern: re.Pattern[str], text: str, filler: str = "_") -> str:
    """Returns the text, at the same length, with each match overwritten."""
    return pattern.sub(lambda found: filler * len(found[0]), text)


def _is_code(body: Body, number: int, has_fence: bool) -> bool:
    """Parses the note only if the line may be code, since a roll-over leaves many lines open."""
    is_indented = "\t" in body.lines[number] or "    " in body.lines[number]
    return (is_indented or has_fence) and body.is_code(number)


def _tagged_boxes(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(lines):
        if "#" in line and (box := BOX.match(line)) and _tags_in(box["label"]):
            yield number, box


def _misplaced_tags(lines: list[str]) -> Iterator[int]:
    """Yields the lines whose tag was meant for an open checkbox, and captures nothing."""
    for number, line in enumerate(lines):
        if "#" not in line or BOX.match(line) or not _tags_in(line):
            continue
        above = BOX.match(lines[number - 1]) if number and line[0] in " \t" else None
        is_second_line = above and above["mark"] == " " and not _tags_in(above["label"])
        if is_second_line or _BOX_IN_A_TABLE.match(line):
            yield number


def _tags_in(label: str) -> list[re.Match[str]]:
    return list(_TAGGED.finditer(masked(LINK, masked(CODE_SPAN, label))))


def _without_our_tags(label: str) -> str:
    """Returns the label without them, and without the spaces before them."""
    kept, start = [], 0
    for tag in _tags_in(label):
        kept.append(label[start : tag.start()].rstrip())
        start = tag.end()
    return "".join(kept) + label[start:]


def _link_in(label: str) -> TaskLink | None:
    if (found := OUR_LINK.search(label)) is None:
        return None
    return TaskLink(found["wiki"] or unquote(found["plain"]), found["wiki_id"] or found["plain_id"])


def _line(
    lines: list[str],
    number: int,
    boxes: Mapping[int, re.Match[str]],
    project_of: ProjectOfLink,
    *,
    is_quoted: bool,
) -> TaggedLine:
    box = boxes[number]
    label = _without_our_tags(box["label"])
    label = " ".join(OUR_LINK.sub(" ", label).replace(HIDDEN, "").split())
    label = _with_plain_dates(label)
    due = {"due": date[1]} if (date := _KANBAN_DATE.search(label)) else {}
    label = " ".join(_KANBAN_DATE.sub("", label).split())
    links = {found[0] for found in LINK.finditer(masked(CODE_SPAN, label))}
    named = {link: key for link in links for t in link_targets_in(link) if (key := project_of(t))}
    task = read_task_line(f" {_without_at_ends(label, named)}")
    title = _without_at_ends(task.description, named)
    for link in named:  # as a link, it would put the project's settings in the brief
        title = title.replace(link, shown_text(link))
    return TaggedLine(
        number,
        title,
        _with_plain_dates(_details(lines, number, boxes)),
        {**due, **task.fields},
        _link_in(box["label"]),
        tuple(sorted(set(named.values()))),
        is_blank=box["mark"] == " ",
        is_quoted=is_quoted,
    )


def shown_text(text: str) -> str:
    """Returns the text with each link replaced by the words that Obsidian shows for it."""

    def shown(link: re.Match[str]) -> str:
        if not link[0].startswith("[["):
            return link[0][1 : link[0].index("]")]
        target, _, label = link[0][2:-2].partition("|")
        return label or target.rpartition("/")[2]

    return LINK.sub(shown, text)


def _with_plain_dates(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        date = shown_text(found["link"])
        if not re.search(r"\d\d", date):  # as in `@[[Sam]]`
            return found[0]
        return f"@{{{date}}}" if found["sign"] == "@" else found["sign"] + date

    return _LINKED_DATE.sub(plain, text)


def _without_at_ends(text: str, links: Mapping[str, str]) -> str:
    for link in links:
        text = text.removesuffix(link).strip()
        if text.startswith(link):
            text = text.removeprefix(link).lstrip(" :")
    return text


def _details(lines: list[str], number: int, boxes: Mapping[int, re.Match[str]]) -> str:
    """Returns what is nested under a box, apart from tagged boxes, which are tasks of their own."""
    kept, skip_to = [], 0
    for position, text in _nested(lines, number, boxes[number]):
        if position in boxes and position > skip_to:
            skip_to = max([position, *(n for n, _ in _nested(lines, position, boxes[position]))])
        is_comment = HIDDEN in text and not text.replace(HIDDEN, "").strip()
        if position > skip_to and not is_comment:
            kept.append(text.replace(HIDDEN, "").rstrip())
    return textwrap.dedent("\n".join(kept)).strip("\n")


def _nested(lines: list[str], number: int, box: re.Match[str]) -> Iterator[tuple[int, str]]:
    """Yields the lines that are indented under a box, without the marks of its quotation.

    Markdown counts an unindented line straight below as part of the item. People do not. Neither
    counts one stray space as an indent.
    """
    quote = re.compile(rf"(?:[ \t]*>[ ]?){{{box['quote'].count('>')}}}")
    indent = len(box["indent"].expandtabs(4))
    for position in range(number + 1, len(lines)):
        if (marks := quote.match(lines[position])) is None:
            return
        text = lines[position][marks.end() :]
        words = text.lstrip(" \t")
        spaces = text[: len(text) - len(words)].expandtabs(4)
        if len(spaces) < indent + 2 and words.replace(HIDDEN, "").strip():
            return
        # Tabs after the first are kept, since they may matter in a block of code.
        yield position, re.sub(r"^ {0,3}\t", "    ", text)


def _quoted_lines(lines: list[str]) -> Iterator[int]:
    """Yields each line that has a quotation around it which is other than a callout."""
    levels: list[bool] = []  # for each depth, whether there is such a quotation so far
    for number, line in enumerate(lines):
        depth = _quote_depth(line)
        del levels[depth:]
        while len(levels) < depth:
            is_callout = len(levels) + 1 == depth and _CALLOUT.match(line.lstrip(" \t>"))
            levels.append(not is_callout or any(levels[-1:]))
        if any(levels[-1:]):
            yield number


def _quote_depth(line: str) -> int:
    return line[: len(line) - len(line.lstrip(" \t>"))].count(">")
