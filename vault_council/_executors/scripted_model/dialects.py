"""Reads requests and writes replies in the protocols of OpenAI, Anthropic and Gemini."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# Every reply reports this usage. The cached tokens are part of the input tokens.
INPUT_TOKENS = 1000
CACHED_TOKENS = 400
OUTPUT_TOKENS = 50
TOTAL_TOKENS = INPUT_TOKENS + OUTPUT_TOKENS

MODEL = "scripted"


@dataclass(frozen=True)
class RequestSoFar:
    """What a request says about the conversation so far, in any protocol."""

    tools: dict[str, Json]  # name -> JSON Schema of its arguments
    tool_results: int
    said: list[str]
    answer_schema: Json | None = None


@dataclass(frozen=True)
class ScriptedText:
    """A reply of plain text, which ends the turn."""

    text: str
    is_cut: bool = False  # only Chat Completions and Messages report this


@dataclass(frozen=True)
class ToolUse:
    """A reply that calls one of the client's tools."""

    name: str
    arguments: Json | str  # a string is the input of a free-form tool


ScriptedReply = ScriptedText | ToolUse
Rendered = tuple[Json, list[Json]]  # the whole response, and the same as stream events


@dataclass(frozen=True)
class Dialect:
    """One API protocol: how to read its requests and render its replies."""

    name: str
    read: Callable[[Json], RequestSoFar]
    render: Callable[[ScriptedReply, str], Rendered]
    done_marker: bool = False


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def blocks(content: Any) -> list[Json]:
    """Returns a message's content as a list of blocks. A bare string is one text block."""
    return [{"text": content}] if isinstance(content, str) else list(content or [])


def texts(messages: list[Json], role: str = "assistant", key: str = "content") -> list[str]:
    """Returns the text of each message that has this role."""
    return [
        "".join(block.get("text", "") for block in blocks(message.get(key)))
        for message in messages
        if message.get("role") == role
    ]


# OpenAI Responses


def read_responses(body: Json) -> RequestSoFar:
    items = blocks(body.get("input"))
    # Tools may be listed at the top level or in an input item, and may be grouped.
    listed = [tool for holder in (body, *items) for tool in holder.get("tools") or []]
    flat = [tool for entry in listed for tool in entry.get("tools", [entry])]
    return RequestSoFar(
        tools={t.get("name", t["type"]): t.get("parameters") or {} for t in flat},
        tool_results=sum(item.get("type", "").endswith("call_output") for item in items),
        said=texts(items),
        answer_schema=((body.get("text") or {}).get("format") or {}).get("schema"),
    )


def render_responses(reply: ScriptedReply, model: str) -> Rendered:
    item: Json
    if isinstance(reply, ScriptedText):
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [part]}
        empty: Json = {"content": []}
        deltas: list[Json] = [
            {"type": "response.content_part.added", "part": part | {"text": ""}},
            {"type": "response.output_text.delta", "delta": reply.text, "logprobs": []},
        ]
    elif isinstance(reply.arguments, str):
        item = {
            "type": "custom_tool_call",
            "id": new_id("ctc"),
            "call_id": new_id("call"),
            "name": reply.name,
            "input": reply.arguments,
        }
        empty = {"input": ""}
        deltas = [{"type": "response.custom_tool_call_input.delta", "delta": reply.arguments}]
    else:
        arguments = json.dumps(reply.arguments)
        item = {
            "type": "function_call",
            "id": new_id("fc"),
            "call_id": new_id("call"),
            "name": reply.name,
            "arguments": arguments,
        }
        empty = {"arguments": ""}
        deltas = [{"type": "response.function_call_arguments.delta", "delta": arguments}]
    item["status"] = "completed"
    started = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "in_progress",
        "output": [],
    }
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": TOTAL_TOKENS,
    }
    whole = started | {"status": "completed", "output": [item], "usage": usage}
    where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    events: list[Json] = [
        {"type": "response.created", "response": started},
        {"type": "response.output_item.added", "output_index": 0, "item": item | empty},
        *(delta | where for delta in deltas),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


# OpenAI Chat Completions


def read_chat(body: Json) -> RequestSoFar:
    messages = body.get("messages", [])
    tools = [tool[tool["type"]] for tool in body.get("tools") or []]
    schema = ((body.get("response_format") or {}).get("json_schema") or {}).get("schema")
    return RequestSoFar(
        tools={tool["name"]: tool.get("parameters") or {} for tool in tools},
        tool_results=sum(message.get("role") == "tool" for message in messages),
        said=texts(messages),
        answer_schema=schema,
    )


def render_chat(reply: ScriptedReply, model: str) -> Rendered:
    message: Json
    if isinstance(reply, ScriptedText):
        message = {"role": "assistant", "content": reply.text}
        reason = "length" if reply.is_cut else "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": TOTAL_TOKENS,
    }
    head: Json = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": model}
    chunk = head | {"object": "chat.completion.chunk"}
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


# Anthropic Messages


def read_messages(body: Json) -> RequestSoFar:
    messages = body.get("messages", [])
    content = [block for message in messages for block in blocks(message.get("content"))]
    return RequestSoFar(
        tools={tool["name"]: tool.get("input_schema") or {} for tool in body.get("tools") or []},
        tool_results=sum(block.get("type") == "tool_result" for block in content),
        said=texts(messages),
        answer_schema=((body.get("output_config") or {}).get("format") or {}).get("schema"),
    )


def render_messages(reply: ScriptedReply, model: str) -> Rendered:
    block: Json
    if isinstance(reply, ScriptedText):
        block = {"type": "text", "text": reply.text}
        reason = "max_tokens" if reply.is_cut else "end_turn"
        opening = block | {"text": ""}
        delta = {"type": "text_delta", "text": reply.text}
    else:
        opening = {"type": "tool_use", "id": new_id("toolu"), "name": reply.name, "input": {}}
        block, reason = opening | {"input": reply.arguments}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {
        # this protocol counts cached tokens separately
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0,
        "output_tokens": OUTPUT_TOKENS,
    }
    started: Json = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": usage | {"output_tokens": 1},
    }
    stop = {"stop_reason": reason, "stop_sequence": None}
    return started | stop | {"content": [block], "usage": usage}, [
        {"type": "message_start", "message": started},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


# Gemini generateContent


def read_gemini(body: Json) -> RequestSoFar:
    contents = body.get("contents", [])
    tools = [f for group in body.get("tools") or [] for f in group.get("functionDeclarations", [])]
    parts = [part for content in contents for part in content.get("parts", [])]
    config = body.get("generationConfig") or {}
    return RequestSoFar(
        tools={t["name"]: t.get("parametersJsonSchema") or t.get("parameters", {}) for t in tools},
        tool_results=sum("functionResponse" in part for part in parts),
        said=texts(contents, role="model", key="parts"),
        answer_schema=config.get("responseJsonSchema") or config.get("responseSchema"),
    )


def render_gemini(reply: ScriptedReply, model: str) -> Rendered:
    part: Json
    if isinstance(reply, ScriptedText):
        part = {"text": reply.text}
    else:
        part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
    whole = {
        "responseId": new_id("resp"),
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": TOTAL_TOKENS,
        },
    }
    return whole, [whole]


DIALECTS = {  # keyed by the end of the request's path, in lower case
    "/responses": Dialect("responses", read_responses, render_responses),
    "/chat/completions": Dialect("chat", read_chat, render_chat, done_marker=True),
    "/messages": Dialect("messages", read_messages, render_messages),
    "generatecontent": Dialect("gemini", read_gemini, render_gemini),
}


def tool_results_in(value: object) -> Iterator[str]:
    """Yields the text of each tool result in a request's body, whichever its protocol."""
    match value:
        case {"type": "function_call_output" | "custom_tool_call_output", "output": result}:
            yield _text_of(result)
        case {"type": "tool_result", "content": result} | {"role": "tool", "content": result}:
            yield _text_of(result)
        case {"functionResponse": {"response": dict(response)}}:
            yield " ".join(map(str, response.values()))
        case dict():
            yield from tool_results_in(list(value.values()))
        case list():
            for each in value:
                yield from tool_results_in(each)


def _text_of(content: Any) -> str:
    return " ".join(str(block.get("text", "")) for block in blocks(content))
