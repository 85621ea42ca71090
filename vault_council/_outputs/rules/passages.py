"""Splits a note's body into passages, which are compared and kept as wholes.

A passage is one line, unless a comment, a block of code or other markup spans several. If a model
could put its own lines inside one of those, they could run as part of the person's query.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from vault_kit.body import Body
from vault_kit.inert import without_gaps

_LASTING = r"""
    <%(?:(?!<%).)*?%>                            # Templater
  | <!--(?:(?!<!--).)*?-->
  | (?<![^\s(])`\$?=[^`]+`                       # Dataview's inline queries
  | \[[^\[\]\n:]+::(?:[^\[\]\n]|\[\[[^\[\]\n]+\]\])*\]   # its inline fields
  | \([^()\n:]+::[^()\n]*\)
  | !\[\[[^\[\]\n]+\.base(?:[#|][^\[\]\n]*)?\]\]   # an embedded query
  | (?<!\S)\#[\w/-]*[^\W\d][\w/-]*               # a tag
"""
_OTHER = r"""
    !?\[\[[^\[\]\n]+\]\]
  | !?\[[^\[\]\n]*\]\([^()\n]*\)
  | \[(?:[!^][^\[\]\s]+|[^\n\u200b])\]           # callouts, footnotes and checkboxes
  | </?[A-Za-z][^<>]*>
  | &\#?\w+;
  | \$\$
"""
# What acts in a note. That which is `lasting` stays even if a model deletes it. A code span is
# matched only so that what it holds is passed over.
_MARKUP = re.compile(
    rf"(?P<lasting>{_LASTING})|(?P<other>{_OTHER})|`[^`\n]+`", re.VERBOSE | re.DOTALL
)
_FENCE = re.compile(r"(?:`{3,}|~{3,})[ \t]*([^\s`]*)")
# Obsidian or a well-known plugin runs or draws such a block. A model's version would not work.
_PROTECTED_LANGUAGE = re.compile(
    r"dataview(js)?|datacore\w*|tasks|query|base|tracker|todoist|js-engine|button|meta-bind[\w-]*"
    r"|mermaid|plantuml(-\w+)?|d2|tikz|chart|leaflet|compressed-json"
)
_FIELD_LINE = re.compile(r"[ \t>]*+(?:[-*+] )?\**+\w[\w /-]*+\**+::(?:\s|\Z)")


@dataclass(frozen=True)
class Markup:
    """Something that acts in a note, such as a tag, a link or an inline query."""

    text: str
    start: int
    is_lasting: bool


@dataclass(frozen=True)
class Passage:
    """Whole lines of a note, as they are stored and as a model is shown them."""

    stored: str
    shown: str  # empty if it is hidden from models
    comments: tuple[str, ...] = ()
    is_code: bool = False

    @property
    def key(self) -> str:
        """The text by which passages are compared. Models drop the spaces at the ends of lines."""
        return "\n".join(line.rstrip() for line in self.shown.split("\n"))

    @property
    def language(self) -> str:
        """The language that a fenced block of code names."""
        fence = _FENCE.search(self.stored.partition("\n")[0]) if self.is_code else None
        return fence[1] if fence else ""

    @property
    def is_protected(self) -> bool:
        """Whether it is a query, a diagram or an inline field, which only the person may change."""
        if self.is_code:
            return bool(_PROTECTED_LANGUAGE.fullmatch(self.language.lower()))
        return bool(_FIELD_LINE.match(self.stored))

    @property
    def markup(self) -> list[Markup]:
        """What acts in it, outside its comments."""
        text = self.stored
        for comment in self.comments:
            text = text.replace(comment, " ", 1)
        return [] if self.is_code else markup_in(text)


def markup_in(text: str) -> list[Markup]:
    """Returns what acts, or would act, in a text that is not a block of code."""
    found = (each for each in _MARKUP.finditer(text) if each["lasting"] or each["other"])
    return [Markup(each[0], each.start(), bool(each["lasting"])) for each in found]


def split_note(body: str, may_show: Callable[[str], bool] = lambda line: True) -> list[Passage]:
    """Splits a stored note. A passage with a line that `may_show` refuses is hidden."""
    parsed = Body(_with_plain_newlines(body))
    text, passages = parsed.text, []
    for start, end, is_code in _extents(parsed, parsed.comment_spans):
        spans = [span for span in parsed.comment_spans if start <= span[0] < end]
        gaps = pairwise([(0, start), *spans, (end, 0)])
        shown = "".join(text[first:last] for (_, first), (last, _) in gaps)
        lines = [line for line in shown.split("\n") if line.strip()]
        if (spans and not lines) or not all(map(may_show, lines)):
            shown = ""
        comments = tuple(text[first:last].rstrip("\n") for first, last in spans)
        shown = _with_plain_newlines(without_gaps(shown))
        passages.append(Passage(text[start:end], shown, comments, is_code))
    return passages


def split_shown(text: str) -> list[Passage]:
    """Splits a text that a model was shown or has written, in which `%%` hides nothing."""
    parsed = Body(_with_plain_newlines(text))
    return [
        Passage(parsed.text[start:end], parsed.text[start:end], is_code=is_code)
        for start, end, is_code in _extents(parsed, [])
    ]


def shown_text(passages: list[Passage]) -> str:
    return "".join(each.shown for each in passages)


def _with_plain_newlines(text: str) -> str:
    """Returns the text with every line, including the last, ending in a line feed."""
    text = re.sub(r"\r\n?", "\n", text)
    return text if text.endswith("\n") or not text else f"{text}\n"


def _extents(body: Body, comments: list[tuple[int, int]]) -> Iterator[tuple[int, int, bool]]:
    """Yields the offsets at which each passage starts and ends, and whether it begins as code."""
    offsets = [0, *accumulate(map(len, body.lines))]
    prose = "".join(
        "\n".rjust(len(line)) if body.is_code(number) else line
        for number, line in enumerate(body.lines)
    )
    markup = [(each.start, each.start + len(each.text)) for each in markup_in(prose)]
    continued = {line for block in body.code_blocks for line in block[1:]}
    for start, end in (*comments, *markup):
        continued.update(range(bisect_right(offsets, start), bisect_right(offsets, end - 1)))
    firsts = [line for line in range(len(body.lines)) if line not in continued]
    for first, following in pairwise([*firsts, len(body.lines)]):
        yield offsets[first], offsets[following], body.is_code(first)
