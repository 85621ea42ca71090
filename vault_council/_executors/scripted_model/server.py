"""The HTTP server of the scripted model. The request's path chooses the protocol."""

import contextlib
import json
import socketserver
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from vault_council._executors.scripted_model.dialects import DIALECTS, INPUT_TOKENS, MODEL, Json
from vault_council._executors.scripted_model.script import (
    load_script,
    next_step,
    reply_for,
    side_step,
)

SECRET_HEADERS = ("authorization", "key", "token", "cookie")


class ScriptedModel(socketserver.ThreadingTCPServer):
    """Serves a script on loopback. Call `serve_forever`, and point clients at `url`."""

    # This does not extend `HTTPServer`, whose look-up of the host's name can take half a minute on
    # a Mac.
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, script: Path, log: Path | None = None, port: int = 0) -> None:
        load_script(script)
        super().__init__(("127.0.0.1", port), Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._log = log
        self._log_lock = threading.Lock()

    def record(self, entry: Json) -> None:
        """Appends an entry to the JSONL log, if there is one."""
        if self._log is not None:
            with self._log_lock, self._log.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"time": time.time()} | entry) + "\n")


class Handler(BaseHTTPRequestHandler):
    """Answers one client's requests with the next step of the script."""

    protocol_version = "HTTP/1.1"
    server: ScriptedModel

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # clients get killed mid-request
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing, since requests go to the JSONL log."""

    @property
    def route(self) -> str:
        return urlsplit(self.path).path

    def do_HEAD(self) -> None:
        self.send(200, "text/plain", "")

    def do_GET(self) -> None:
        self.record()
        if self.route.endswith("/models"):
            model = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
            self.send_json(200, {"object": "list", "data": [model]})
        else:
            self.fail(404, f"no such route: {self.route}")

    def do_POST(self) -> None:
        raw = b"".join(self.read_body())
        route = self.route.lower()
        dialect = next((d for end, d in DIALECTS.items() if route.endswith(end)), None)
        if dialect is None:
            self.record()
            if route.endswith(("count_tokens", "counttokens")):
                self.send_json(200, {"input_tokens": INPUT_TOKENS, "totalTokens": INPUT_TOKENS})
            else:
                self.fail(404, f"no such route: {self.route}")
            return
        try:
            body = json.loads(raw)
            conversation = dialect.read(body)
            script = load_script(self.server.script)
        except (AttributeError, KeyError, OSError, TypeError, ValueError) as problem:
            self.record(problem=repr(problem))
            self.fail(400, f"unreadable request or script: {problem!r}")
            return
        side = not conversation.tools
        step, delay = (side_step(conversation), 0.0) if side else next_step(script, conversation)
        self.record(
            protocol=dialect.name, side=side, step=step, tools=list(conversation.tools), body=body
        )
        time.sleep(delay)
        if "error" in step:
            error = step["error"]
            status = error.get("status", 500)
            default = {"error": {"code": status, "message": "scripted error"}}
            self.send_json(status, error.get("body", default), error.get("headers"))
            return
        whole, events = dialect.render(reply_for(step, conversation), body.get("model", MODEL))
        if body.get("stream") or route.endswith("streamgeneratecontent"):
            self.send_events(events, dialect.done_marker)
        else:
            self.send_json(200, whole)

    def read_body(self) -> Iterator[bytes]:
        """Yields the request's body, which may be sent in chunks."""
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            yield self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self.rfile.readline().split(b";")[0], 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()

    def record(self, **details: Any) -> None:
        """Logs the request, hiding the headers that may hold secrets."""
        headers = {
            name.lower(): "[hidden]" if any(s in name.lower() for s in SECRET_HEADERS) else value
            for name, value in self.headers.items()
        }
        request = {"method": self.command, "path": self.route, "headers": headers}
        self.server.record(request | details)

    def fail(self, status: int, message: str) -> None:
        self.send_json(status, {"error": {"code": status, "message": message}})

    def send_json(self, status: int, body: Any, headers: Json | None = None) -> None:
        self.send(status, "application/json", json.dumps(body), headers)

    def send_events(self, events: list[Json], done_marker: bool) -> None:
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        if done_marker:
            frames.append("data: [DONE]\n\n")
        self.send(200, "text/event-stream", "".join(frames))

    def send(self, status: int, content_type: str, text: str, headers: Json | None = None) -> None:
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)
