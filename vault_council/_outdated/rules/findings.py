"""What a check finds. An attempt's record stores these, so this module imports little."""

from dataclasses import dataclass
from enum import StrEnum


class RemovalKind(StrEnum):
    PATH = "path"
    DEFINITION = "definition"  # a function or a type, which exists only where it is defined
    VALUE = "value"  # a field or a constant, which exists wherever code still uses its name


@dataclass(frozen=True, order=True)
class Removal:
    """A name that a change took out of the code."""

    kind: RemovalKind
    name: str  # as a note would spell it; for a path, that may be only its ending
    path: str  # the file that defined the symbol, or the whole path
    renamed_to: str = ""


@dataclass(frozen=True)
class OutdatedLine:
    """A line of a note, and the removed name that it has."""

    number: int  # in the file, counted from 1
    text: str  # the part around the name, if the line is long
    removal: Removal


@dataclass(frozen=True)
class OutdatedNote:
    """A note that names something removed. It has the first line with each such name."""

    path: str
    body_digest: str
    lines: tuple[OutdatedLine, ...]
