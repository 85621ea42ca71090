"""Reads properties with the full YAML parser. It is slow to import, and most notes do without."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, cast

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from vault_kit.properties import NULLS, NoteError, Property, Value, property_key

__all__ = ["read_properties"]

MAX_DEPTH = 20
_TOO_DEEP = f"properties are nested more than {MAX_DEPTH} deep"
_YAML_LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])?")
_NO_BREAK_SPACE = re.compile("(?<![^\\s:-])\xa0")  # where YAML needs a space
_QUOTE_HINT = "a value that starts with * @ or [[, or holds ': ', needs double quotes"


class _Yaml12Handler(YAMLHandler):
    """The stock handler reads YAML 1.1, in which `no` is false and `1:30` is 90."""

    def __init__(self, block: str, first_line: int) -> None:
        super().__init__()
        self._block = block
        self._first_line = first_line

    def split(self, text: str) -> tuple[str, str]:
        return self._block, ""

    def load(self, fm: str, **kwargs: object) -> dict[str, Value]:
        found = read_properties(fm, self._first_line)
        return {property_key(item.spelling): item.value for item in found}


def values(header: re.Match[str], first_line: int) -> dict[str, Value]:
    metadata, _ = frontmatter.parse(header[0], handler=_Yaml12Handler(header["block"], first_line))
    return cast(dict[str, Value], metadata)


def read_properties(block: str, first_line: int) -> list[Property]:
    """The block's properties in order. `first_line` is its line in the note, for messages."""
    try:
        return _properties(block, first_line)
    except NoteError:
        # Pasted text brings these, and no editor shows them.
        if (found := _NO_BREAK_SPACE.search(block)) and _is_valid(block.replace("\xa0", " ")):
            line = first_line + block.count("\n", 0, found.start())
            raise NoteError("it has a no-break space; type an ordinary one", line) from None
        raise


def _is_valid(block: str) -> bool:
    try:
        _properties(block, 0)
    except NoteError:
        return False
    return True


def _properties(block: str, first_line: int) -> list[Property]:
    try:
        return _Reader(block, first_line).properties()
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed far below the line that opened it.
        unclosed = error.context and "block" not in error.context
        mark = error.context_mark if unclosed else error.problem_mark
        line = first_line + (mark.line if mark else 0)
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and met its own limit
            raise NoteError(_TOO_DEEP, line) from None
        raise NoteError(f"invalid YAML ({error.problem}); {_QUOTE_HINT}", line) from None
    except (yaml.YAMLError, UnicodeError):
        raise NoteError("the properties hold a control character", first_line) from None


class _Reader:
    def __init__(self, block: str, first_line: int) -> None:
        self._block = block
        self._first_line = first_line
        self._line_starts = [0, *accumulate(map(len, _YAML_LINE.findall(block)))]
        self._events: Iterator[Any] = yaml.parse(block, Loader=yaml.CBaseLoader)
        self._end = 0  # of the last thing that is written in the text

    def properties(self) -> list[Property]:
        root = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        if root is None:
            return []
        if not isinstance(root, yaml.MappingStartEvent):
            raise self._error("properties are written `name: value`, one to a line", root)
        found: list[Property] = []
        values: dict[str, Value] = {}
        for event in self._children(root):
            name = str(self._value(event, 1))
            value = self._value(next(self._events), 1)
            if values.setdefault(property_key(name), value) != value:
                raise self._error(f"`{name}` is set twice, to different values; keep one", event)
            start = self._offset(event.start_mark)
            end = start + len(self._block[start : self._end].rstrip())
            found.append(Property(name, value, start, end))
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                raise self._error("there is text after the end of the properties", event)
        return found

    def _value(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            raise self._error(f"YAML aliases are not read; {_QUOTE_HINT}", event)
        if depth > MAX_DEPTH:
            raise self._error(_TOO_DEEP, event)
        if isinstance(event, yaml.ScalarEvent):
            self._end = self._offset(event.end_mark)
            return None if not event.style and event.value in NULLS else event.value
        items = [self._value(child, depth + 1) for child in self._children(event)]
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        return {str(key): value for key, value in zip(items[::2], items[1::2], strict=True)}

    def _children(self, parent: Any) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                if parent.flow_style:
                    self._end = self._offset(event.end_mark)
                return
            yield event

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)

    def _error(self, reason: str, event: Any) -> NoteError:
        return NoteError(reason, self._first_line + event.start_mark.line)
