"""Sends the tool loop's requests: checks their size, retries them, and counts their usage."""

import json
import re
import time
from itertools import count

import httpx2

from vault_council._core.call_outcome import Usage
from vault_council._executors.chat import ollama
from vault_council._executors.chat.choose_model import Target
from vault_council._executors.chat.http_client import Json, ModelServer, pause_after
from vault_council._executors.events.own_events import Failure, added, emit, http_failure

_BYTES_PER_TOKEN = 3  # prose has about four, so sizes are overestimated
_CHUNKS_PER_HEARTBEAT = 20
_OVERFLOW = re.compile(r"context[ _](length|window|size)|prompt (is )?too long", re.IGNORECASE)


class Overflow(Failure):
    """The conversation does not fit the model's window."""


class Gateway(httpx2.AsyncBaseTransport):
    """An HTTP transport that forwards the OpenAI client's requests to the model server."""

    def __init__(self, server: ModelServer, target: Target) -> None:
        self._server = server
        self._target = target
        self._usage = Usage()
        self.replies = 0

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        """Sends one chat request, and emits its usage.

        This blocks the event loop, which has nothing else to do meanwhile.
        """
        body = json.loads(await request.aread())
        reply = self._with_retries(body)
        self.replies += 1
        self._usage = added(self._usage, _usage(reply.get("usage") or {}))
        emit(usage=self._usage, model=reply.get("model") or self._target.model)
        if any(each.get("finish_reason") == "length" for each in reply.get("choices") or ()):
            raise self._overflow(body, "The reply was cut off at a length limit")
        return httpx2.Response(200, json=reply)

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
        return _decoded(b"\n".join(self._server.lines(f"{options.base}/chat/completions", body)))

    def _from_ollama(self, body: Json) -> Json:
        """Sends the request to Ollama's native API, and joins the streamed reply."""
        url, chunks = f"{self._server.options.root}/api/chat", []
        for line in filter(
            None, self._server.lines(url, ollama.native_request(body, self._target))
        ):
            chunks.append(_decoded(line))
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


def _decoded(data: bytes) -> Json:
    """Parses a reply, and raises `Failure` if it holds an error.

    A server that has already answered 200 can only put its error in the body.
    """
    try:
        reply = json.loads(data)
    except ValueError:
        reply = None
    match reply:
        case {"error": {"code": int(status)} as error}:
            raise http_failure(status, json.dumps(error), {})
        case {"error": error} if error:
            raise Failure(f"The server said: {error}")
        case dict():
            return reply
    raise Failure(f"The reply is not a chat completion; check `endpoint`. It began {data[:80]!r}")


def _usage(given: Json) -> Usage:
    cached = (given.get("prompt_tokens_details") or {}).get("cached_tokens")
    cost = given.get("cost") if isinstance(given.get("cost"), int | float) else None
    return Usage(given.get("prompt_tokens"), given.get("completion_tokens"), cost, cached)
