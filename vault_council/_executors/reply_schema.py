"""Converts a reply's JSON Schema to the subset that the vendors' strict modes all accept.

OpenAI's mode wants every property to be required and every object to be closed. Anthropic's refuses
limits on numbers, lengths and counts. What is dropped here is still checked when the reply is read.
"""

from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

_KEPT = ("type", "enum", "description")


class _NotExpressible(Exception):
    """The schema allows a value of any type, an object with any keys, or recursion."""


def strict_schema(schema: Schema) -> dict[str, Any] | None:
    """Returns the strict form of an object's schema, or None if it has no such form."""
    try:
        strict = _strict(schema, schema.get("$defs", {}))
    except _NotExpressible:
        return None
    return strict if strict.get("type") == "object" else None


def _strict(schema: Schema, definitions: Schema) -> dict[str, Any]:
    if "$ref" in schema:
        return _resolved(schema, definitions)
    strict = {name: schema[name] for name in _KEPT if name in schema}
    if "const" in schema:
        strict["enum"] = [schema["const"]]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [_strict(choice, definitions) for choice in choices]
    elif "type" not in schema:
        raise _NotExpressible
    elif schema["type"] == "array":
        strict["items"] = _strict(schema.get("items", {}), definitions)
    elif schema["type"] == "object":
        if not (properties := schema.get("properties")):
            raise _NotExpressible
        strict["properties"] = {
            name: _strict(value, definitions) for name, value in properties.items()
        }
        strict["required"] = list(properties)
        strict["additionalProperties"] = False
    return strict


def _resolved(reference: Schema, definitions: Schema) -> dict[str, Any]:
    """Returns the definition that a `$ref` names, since not every server follows references."""
    name = reference["$ref"].removeprefix("#/$defs/")
    if name not in definitions:
        raise _NotExpressible
    others = {key: value for key, value in definitions.items() if key != name}  # ends recursion
    return _strict(definitions[name], others)
