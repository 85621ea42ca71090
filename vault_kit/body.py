"""Parses the structure of a note's body: sections, checkboxes and links."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from vault_kit.links import references_in

__all__ = ["Body", "Checkbox", "Heading", "without_tick_marks"]

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CHECKBOX = re.compile(r"\[(.)\](?:\s+|\Z)(.*)")
COMMENT = re.compile(r"%%.*?(?:%%|\Z)", re.DOTALL)
_TAG = re.compile(r"#(?<!\S#)([\w/-]+)")
_NOT_PROSE = re.compile(r"(`{3,16}|~{3,16}|%%).*?(?:\1|\Z)|`[^`\n]*`", re.DOTALL)
# Each length of run that is never closed costs a pass over the line, so there are only a few.
CODE_SPAN = re.compile(r"(?<!`)(`{1,16})(?!`).+?(?<!`)\1(?!`)")
_HEADING_RANKS = 6
# What Obsidian and its plugins add to the line of a checkbox, mostly when it is ticked.
_TICK_MARK = re.compile(
    r"""(?<!\S)(?:
        [\u2705\u274c\u2795]\ufe0f?[ ]?                       # Tasks: done, cancelled or created
        (?:\[\[)?\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?(?:\]\])?
      | \[[\w -]{1,40}::[ ](?:\[\[[^\]\n]*\]\]|[^\]\n]*)\]    # a Dataview field
      | \([\w -]{1,40}::[ ][^)\n]*\)
      | \^(?!\d{1,3}\b)[A-Za-z0-9-]+(?=[ \t\r]*$)            # a block id, but no version as in ^4
    )""",
    re.VERBOSE | re.MULTILINE,
)
# What may follow the label of a box: the name of what it is for, and then the user's own words.
_AFTER_LABEL = r"(?P<name> \([A-Za-z0-9-]+\))?(?:[,;:.!]*(?:\s+|$)(?P<remark>.*))"


@dataclass(frozen=True)
class Checkbox:
    label: str
    ticked: bool
    line: int
    quoted: bool  # inside a quote or a callout
    end: int  # the line after its item, and all that is nested in it

    @property
    def words(self) -> str:
        """The label without the dates, fields and block id that plugins add to it."""
        return " ".join(without_tick_marks(self.label).split())

    def typed_after(self, label: str) -> str:
        """Returns what follows the label and its name, as in `Approve (T-1) but rename it`."""
        found = _match_label(label, self)
        return found["remark"].lstrip("-\N{EN DASH}\N{EM DASH} ") if found else ""


@dataclass(frozen=True)
class Heading:
    text: str
    rank: int  # 1 for `#`
    line: int


def without_tick_marks(text: str) -> str:
    """Removes what plugins add to a checkbox: `✅ date`, `[completion:: date]` and a block id."""
    return _TICK_MARK.sub("", text)


def _match_label(label: str, box: Checkbox) -> re.Match[str] | None:
    return re.fullmatch(re.escape(label) + _AFTER_LABEL, box.words, re.IGNORECASE)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands read no body

    return MarkdownIt("commonmark").disable("inline")


class Body:
    """A note's body. Its lines are numbered from 0, and keep their endings."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines: list[str] = LINE.findall(text)

    @cached_property
    def _tokens(self) -> list["Token"]:
        return _parser().parse(self.text)

    @cached_property
    def code_blocks(self) -> list[range]:
        """The lines of each fenced or indented block of code."""
        return [range(*t.map) for t in self._tokens if t.map and t.type in ("fence", "code_block")]

    @cached_property
    def _code_lines(self) -> set[int]:
        return {line for block in self.code_blocks for line in block}

    def is_code(self, line: int) -> bool:
        return line in self._code_lines

    def section(self, title: str) -> range | None:
        """Returns the lines below the first heading of that title, up to the next of its rank."""
        wanted = _heading_key(title)
        found = next((each for each in self.headings if _heading_key(each.text) == wanted), None)
        return self.lines_below(found) if found else None

    def lines_below(self, heading: Heading) -> range:
        """Returns the lines below the heading, up to the next of its rank or a higher one."""
        later = self.headings[bisect_right(self.headings, heading.line, key=lambda h: h.line) :]
        ends = (each.line for each in later if each.rank <= heading.rank)
        return range(heading.line + 1, next(ends, len(self.lines)))

    @cached_property
    def headings(self) -> list[Heading]:
        """The headings outside lists and quotes."""
        return [
            Heading(text.content, len(token.markup), token.map[0])
            for token, text in pairwise(self._tokens)
            if token.type == "heading_open" and token.level == 0 and token.map
            if token.markup.startswith("#")  # text typed above a rule is not meant as a heading
        ]

    def text_of(self, lines: range | list[int] | None) -> str:
        return "\n".join(self.lines[line].rstrip("\r\n") for line in lines or ()).strip()

    @cached_property
    def checkboxes(self) -> list[Checkbox]:
        found, quotes = [], 0
        for position, token in enumerate(self._tokens):
            quotes += token.nesting if token.tag == "blockquote" else 0
            item = self._tokens[max(0, position - 2)]
            if item.type == "list_item_open" and (box := _CHECKBOX.match(token.content)):
                assert token.map
                assert item.map
                label, ticked = box[2].strip(), box[1] in "xX"
                found.append(Checkbox(label, ticked, token.map[0], quotes > 0, item.map[1]))
        return found

    def boxes_labelled(self, label: str) -> list[Checkbox]:
        """Returns the unquoted boxes of that label, which a name in brackets may follow.

        Words may be typed after those. But a box such as `Approve button is grey` may be the
        user's own, so one without a name counts only if there is no other.
        """
        boxes = (box for box in self.checkboxes if not box.quoted)
        alike = [(box, found) for box in boxes if (found := _match_label(label, box))]
        certain = [box for box, found in alike if found["name"] or not found["remark"]]
        return certain or [box for box, _ in alike[-1:]]

    def checkbox(self, label: str) -> Checkbox | None:
        """Returns the box of that label. Of several, it is the first ticked, or else the first."""
        return max(self.boxes_labelled(label), key=lambda box: box.ticked, default=None)

    def is_ticked(self, label: str) -> bool:
        """Returns whether a box of that label is ticked, whatever plugins have added to it."""
        return any(box.ticked for box in self.boxes_labelled(label))

    def links(self) -> list[str]:
        """Returns the targets of the links and embeds outside code."""
        return [target for target, _ in self.references()]

    def references(self) -> list[tuple[str, str]]:
        prose = (CODE_SPAN.sub("", t.content) for t in self._tokens if t.type == "inline")
        return [reference for text in prose for reference in references_in(text)]

    def part(self, subpath: str) -> str | None:
        """Returns the part that a link's `Heading#Subheading` or `^block` names."""
        if subpath.startswith("^"):
            return self._block(subpath)
        body = self
        for title in [*filter(None, subpath.split("#"))][:_HEADING_RANKS]:
            if (lines := body.section(title)) is None:
                return None
            body = Body("".join(body.lines[lines.start - 1 : lines.stop]))
        return body.text.strip()

    def _block(self, marker: str) -> str | None:
        ends = re.compile(rf"(^|\s){re.escape(marker)}\s*\Z", re.IGNORECASE)
        for position, token in enumerate(self._tokens):
            if token.type == "inline" and token.map and ends.search(token.content):
                before = [t for t in self._tokens[: position - 1] if t.map]
                if token.content.strip() == marker:  # alone, it names the block above
                    above = [t.map for t in before if t.level == 0]
                    return self.text_of(range(*above[-1])) if above and above[-1] else None
                in_item = before and before[-1].type == "list_item_open" and before[-1].map
                return self.text_of(range(*(in_item or token.map)))
        return None

    def around(self, excerpt: str, characters: int = 1200) -> str:
        """Returns the paragraph most like the excerpt, and those after it that fit."""
        paragraphs, wanted = re.split(r"\n\s*\n", self.text), set(excerpt.split())
        best = max(paragraphs, key=lambda each: len(wanted.intersection(each.split())))
        if len(best) > characters:
            return excerpt
        rest = "\n\n".join(paragraphs[paragraphs.index(best) :])
        return rest if len(rest) <= characters else rest[: characters + 2].rpartition("\n\n")[0]

    def without_comments(self) -> str:
        """Returns the text without `%%comments%%`. In a fence or a code span, `%%` opens none."""
        spans = pairwise([(0, 0), *self.comment_spans, (len(self.text), 0)])
        return "".join(self.text[start:end] for (_, start), (end, _) in spans)

    def is_commented_out(self, line: int) -> bool:
        if not self.comment_spans:
            return False
        begun = bisect_left(self.comment_spans, (self._offsets[line], 0))
        return begun > 0 and self._offsets[line] < self.comment_spans[begun - 1][1]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    @cached_property
    def comment_spans(self) -> list[tuple[int, int]]:
        """The offsets in the text at which each `%%comment%%` starts and ends."""
        if "%%" not in self.text:
            return []
        fences = (token.map for token in self._tokens if token.map and token.type == "fence")
        fenced = {line for start, end in fences for line in range(start, end)}
        masked = "".join(
            " " * len(line) if number in fenced else CODE_SPAN.sub(_blank, line)
            for number, line in enumerate(self.lines)
        )
        return [comment.span() for comment in COMMENT.finditer(masked)]


def inline_tags(text: str) -> list[str]:
    """Returns the tags outside code and comments. It runs for every note, so it does not parse."""
    return _TAG.findall(_NOT_PROSE.sub(" ", text)) if _TAG.search(text) else []


def _heading_key(title: str) -> str:
    """Normalises a heading as Obsidian does, by dropping what a link cannot hold."""
    return " ".join(re.sub(r"[#|^:%\[\]\\]", " ", title).casefold().split())


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
