"""Tests the schemas that are given to CLIs, and how a reply is taken from their events."""

import json

import pytest
from pydantic import BaseModel, Field

from vault_council._executors import driver
from vault_council._executors.reply_schema import strict_schema
from vault_council._jobs.job import Result
from vault_council._meetings.rules.replies import KINDS
from vault_council._notes.kinds import Executor
from vault_council._plans.rules.split_reply import SplitReply
from vault_council._tasks.rules.judge_reply import Ranking

# What OpenAI's and Anthropic's guides to structured outputs both list as supported.
KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum", "anyOf"}
CALL = driver.Call(
    "Vote.", driver.Limits(1, 1), read_only=True, reply_schema=KINDS["verdict"].model_json_schema()
)


def assert_strict(schema):
    assert schema.keys() <= {*KEYWORDS, "description"}
    assert "type" in schema or "anyOf" in schema
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    items = [schema["items"]] if schema.get("type") == "array" else []
    for part in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        assert_strict(part)


@pytest.mark.parametrize("model", [*KINDS.values(), SplitReply, Ranking])
def test_every_typed_reply_has_a_strict_form(model):
    assert_strict(strict_schema(model.model_json_schema()))


def test_references_are_inlined_and_fields_named_like_keywords_are_kept():
    class Part(BaseModel):
        title: str = Field(min_length=1)
        default: int | None = None

    class Whole(BaseModel):
        parts: list[Part] = Field(max_length=5)

    part = strict_schema(Whole.model_json_schema())["properties"]["parts"]["items"]
    assert part["properties"] == {
        "title": {"type": "string"},
        "default": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    }


def test_a_schema_with_no_strict_form_is_not_sent():
    class Tree(BaseModel):
        children: list["Tree"]

    class Open(BaseModel):
        anything: dict[str, int]

    for schema in (Tree.model_json_schema(), Open.model_json_schema(), {"type": "string"}):
        call = driver.Call("Vote.", CALL.limits, read_only=True, reply_schema=schema)
        assert "--json-schema" not in driver.step(Executor(adapter="claude"), call).argv


def read(adapter, *events, code=0, errors=""):
    result = Result("exited", [code])
    seen = driver.transcript_of(
        Executor(adapter=adapter), map(json.dumps, events), errors, result, 0
    )
    return seen, driver.may_work_without_schema(Executor(adapter=adapter), CALL, result, seen)


def failed(text):
    return {"type": "turn.failed", "error": {"message": text}}


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def test_only_a_failure_that_the_schema_may_explain_is_repeated_without_it():
    answered = {"type": "item.completed", "item": {"type": "agent_message", "text": "No."}}
    assert read("claude", code=1, errors="error: unknown option '--json-schema'")[1]
    assert read("codex", failed("json mode cannot be combined with tools"), code=1)[1]
    assert read("codex", failed("unexpected status 500: JSON schema conversion"), code=1)[1]
    assert not read("codex", failed("unexpected status 500: try later"), code=1)[1]
    assert not read("codex", failed("You've hit your usage limit."), code=1)[1]
    assert not read("codex", answered, failed("Something else"), code=1)[1]
    assert not read("codex", answered)[1]
    assert not read("gemini", code=1, errors="It is given no schema")[1]


def test_cursors_answer_is_what_it_said_after_its_last_tool_call():
    events = said("I will look."), {"type": "tool_call"}, said("It is fine.")
    result = {"type": "result", "result": "I will look.It is fine."}
    assert read("cursor", *events, result)[0].message == "It is fine."


def test_a_commands_reply_is_kept_whole_and_its_log_says_where_it_was_cut():
    def printed(lines, **options):
        command, ended = Executor(adapter="command"), Result("exited", [0])
        return driver.transcript_of(command, lines, "", ended, 0, **options)

    lines = [f"{number}\n" for number in range(500)]
    assert printed(lines, read_only=True).message == "".join(lines).strip()
    assert printed(lines).message.startswith("[Only the last 200 lines of its output are shown.]")
    assert printed(lines[:200]).message.startswith("0\n")
    assert printed(["x" * 10**6] * 3, read_only=True).truncated
