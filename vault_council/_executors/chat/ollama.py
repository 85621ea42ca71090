"""Translates chat completions to and from Ollama's native API.

Only that API can be told to refuse a long prompt instead of truncating it.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

from vault_council._executors.chat.choose_model import Target
from vault_council._executors.chat.http_client import Json


def native_request(request: Json, target: Target) -> Json:
    """Converts an OpenAI chat request to a request for Ollama's `/api/chat`."""
    messages = request["messages"]
    calls = (call for message in messages for call in message.get("tool_calls") or ())
    names = {call["id"]: call["function"]["name"] for call in calls}
    effort = request.get("reasoning_effort") if target.thinks else None
    return {
        "model": target.model,
        "messages": [_native_message(message, names) for message in messages],
        "tools": request.get("tools", []),
        "options": {"num_ctx": target.context},
        "truncate": False,
        "shift": False,
        **({"think": effort} if effort else {}),
    }


def completion(chunks: Sequence[Json]) -> Json:
    """Builds an OpenAI chat completion from the chunks of Ollama's streamed reply."""
    parts, last = [chunk.get("message") or {} for chunk in chunks], chunks[-1]
    calls = [_call(call["function"]) for part in parts for call in part.get("tool_calls") or ()]
    text = "".join(part.get("content") or "" for part in parts)
    message = {"role": "assistant", "content": text, "tool_calls": calls or None}
    ending = "tool_calls" if calls else "stop"
    reason = "length" if last.get("done_reason") == "length" else ending
    tokens_in, tokens_out = last.get("prompt_eval_count", 0), last.get("eval_count", 0)
    return {
        "id": uuid.uuid4().hex,
        "object": "chat.completion",
        "created": 0,
        "model": last["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
            "prompt_tokens_details": {"cached_tokens": last.get("prompt_eval_cached_count")},
        },
    }


def _native_message(message: Json, names: Mapping[str, str]) -> Json:
    """Converts one message to Ollama's form. `names` gives each tool call's name by its id."""
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part["text"] for part in content)
    native: Json = {"role": message["role"].replace("developer", "system"), "content": text}
    if calls := message.get("tool_calls"):
        native["tool_calls"] = [{"function": _native_call(call["function"])} for call in calls]
    if message["role"] == "tool":
        native["tool_name"] = names.get(message["tool_call_id"], "")
    return native


def _native_call(function: Json) -> Json:
    with suppress(ValueError):
        return {"name": function["name"], "arguments": json.loads(function["arguments"])}
    # the model has been told that they were malformed
    return {"name": function["name"], "arguments": {}}


def _call(function: Json) -> Json:
    """Converts one of Ollama's tool calls to OpenAI's form, with a new id."""
    called = {"name": function["name"], "arguments": json.dumps(function.get("arguments") or {})}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": called}
