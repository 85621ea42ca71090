"""Translates chat completions to and from Ollama's native API.

Only that API can be told to refuse a long prompt instead of truncating it.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

from vault_council._executors.chat.choose_model import Target
from vault_council._executors.chat.http_client import Json
from vault_council._executors.chat.json_in_text import tool_call


def native_request(request: Json, target: Target) -> Json:
    """Converts an OpenAI chat request to a request for Ollama's `/api/chat`."""
    messages = request["messages"]
    calls = (call for message in messages for call in message.get("tool_calls") or ())
    names = {call["id"]: call["function"]["name"] for call in calls}
    effort = request.get("reasoning_effort") if target.thinks else None
    response_format = request.get("response_format")
    return {
        "model": target.model,
        "messages": [_native_message(message, names) for message in messages],
        "tools": request.get("tools", []),
        "options": {"num_ctx": target.context},
        "truncate": False,
        "shift": False,
        **({"think": effort} if effort else {}),
        **({"format": response_format["json_schema"]["schema"]} if response_format else {}),
    }


def completion(chunks: Sequence[Json]) -> Json:
    """Builds an OpenAI chat completion from the chunks of Ollama's streamed reply."""
    parts, last = [chunk.get("message") or {} for chunk in chunks], chunks[-1]
    called = (call["function"] for part in parts for call in part.get("tool_calls") or ())
    calls = [tool_call(each["name"], each.get("arguments")) for each in called]
    text = "".join(part.get("content") or "" for part in parts)
    message = {"role": "assistant", "content": text, "tool_calls": calls or None}
    if thinking := "".join(part.get("thinking") or "" for part in parts):
        message["reasoning"] = thinking  # the client library sends this field back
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
    if thinking := message.get("reasoning"):
        native["thinking"] = thinking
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
