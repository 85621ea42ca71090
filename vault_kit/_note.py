"""A note's text, split into properties and body."""

import hashlib
import re
from dataclasses import dataclass
from typing import cast

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from vault_kit._body import LINE, Body
from vault_kit._properties import NoteError, Value, property_key, read_properties

BOM = "\ufeff"
_BREAK = r"(?:\r\n|\r(?!\n)|\n)"
_OPENING = rf"{BOM}?(?:[ \t]*{_BREAK})*---[ \t]*{_BREAK}"
HEADER = re.compile(rf"{_OPENING}(?P<block>(?:[^\r\n]*{_BREAK})*?)---[ \t]*(?:{_BREAK}|\Z)")
_UNCLOSED = re.compile(rf"{_OPENING}[\w -]+:\s")


@dataclass(frozen=True)
class Note:
    properties: dict[str, Value]  # by `property_key`
    body: str


class _Yaml12Handler(YAMLHandler):
    """The stock handler reads YAML 1.1, in which `no` is false and `1:30` is 90."""

    def __init__(self, header: re.Match[str]) -> None:
        super().__init__()
        self._header = header

    def split(self, text: str) -> tuple[str, str]:
        return self._header["block"], ""

    def load(self, fm: str, **kwargs: object) -> dict[str, Value]:
        found = read_properties(fm, first_block_line(self._header))
        return {property_key(item.spelling): item.value for item in found}


def decode(data: bytes) -> str:
    """The text with its BOM, if it has one, so that encoding it gives the same bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NoteError("this is not UTF-8; save the note as UTF-8", line) from None


def parse(text: str) -> Note:
    _refuse_conflict_markers(text)
    header = HEADER.match(text)
    if header is None:
        if _UNCLOSED.match(text):
            raise NoteError("the properties are never closed; end them with a line of ---", 1)
        return Note({}, text.removeprefix(BOM))
    metadata, _ = frontmatter.parse(header[0], handler=_Yaml12Handler(header))
    return Note(cast(dict[str, Value], metadata), text[header.end() :])


def first_block_line(header: re.Match[str]) -> int:
    return len(LINE.findall(header.string, 0, header.start("block"))) + 1


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _refuse_conflict_markers(text: str) -> None:
    if "<<<<<<< " not in text or ">>>>>>> " not in text:
        return
    body = Body(text.removeprefix(BOM))
    for number, line in enumerate(body.lines):
        if line.startswith("<<<<<<< ") and not body.is_code(number):
            raise NoteError("git conflict markers; keep one side and delete them", number + 1)
