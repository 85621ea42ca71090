"""The structure of a note's body: sections, checkboxes and links."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

from vault_kit._links import link_targets_in

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CHECKBOX = re.compile(r"\[(.)\](?:\s+|\Z)(.*)")
_COMMENT = re.compile(r"%%.*?(?:%%|\Z)", re.DOTALL)
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")


@dataclass(frozen=True)
class Checkbox:
    label: str
    ticked: bool
    line: int
    quoted: bool  # inside a quote or a callout


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most commands read no body

    return MarkdownIt("commonmark").disable("inline")


class Body:
    """Lines are numbered from 0, and keep their endings."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines: list[str] = LINE.findall(text)

    @cached_property
    def _tokens(self) -> list["Token"]:
        return _parser().parse(self.text)

    @cached_property
    def _code_lines(self) -> set[int]:
        blocks = (t.map for t in self._tokens if t.map and t.type in ("fence", "code_block"))
        return {line for start, end in blocks for line in range(start, end)}

    def is_code(self, line: int) -> bool:
        return line in self._code_lines

    def section(self, title: str) -> range | None:
        """The lines below the first heading of that title, up to the next of its rank."""
        headings = [
            (token.tag, self._tokens[position + 1].content, token.map)
            for position, token in enumerate(self._tokens)
            if token.type == "heading_open" and token.level == 0 and token.map
            if token.markup.startswith("#")  # text typed above a rule is not meant as a heading
        ]
        for position, (rank, text, lines) in enumerate(headings):
            if text.strip(" :").casefold() == title.casefold():
                ends = (later[0] for tag, _, later in headings[position + 1 :] if tag <= rank)
                return range(lines[1], next(ends, len(self.lines)))
        return None

    def text_of(self, lines: range | list[int] | None) -> str:
        return "\n".join(self.lines[line].rstrip("\r\n") for line in lines or ()).strip()

    @cached_property
    def checkboxes(self) -> list[Checkbox]:
        found, quotes = [], 0
        for position, token in enumerate(self._tokens):
            quotes += token.nesting if token.tag == "blockquote" else 0
            in_item = position >= 2 and self._tokens[position - 2].type == "list_item_open"
            if in_item and token.map and (box := _CHECKBOX.match(token.content)):
                found.append(Checkbox(box[2].strip(), box[1] in "xX", token.map[0], quotes > 0))
        return found

    def checkbox(self, label: str) -> Checkbox | None:
        """The first unquoted box of that label. Plugins may add a date after it."""
        wanted = re.compile(rf"{re.escape(label)}(?: ✅.*)?", re.IGNORECASE)
        boxes = (box for box in self.checkboxes if not box.quoted)
        return next((box for box in boxes if wanted.fullmatch(box.label)), None)

    def links(self) -> list[str]:
        """The targets of the links and embeds outside code."""
        prose = (_CODE_SPAN.sub("", t.content) for t in self._tokens if t.type == "inline")
        return [target for text in prose for target in link_targets_in(text)]

    def without_comments(self) -> str:
        """The text less its `%%comments%%`. In code, `%%` opens none."""
        if "%%" not in self.text:
            return self.text
        masked = "".join(
            " " * len(line) if self.is_code(number) else _CODE_SPAN.sub(_blank, line)
            for number, line in enumerate(self.lines)
        )
        text = self.text
        for comment in reversed(list(_COMMENT.finditer(masked))):
            text = text[: comment.start()] + text[comment.end() :]
        return text


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
