"""Sends the tool loop's requests: checks their size, retries them, and counts their usage."""

import json
import re
import time
from itertools import count

import httpx2

from vault_council._core.call_outcome import Usage
from vault_council._executors.chat import ollama
from vault_council._executors.chat.choose_model import Target
from vault_council._executors.chat.errors import server_failure
from vault_council._executors.chat.http_client import Json, ModelServer, pause_after
from vault_council._executors.chat.json_in_text import holds_object_that_fits, tool_calls_in
from vault_council._executors.chat.reasoning import Reasoning, reasoning_in, restore
from vault_council._executors.events.own_events import Failure, PromptRefused, added, emit
from vault_council._executors.events.parsed import as_cost
from vault_council._resources import render

_BYTES_PER_TOKEN = 3  # prose has about four, so sizes are overestimated
_CHUNKS_PER_HEARTBEAT = 20
_OVERFLOW = re.compile(r"context[ _](length|window|size)|prompt (is )?too long", re.IGNORECASE)
# OpenAI's hosted models. Most other servers apply a schema from the first token, so that the model
# can no longer call a tool. They are given the schema only to restate a reply that does not fit it.
_TAKES_SCHEMA_WITH_TOOLS = re.compile(r"(~?openai/)?(gpt-(?!oss)|o\d)")


class Overflow(Failure):
    """The conversation does not fit the model's window."""


class Gateway(httpx2.AsyncBaseTransport):
    """An HTTP transport that forwards the OpenAI client's requests to the model server."""

    def __init__(self, server: ModelServer, target: Target, reasoning: Reasoning) -> None:
        self._server = server
        self._target = target
        self._usage = Usage()
        self.reasoning = reasoning
        self.replies = 0

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        """Sends one chat request, and returns the model's next message.

        This blocks the event loop, which has nothing else to do meanwhile.
        """
        body, schema = json.loads(await request.aread()), self._server.options.schema
        restore(body["messages"], self.reasoning)
        if schema and _TAKES_SCHEMA_WITH_TOOLS.match(self._target.model):
            body["response_format"] = _response_format(schema)
        reply = self._send(body)
        choice = reply["choices"][0]
        message, text = choice["message"], _text_of(choice)
        if choice.get("finish_reason") == "length":
            emit(message=text, truncated=True)
            raise self._overflow(body, "The reply was cut off at a length limit")
        offered = [each["function"]["name"] for each in body.get("tools", ())]
        if not message.get("tool_calls") and (calls := tool_calls_in(text, offered)):
            message.update(content=None, tool_calls=calls)
            choice["finish_reason"] = "tool_calls"
        is_final = text and not message.get("tool_calls")
        if is_final and schema and not holds_object_that_fits(text, schema):
            # Both are kept, so that the reader can tell if the two disagree.
            message["content"] = f"{text}\n\n{self._restated(body, text, schema)}".strip()
        self.reasoning.update(reasoning_in(message))
        return httpx2.Response(200, json=reply)

    def _restated(self, body: Json, text: str, schema: Json) -> str:
        """Has the model give its reply again, held to the schema. Returns "" if that fails.

        The request offers no tools, so it leaves out the earlier tool calls too.
        """
        spoken = [m for m in body["messages"] if m["role"] != "tool" and not m.get("tool_calls")]
        again = [
            {"role": "assistant", "content": text},
            {"role": "user", "content": render("prompts/as-json.md")},
        ]
        request = {name: value for name, value in body.items() if not name.startswith("tool")}
        request |= {"messages": [*spoken, *again], "response_format": _response_format(schema)}
        try:
            choice = self._send(request)["choices"][0]
        except Failure:
            return ""  # not every server takes a schema, and the reply may be readable as it is
        return _text_of(choice) if holds_object_that_fits(_text_of(choice), schema) else ""

    def _send(self, body: Json) -> Json:
        """Sends a request, emits its usage, and returns a reply that has a message."""
        reply = self._with_retries(body)
        self.replies += 1
        self._usage = added(self._usage, _usage(reply.get("usage") or {}))
        emit(usage=self._usage, model=reply.get("model") or self._target.model)
        return reply

    def _with_retries(self, body: Json) -> Json:
        """Sends the request, retrying after a brief outage. Raises `Overflow` if it is too long."""
        context = self._target.context
        if context and not self._target.is_ollama and _tokens(body) > context:
            raise self._overflow(body, "The prompt does not fit, so it was not sent")
        for tries in count(1):
            try:
                return (
                    self._from_ollama(body)
                    if self._target.is_ollama
                    else self._from_openai_api(body)
                )
            except PromptRefused:
                raise  # its text quotes the prompt, which may look like any other error
            except Failure as failure:
                limited = failure.outage and failure.outage.kind != "outage"
                if _OVERFLOW.search(failure.text) and not limited:
                    raise self._overflow(body, "The prompt does not fit", failure.text) from None
                if (pause := pause_after(failure, tries)) is None:
                    raise
            emit()
            time.sleep(pause)
        raise AssertionError

    def _from_openai_api(self, body: Json) -> Json:
        """Sends the request to an OpenAI-compatible server."""
        options = self._server.options
        if options.server == "openrouter":  # which would otherwise drop the middle of a long prompt
            body = body | {"plugins": [{"id": "context-compression", "enabled": False}]}
        data = b"\n".join(self._server.lines(f"{options.base}/chat/completions", body))
        match reply := _decoded(options.server, data):
            case {"choices": [{"message": dict()}, *_]}:
                return reply
        raise Failure(f"The server's reply holds no message. It began {data[:80]!r}", "outage")

    def _from_ollama(self, body: Json) -> Json:
        """Sends the request to Ollama's native API, and joins the streamed reply."""
        url, chunks = f"{self._server.options.root}/api/chat", []
        for line in filter(
            None, self._server.lines(url, ollama.native_request(body, self._target))
        ):
            chunks.append(_decoded("ollama", line))
            # so that a slow model does not look hung
            if len(chunks) % _CHUNKS_PER_HEARTBEAT == 0:
                emit()
        if not chunks or not chunks[-1].get("done"):
            raise Failure("Ollama broke off its reply.", "outage")
        return ollama.completion(chunks)

    def _overflow(self, body: Json, what: str, server_error: str = "") -> Overflow:
        context = self._target.context
        return Overflow(
            f"{what}: the prompt has about {_tokens(body)} tokens, and `context` is "
            f"{context or 'not set'}. Raise `context`, or use a model with a larger window. "
            f"{server_error}"
        )


def _tokens(body: Json) -> int:
    """Estimates the number of tokens in a request."""
    text = json.dumps([body["messages"], body.get("tools")], ensure_ascii=False)
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN


def _response_format(schema: Json) -> Json:
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": schema},
    }


def _text_of(choice: Json) -> str:
    content = choice["message"].get("content")
    return content if isinstance(content, str) else ""


def _decoded(server: str, data: bytes) -> Json:
    """Parses a reply, and raises `Failure` if it holds an error.

    A server that has already answered 200 can only put its error in the body.
    """
    try:
        reply = json.loads(data)
    except ValueError:
        reply = None
    match reply:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            match error:
                case {"code": int(status)}:
                    raise server_failure(server, status, json.dumps(error), {})
            raise Failure(f"The server said: {error}")
        case {"choices": [{"finish_reason": "error"}, *_]}:
            raise Failure("The model's provider broke off its reply.", "outage")
        case {"choices": [{"finish_reason": "content_filter"}, *_]}:
            raise PromptRefused("The service's content filter stopped the reply.")
        case dict():
            return reply
    raise Failure(f"The reply is not a chat completion; check `endpoint`. It began {data[:80]!r}")


def _usage(given: Json) -> Usage:
    cached = (given.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Usage(given.get("prompt_tokens"), given.get("completion_tokens"), _cost(given), cached)


def _cost(usage: Json) -> float | None:
    """Returns the dollars that OpenRouter says a request cost.

    With the user's own key for the provider ("BYOK"), `cost` is only OpenRouter's fee, and the
    provider bills the rest. Otherwise `cost` includes the provider's part.
    """
    cost = as_cost(usage.get("cost"))
    upstream = as_cost((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    if cost is None or upstream is None:
        return cost
    return cost + upstream if usage.get("is_byok", upstream > cost) else cost
