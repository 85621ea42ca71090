"""Tests that unknown arguments are refused, and that no call of the released tools is.

`released_tools.json` holds the input schemas that the release (7d218ab) served. Never edit it.
"""

import json
import re
from concurrent.futures import Future
from pathlib import Path

import pytest

from tests.support.chair import chairing
from vault_council._mcp.server import Server

ROOT = Path(__file__).parents[2]
RELEASED = json.loads(Path(__file__).with_name("released_tools.json").read_text())
# Properties and variables whose names begin as a tool's does.
NOT_TOOLS = {
    f"council_{name}" for name in ("home", "folder", "branch", "id", "priority", "project")
}
# Words in backticks in the workflows that are values, or fields of a reply, and not arguments.
NOT_ARGUMENTS = {
    *("compare", "lenses", "debate", "review", "plan", "caller", "blocked", "failed", "council"),
    *("withheld", "how_to_allow", "also_binding", "can_pick", "can_widen", "can_grant", "pages"),
}


class Echo(Server):
    """The real server, whose tools return the arguments that reached them."""

    def _start(self, tool, arguments):
        future = Future()
        # A card's fields that were added since the release are left out, unless they were given.
        text = json.dumps(arguments, default=lambda card: card.model_dump(exclude_unset=True))
        future.set_result(json.loads(text))
        return future


def examples(schema, definitions):
    """Returns a value for each alternative that the schema allows."""
    if "$ref" in schema:
        return examples(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "enum" in schema:
        return schema["enum"]
    if "anyOf" in schema:
        return [value for each in schema["anyOf"] for value in examples(each, definitions)]
    if schema["type"] == "array":
        return [examples(schema["items"], definitions), []]
    if "properties" in schema:
        return [{n: examples(each, definitions)[0] for n, each in schema["properties"].items()}]
    if schema["type"] == "object":
        return [{"key": each} for each in examples(schema["additionalProperties"], definitions)]
    return {"string": ["x"], "integer": [7], "number": [0.5], "boolean": [True]}[schema["type"]]


def calls(schema):
    """Yields the smallest call, the largest, and one for each alternative of each argument."""
    values = {n: examples(s, schema.get("$defs")) for n, s in schema["properties"].items()}
    required = {name: values[name][0] for name in schema.get("required", ())}
    yield required
    yield {name: each[0] for name, each in values.items()}
    yield from (required | {name: value} for name, each in values.items() for value in each[1:])


@pytest.mark.parametrize("core", [False, True])
def test_every_released_call_reaches_its_tool_with_the_same_values(core):
    with chairing(server=Echo(None, core_only=core)) as chair:
        for name, tool in RELEASED.items():
            schema = tool["schema"]
            defaults = {n: s["default"] for n, s in schema["properties"].items() if "default" in s}
            for call in calls(schema) if tool["core"] or not core else ():
                arrived = chair(name.removeprefix("council_"), **call)
                assert {n: arrived[n] for n in defaults | call} == defaults | call, name


def test_an_unknown_argument_is_refused_by_name_for_every_tool():
    with chairing(server=Echo(None)) as chair:
        for tool in chair.request("list_tools").tools:
            name, call = tool.name.removeprefix("council_"), next(calls(tool.input_schema))
            said = chair.text(name, ok=False, **call, dryrun=True)
            assert f"{tool.name} has no argument `dryrun`" in said
            assert all(each in said for each in tool.input_schema["properties"])
            assert "wait_for_previous" not in chair(name, **call, wait_for_previous=True)


def test_a_wrong_field_inside_an_argument_is_refused_in_plain_words():
    with chairing(server=Echo(None)) as chair:
        said = chair.text("plan", ok=False, cards=[{"repeat": "daily", "scope": 3}])
    assert said == (
        "Nothing was done: `cards[0].title` is required; "
        "`cards[0].scope` is wrong (Input should be a valid list); "
        "`cards[0].repeat` is not a field that it takes."
    )


def test_every_call_that_our_texts_ask_for_exists():
    with chairing(server=Echo(None)) as chair:
        listed = chair.request("list_tools").tools
    tools = {tool.name: set(tool.input_schema["properties"]) for tool in listed}
    patterns = ("README.md", "docs/*.md", "templates/**/*.*", "vault_council/_[mc][ch]*/**/*.py")
    spelt_out = 0
    for file in (file for each in patterns for file in ROOT.glob(each) if file.suffix != ".pyc"):
        text = file.read_text("utf-8")
        named = set(re.findall(r"\bcouncil_[a-z_]+", text)) - NOT_TOOLS
        assert named <= tools.keys(), file
        for tool, inside in re.findall(r"\b(council_(?!home)[a-z_]+)\(([^()]*)\)", text):
            without_values = re.sub(r'"[^"]*"|\[.*?\]|\{.*?\}', "", inside, flags=re.DOTALL)
            assert set(re.findall(r"(?:^|,)\s*(\w+)", without_values)) <= tools[tool], file
            spelt_out += 1
        if file.parent.name == "workflows":
            arguments = {argument for tool in named for argument in tools[tool]}
            assert set(re.findall(r"`([a-z_]+)`", text)) <= named | arguments | NOT_ARGUMENTS, file
    assert spelt_out > 10
