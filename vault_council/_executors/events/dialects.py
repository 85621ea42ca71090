"""Reads the JSON events of each CLI, with one pure function for each dialect.

Each function adds what one event says to `seen`. An event that fits no pattern is skipped.
"""

import json
from dataclasses import replace

from vault_council._core.call_outcome import Usage
from vault_council._executors.events.parsed import (
    Event,
    Fault,
    ParsedEvents,
    added,
    as_cost,
    as_count,
    total,
)

_CODEX_TEXT_ITEMS = ("agent_message", "reasoning", "error")  # any other item is a tool call
_REPLY_TOOL = "StructuredOutput"  # Claude Code has the model call this to answer to a schema
_MISFITTING_REPLY = "error_max_structured_output_retries"


def codex(event: Event, seen: ParsedEvents) -> None:
    seen.retrying = None
    match event:
        case {"type": "thread.started", "thread_id": str(session)}:
            seen.session, seen.began = session, True
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            seen.message = text
        case {"item": {"type": str(kind)}} if kind not in _CODEX_TEXT_ITEMS:
            seen.used_tools = True
        case {"type": "turn.completed", "usage": dict(usage)}:
            seen.usage = _usage(usage, "input_tokens", "output_tokens", "cached_input_tokens")
        case {"type": "error", "message": str(message)}:
            seen.retrying = Fault(message)
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            seen.fail(message)


def claude(event: Event, seen: ParsedEvents) -> None:
    _messages(event, seen)
    match event:
        case {"type": "system", "subtype": "init", "apiKeySource": str(source)}:
            seen.used_api_key = source != "none"


def _messages(event: Event, seen: ParsedEvents) -> None:
    """Reads the events that Claude Code has, and that Grok and Cursor have copied."""
    match event:
        case {"type": "system", "subtype": "init", "session_id": str(session)}:
            seen.session, seen.began = session, True
            seen.model = str(event.get("model") or "")
        case {"type": "system", "subtype": "api_retry"}:
            code = str(event.get("error"))
            seen.retrying = Fault(code, as_count(event.get("error_status")), (code,))
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as info}:
            # not an error yet: paid extra usage may cover it
            seen.resets_at = as_count(info.get("resetsAt"))
        case {"type": "assistant"}:
            seen.retrying, seen.error_code = None, str(event.get("error") or "")
            blocks = _at(event, "message", "content")
            is_the_models = not (seen.error_code or event.get("parent_tool_use_id"))
            for block in blocks if is_the_models and isinstance(blocks, list) else ():
                _message_block(block, seen)
        case {"type": "user", "isSynthetic": True, "message": {"content": [{"text": str(text)}]}}:
            seen.is_continuing = text.startswith("Output token limit hit")
        case {"type": "result"}:
            _claude_result(event, seen)


def _message_block(block: object, seen: ParsedEvents) -> None:
    """Adds one block of a model's message to the answer. A tool call starts the answer anew."""
    match block:
        case {"type": "text", "text": str(text)} if seen.is_continuing and seen.answer:
            seen.answer[-1] += text
            seen.is_continuing = False
        case {"type": "text", "text": str(text)}:
            seen.answer.append(text)
        case {"type": "tool_use"}:
            is_reply = _at(block, "name") == _REPLY_TOOL
            seen.answer = [_as_json(_at(block, "input"))] if is_reply else []
            seen.used_tools, seen.is_continuing = True, False


def _claude_result(event: Event, seen: ParsedEvents) -> None:
    """Reads the final event, with the run's usage and either its reply or its error.

    Its `result` is not always the answer. Claude Code gives only the last part of one that took
    several messages, and Cursor joins all that the model said between its tool calls.
    """
    counts, text = event.get("usage"), str(event.get("result") or "")
    cached = "cache_read_input_tokens"
    seen.usage = Usage(
        total(counts, "input_tokens", cached, "cache_creation_input_tokens"),
        total(counts, "output_tokens"),
        as_cost(event.get("total_cost_usd")),
        total(counts, cached),
    )
    seen.out_of_turns = event.get("subtype") == "error_max_turns"
    stop_reasons = event.get("stop_reason"), event.get("api_error")
    seen.truncated = "max_tokens" in stop_reasons or "max_output_tokens" in stop_reasons
    answer = "\n\n".join(seen.answer).strip()
    if event.get("subtype") == _MISFITTING_REPLY and answer:
        seen.message, seen.missed_schema = answer, True
    elif event.get("is_error") or event.get("api_error"):  # `subtype` says success even then
        errors = event.get("errors")
        listed = "; ".join(map(str, errors)) if isinstance(errors, list) else ""
        reason = text or listed or event.get("subtype")
        seen.fail(reason, event.get("api_error_status"), event.get("api_error"), seen.error_code)
        seen.message = answer if seen.truncated else ""
    else:
        seen.message = _structured_reply(event) or answer or text


def grok(event: Event, seen: ParsedEvents) -> None:
    _messages(event, seen)
    if seen.usage.cost_usd == 0:  # Grok reports 0 when its server gave no price
        seen.usage = replace(seen.usage, cost_usd=None)


def gemini(event: Event, seen: ParsedEvents) -> None:
    match event:
        case {"type": "init", "session_id": str(session)}:
            seen.session, seen.began = session, True
            seen.model = str(event.get("model") or "")
        case {"type": "message", "role": "assistant", "content": str(text)}:
            message, seen.message = seen.message, ""  # with a single reference, `+=` does not copy
            message += text
            seen.message, seen.busy = message, True
        case {"type": "tool_use"}:
            seen.busy = seen.used_tools = True
        case {"type": "tool_result"}:
            seen.message, seen.busy = "", False
        case {"type": "result"}:
            stats = event.get("stats")
            seen.usage = _usage(stats, "input_tokens", "output_tokens", "cached")
            seen.model = _most_used_model(_at(stats, "models"), "input_tokens") or seen.model
            seen.out_of_turns = _at(event, "error", "type") == "FatalTurnLimitedError"
            if event.get("status") != "success":
                seen.fail(_at(event, "error", "message"), None, _at(event, "error", "type"))


def copilot(event: Event, seen: ParsedEvents) -> None:
    match event:
        case {"type": "user.message"}:
            seen.began = True
        case {"type": "assistant.message", "data": {"content": str(text)}}:
            seen.message, seen.retrying = text, None
            seen.error, seen.fault = "", None
        case {"type": "model.call_failure", "data": dict(data)}:
            seen.retrying = Fault(str(data.get("errorMessage")), as_count(data.get("statusCode")))
        case {"type": "session.error", "data": dict(data)}:
            codes = data.get("errorCode"), data.get("errorType")
            seen.fail(data.get("message"), data.get("statusCode"), *codes)
        case {"type": "tool.execution_start"}:
            seen.used_tools = True
        case {"type": "result", "sessionId": str(session)}:
            seen.session = session
        # printed by the manifest's wrapper
        case {"type": "usage_file", "data": {"modelMetrics": dict(models)}}:
            counts = {name: _at(metrics, "usage") for name, metrics in models.items()}
            seen.model = _most_used_model(counts, "inputTokens")
            for each in counts.values():
                used = _usage(each, "inputTokens", "outputTokens", "cacheReadTokens")
                seen.usage = added(seen.usage, used)


def opencode(event: Event, seen: ParsedEvents) -> None:
    match event:
        case {"type": "step_start", "sessionID": str(session)}:
            seen.session, seen.began, seen.busy = session, True, True
        case {"type": "tool_use"}:
            seen.used_tools = True
        case {"type": "text", "part": {"text": str(text)}}:
            seen.message = text
        case {"type": "step_finish", "part": {"tokens": dict(tokens)} as part}:
            cache = tokens.get("cache")
            counts = tokens | (cache if isinstance(cache, dict) else {})
            used = Usage(
                total(counts, "input", "read", "write"),
                total(counts, "output", "reasoning"),
                as_cost(part.get("cost")) or None,  # OpenCode reports 0 when it knows no price
                total(counts, "read"),
            )
            seen.usage, seen.busy = added(seen.usage, used), False
            seen.truncated = part.get("reason") == "length"
            seen.error, seen.fault = "", None
        case {"type": "error", "error": dict(error)}:
            status = _at(error, "data", "statusCode")
            seen.fail(_at(error, "data", "message"), status, error.get("name"))
            if status:  # a provider answered, so there is a conversation
                seen.session, seen.began = str(event.get("sessionID", "")), True


def antigravity(event: Event, seen: ParsedEvents) -> None:
    kind = event.get("event")
    nested = event.get(kind) if isinstance(kind, str) else None
    match event | (nested if isinstance(nested, dict) else {}):
        case {"event": "init", "conversation_id": str(session)} as init:
            seen.session, seen.began = session, True
            seen.model = str(init.get("model") or "")
        case {"event": "result"} as result:
            counts = result.get("usage")
            used = _usage(counts, "input_tokens", "output_tokens", "cache_read_tokens")
            seen.usage = replace(used, tokens_in=total(counts, "input_tokens", "cache_read_tokens"))
            seen.message = _structured_reply(result) or str(result.get("response") or "")
            if result.get("status") != "SUCCESS":  # the CLI exits with 0 even then
                seen.fail(result.get("error") or result.get("status"))


def cursor(event: Event, seen: ParsedEvents) -> None:
    _messages(event, seen)
    match event:
        case {"type": "tool_call"}:
            seen.used_tools, seen.answer = True, []
        case {"type": "result", "usage": {"inputTokens": _} as counts}:
            used = _usage(counts, "inputTokens", "outputTokens", "cacheReadTokens")
            tokens_in = total(counts, "inputTokens", "cacheReadTokens", "cacheWriteTokens")
            seen.usage = replace(used, tokens_in=tokens_in)


def _structured_reply(result: Event) -> str:
    """Returns the object that the CLI has checked against the schema as JSON, if there is one."""
    reply = result.get("structured_output")
    return _as_json(reply) if isinstance(reply, dict) else ""


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _usage(counts: object, tokens_in: str, tokens_out: str, cached: str) -> Usage:
    """Builds a `Usage` from the counts that have these three names."""
    return Usage(total(counts, tokens_in), total(counts, tokens_out), None, total(counts, cached))


def _most_used_model(models: object, count: str) -> str:
    """Returns the name of the model with the highest count.

    A run may also call a small model, for routing or for a title.
    """
    found = models if isinstance(models, dict) else {}
    return str(max(found, key=lambda name: total(found[name], count) or 0, default=""))


def _at(value: object, *path: str) -> object:
    """Returns the value at a path of keys in nested JSON objects, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value
