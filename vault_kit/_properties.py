"""Reads a block of YAML properties, keeping each scalar as typed and noting where it stands.

This is the failsafe schema of YAML 1.2, plus null: `no`, `007` and `1:30` stay text, and whoever
knows a property's type converts it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeAlias

import yaml

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

MAX_DEPTH = 20
_NULLS = {"", "~", "null", "Null", "NULL"}
_YAML_LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])?")
_QUOTE_HINT = "a value that starts with * @ or [[, or holds ': ', needs double quotes"


class NoteError(ValueError):
    """A note cannot be read or edited. The message says where, and what to change."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)


@dataclass(frozen=True)
class Property:
    spelling: str
    value: Value
    start: int  # offsets into the block, from the name to the end of the value
    end: int


def property_key(name: str) -> str:
    """`Depends on`, `depends-on` and `depends_on` are one property."""
    return re.sub(r"[ -]+", "_", name.strip().casefold())


def read_properties(block: str, first_line: int) -> list[Property]:
    """The block's properties in order. `first_line` is its line in the note, for messages."""
    try:
        return _Reader(block, first_line).properties()
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed far below the line that opened it.
        unclosed = error.context and "block" not in error.context
        mark = error.context_mark if unclosed else error.problem_mark
        line = first_line + (mark.line if mark else 0)
        raise NoteError(f"invalid YAML ({error.problem}); {_QUOTE_HINT}", line) from None
    except yaml.YAMLError:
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
            found.append(Property(name, value, start, len(self._block[: self._end].rstrip())))
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                raise self._error("there is text after the end of the properties", event)
        return found

    def _value(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            raise self._error(f"YAML aliases are not read; {_QUOTE_HINT}", event)
        if depth > MAX_DEPTH:
            raise self._error(f"properties are nested more than {MAX_DEPTH} deep", event)
        if isinstance(event, yaml.ScalarEvent):
            self._end = self._offset(event.end_mark)
            return None if not event.style and event.value in _NULLS else event.value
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
