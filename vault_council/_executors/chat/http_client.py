"""Sends HTTP requests to a model server, and converts every error to a `Failure`."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from vault_council._executors.chat.command_line import Options
from vault_council._executors.chat.errors import server_failure
from vault_council._executors.events.own_events import Failure

Json = dict[str, Any]
_SHORT_TIMEOUT_SECONDS = 10.0
_PAUSES = (0.5, 2.0)


class ModelServer:
    """An HTTP client for the model server that the options name."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def ask(self, url: str, body: Json | None = None) -> Json:
        """Requests metadata, which runs no model.

        Returns an empty object if the server has no such route, or does not answer with a JSON
        object.
        """
        with self._request(url, body, _SHORT_TIMEOUT_SECONDS) as response:
            response.read()
            if response.status_code in (400, 404, 405, 501):
                return {}
            self._check(response)
            try:
                answer = response.json()
            except ValueError:
                return {}
        return answer if isinstance(answer, dict) else {}

    def lines(self, url: str, body: Json) -> Iterator[bytes]:
        """Yields the lines of a model's reply.

        There is no timeout here, since the job's supervisor enforces one.
        """
        with self._request(url, body, None) as response:
            self._check(response)
            pending = b""
            # `iter_lines` is not used, because it also splits at a U+2028 inside a JSON string.
            for chunk in response.iter_bytes():
                *whole, pending = (pending + chunk).split(b"\n")
                yield from whole
            yield pending

    @contextmanager
    def _request(
        self, url: str, body: Json | None, seconds: float | None
    ) -> Iterator[httpx2.Response]:
        """Opens a streamed request: a POST if there is a body, and otherwise a GET."""
        options = self.options
        try:
            with httpx2.stream(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers={"Authorization": f"Bearer {options.key}"} if options.key else {},
                timeout=httpx2.Timeout(seconds, connect=_SHORT_TIMEOUT_SECONDS),
                # A proxy would carry a private prompt off the machine.
                trust_env=not (options.on_this_machine or options.local_only),
                # A restricted job has no other way to a server, and that proxy is our own.
                proxy=None if options.on_this_machine else os.environ.get("COUNCIL_PROXY"),
            ) as response:
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Failure(f"{options.shown_root} did not answer: {error!r}", "outage") from error

    def _check(self, response: httpx2.Response) -> None:
        if not response.is_success:
            response.read()
            text = f"HTTP {response.status_code} from {self.options.shown_root}: {response.text}"
            raise server_failure(self.options.server, response.status_code, text, response.headers)


def pause_after(failure: Failure, tries: int) -> float | None:
    """Returns the seconds to wait before a retry, or None if the call should fail now."""
    outage = failure.outage
    if outage is None or outage.kind == "signed-out" or tries > len(_PAUSES):
        return None
    if outage.kind == "outage":
        return _PAUSES[tries - 1]
    wait = max(0.0, outage.resets_at - time.time()) if outage.resets_at else None
    return wait if wait is not None and wait <= _SHORT_TIMEOUT_SECONDS else None
