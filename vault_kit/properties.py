"""A note's properties, with each scalar as it was typed and where it stands.

This is the failsafe schema of YAML 1.2, plus null: `no`, `007` and `1:30` stay text, and whoever
knows a property's type converts it.
"""

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

__all__ = ["NoteError", "Value"]

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

NULLS = {"", "~", "null", "Null", "NULL"}
_QUOTED = r'"[^"\\\r\n]*+"'
_SCALAR = rf"{_QUOTED}|\w(?>(?:[^ :\r\n]++|:(?![ \r\n])|[ ](?![ #\r\n]))*)"
_WORDS = r"\w[\w./-]*+(?:[ ][\w./-]++)*"
_PLAIN = re.compile(
    rf"""(?P<name>\w[\w -]{{0,99}})(?<![ ]):
    (?: [ ](?P<scalar>{_SCALAR})
      | [ ]\[(?P<flow>(?:{_WORDS}(?:,[ ]{_WORDS})*)?)\]
      | (?P<items>\r?\n(?P<dash>[ ]*+-[ ])(?:{_SCALAR})(?:\r?\n(?P=dash)(?:{_SCALAR}))*)?
    )(?P<end>)\r?\n""",
    re.VERBOSE,
)


class NoteError(ValueError):
    """A note cannot be read or edited. The message says where, and what to change."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)


class Property(NamedTuple):
    spelling: str
    value: Value
    start: int  # offsets into the block, from the name to the end of the value
    end: int


@lru_cache(1024)
def property_key(name: str) -> str:
    """Returns a property's key: `Depends on`, `depends-on` and `depends_on` all have the same."""
    return re.sub(r"[ -]+", "_", name.strip().casefold())


def plain_properties(block: str) -> dict[str, Property] | None:
    """Parses a block in the simple form that Obsidian writes. Returns None if it needs YAML."""
    if not block.replace("\r\n", "").replace("\n", "").isprintable():
        return None
    found: dict[str, Property] = {}
    at = 0
    while at < len(block):
        if not (line := _PLAIN.match(block, at)):
            return None
        name, scalar, flow, items, dash, _ = line.groups()
        key = property_key(name)
        if key in found or name in NULLS:
            return None
        value: Value
        if items:
            value = [_scalar(item[len(dash) :]) for item in items.splitlines()[1:]]
        elif flow is not None:
            value = [_scalar(item) for item in flow.split(", ") if item]
        else:
            value = _scalar(scalar or "")
        found[key] = Property(name, value, at, line.start("end"))
        at = line.end()
    return found


def _scalar(text: str) -> Value:
    return None if text in NULLS else text[1:-1] if text[0] == '"' else text
