"""Finds the JSON that a model has written in its message: tool calls, or a typed reply."""

import json
import re
import uuid
from collections.abc import Collection, Iterator

import jsonschema  # type: ignore[import-untyped]

from vault_council._executors.chat.http_client import Json

_DECODER = json.JSONDecoder(strict=False)  # models leave line breaks in strings unescaped
_CALL_KEYS = ({"name", "arguments"}, {"name", "parameters"})
_CLOSING_MARKUP = re.compile(r"(?:[\s`\]]|</\w+>)*")


def tool_calls_in(text: str, offered: Collection[str]) -> list[Json]:
    """Returns the calls that a model wrote as text, as some do in place of calling a tool.

    The text must end with a call. One that goes on afterwards is only talking about a call.
    """
    calls, end_of_last = [], 0
    for found, end in _objects_in(text):
        if found.keys() in _CALL_KEYS and str(found["name"]) in offered:
            calls.append(tool_call(found["name"], found.get("arguments", found.get("parameters"))))
            end_of_last = end
    return calls if _CLOSING_MARKUP.fullmatch(text, end_of_last) else []


def tool_call(name: str, arguments: object) -> Json:
    """Returns a tool call in OpenAI's form, with a new id."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    function = {"name": name, "arguments": text}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}


def holds_object_that_fits(text: str, schema: Json) -> bool:
    validator = jsonschema.Draft202012Validator(schema)
    return any(validator.is_valid(found) for found, _ in _objects_in(text))


def _objects_in(text: str) -> Iterator[tuple[Json, int]]:
    """Yields each outermost JSON object in the text, with the position after it."""
    position = 0
    while (start := text.find("{", position)) >= 0:
        try:
            found, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            yield found, position
