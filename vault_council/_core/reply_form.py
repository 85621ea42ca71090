"""Describes a typed reply that we ask for, and reads a model's text as one."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

_MAX_FALSE_STARTS = 200  # each costs a pass over the reply
_OBJECT = re.compile(r'\{\s*+["}]')

CUT_OFF = "[The reply was cut off here.]"


class ReplyPart(BaseModel):
    """The base of replies and of their nested objects."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class TypedReply(ReplyPart):
    """The base of every kind of reply."""

    example: ClassVar[str] = ""  # the JSON that the model is shown; empty for free text


Value = TypeVar("Value", bound=TypedReply)


@dataclass(frozen=True)
class Reading(Generic[Value]):
    """A reply that was understood."""

    value: Value
    remarks: str = ""  # whatever else the model wrote


@dataclass(frozen=True)
class Unreadable:
    """A reply that cannot be used, with a sentence for the model on each of its faults."""

    faults: tuple[str, ...]


@dataclass(frozen=True)
class ReplyForm(Generic[Value]):
    """The reply that one call asks for. `check` finds the faults of one with the right shape."""

    model: type[Value]
    check: Callable[[Value], Iterable[str]] = lambda value: ()

    @property
    def schema(self) -> dict[str, Any] | None:
        """Returns the JSON Schema for a CLI to enforce, or None if the reply is free text."""
        return self.model.model_json_schema() if self.model.example else None

    def read(self, text: str, *, truncated: bool = False) -> Reading[Value] | Unreadable:
        """Reads a reply. `truncated` says that the CLI cut it off at a length limit."""
        if not text.strip():
            return Unreadable(("It is empty.",))
        if not self.model.example:
            whole = f"{text.strip()}\n\n{CUT_OFF}" if truncated else text
            return Reading(self.model.model_validate({"text": whole}))
        if truncated:
            return Unreadable(("It was cut off at the length limit, so be briefer.",))
        if (found := _object_in(text)) is None:
            return Unreadable(("It holds no JSON object.",))
        try:
            value = self.model.model_validate(found)
        except ValidationError as error:
            return Unreadable(
                tuple(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            )
        faults = tuple(self.check(value))
        return Unreadable(faults) if faults else Reading(value)


def _object_in(text: str) -> object:
    """Returns the JSON object in a text, or None. A person may type `name: value` lines instead."""
    from vault_kit.properties import NoteError
    from vault_kit.yaml_properties import read_properties  # slow to import

    if (found := _last_object(text)) is not None:
        return found
    try:
        typed = read_properties(text, 1)
        return {each.spelling: each.value for each in typed if each.value is not None} or None
    except NoteError:
        return None


def _last_object(reply: str) -> object:
    """Returns the last JSON object in a reply, which may be wrapped in prose or a fence."""
    found, position = None, 0
    for _ in range(_MAX_FALSE_STARTS):
        try:
            while start := _OBJECT.search(reply, position):
                position = start.start() + 1
                found, position = json.JSONDecoder().raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            continue
        return found
    return None
