"""Splits a note's text into properties and body."""

import hashlib
import re
from dataclasses import dataclass

from vault_kit.body import LINE, Body
from vault_kit.properties import NoteError, Property, Value, plain_properties

__all__ = ["HEADER", "Note", "digest", "parse"]

MAX_NOTE_BYTES = 10_000_000
BOM = "\ufeff"
_BREAK = r"(?:\r\n|\r(?!\n)|\n)"
_OPENING = rf"{BOM}?(?:[ \t]*{_BREAK})*---[ \t]*{_BREAK}"
HEADER = re.compile(rf"{_OPENING}(?P<block>(?:[^\r\n]*{_BREAK})*?)---[ \t]*(?:{_BREAK}|\Z)")
_UNCLOSED = re.compile(rf"{_OPENING}[\w -]+:\s")


@dataclass(frozen=True)
class Note:
    properties: dict[str, Value]  # by `property_key`
    body: str


def check_size(size: int) -> None:
    if size > MAX_NOTE_BYTES:
        raise NoteError(f"the note is larger than {MAX_NOTE_BYTES // 1_000_000} MB; split it")


def decode(data: bytes) -> str:
    """Returns the text with its BOM, if it has one, so that encoding it gives the same bytes."""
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
    if (plain := plain_properties(header["block"])) is not None:
        return Note({key: item.value for key, item in plain.items()}, text[header.end() :])
    from vault_kit import yaml_properties

    return Note(yaml_properties.values(header, _first_block_line(header)), text[header.end() :])


def properties_in(block: str, header: re.Match[str]) -> list[Property]:
    """Returns the properties in order, including any that are set twice."""
    if (plain := plain_properties(block)) is not None:
        return [*plain.values()]
    from vault_kit import yaml_properties

    return yaml_properties.read_properties(block, _first_block_line(header))


def _first_block_line(header: re.Match[str]) -> int:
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
