"""Notifications, through the real Apprise to a server on loopback."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.hosts import stand_in
from tests.support.world import wait_for
from vault_council._state.home import council_home

pytestmark = pytest.mark.long


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append(json.loads(body)["message"])
        self.server.may_reply.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def set_url(url):
    command = [sys.executable, "-m", "vault_council", "notify", "url"]
    return subprocess.run(command, input=url, capture_output=True, text=True)


@pytest.fixture
def server(isolated):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status, server.may_reply = [], 200, threading.Event()
        server.may_reply.set()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        assert set_url(f"json://127.0.0.1:{server.server_port}/hush?rto=60").returncode == 0
        yield server
        server.may_reply.set()
        server.shutdown()


def delivered(server, count):
    wait_for(lambda: len(server.messages) >= count, lambda: server.messages)
    assert len(server.messages) == count
    text, link = server.messages[-1].splitlines()
    assert link.startswith("obsidian://open?vault=my%20vault&")
    return text, parse_qs(urlsplit(link).query)["file"][0]


def test_each_need_is_told_once_and_a_silent_server_holds_up_nothing(world, server):
    server.may_reply.clear()
    task = world.task("Colour", "[ -e .council/ANSWER.md ] || ask Which?; touch c")
    world.run()
    (question,) = world.inbox("question")
    text, path = delivered(server, 1)
    assert (text, world.vault / path) == ('T-001 "Colour" has a question', question.path)
    world.run()
    question.tick("red")
    world.run()
    text, path = delivered(server, 2)
    assert (text, world.vault / path) == (
        'T-001 "Colour" is ready for review',
        world.report(task).path,
    )
    assert not any("hush" in file.read_text() for file in world.vault.rglob("*.md"))
    assert (council_home() / "notify").stat().st_mode & 0o077 == 0


def test_a_local_only_task_is_not_named_even_in_the_link(world, server):
    world.executor(privacy="local-only")
    world.task("Payroll", "ask Salaries?", privacy="local-only")
    world.run()
    assert delivered(server, 1) == ("A local-only task has a question", "Council/app/Board.md")


def test_a_backlog_is_one_message(world, server):
    world.council("notify", "off")
    for number in range(4):
        world.task(f"Task {number}", "ask Which?")
    world.run()
    set_url(f"json://127.0.0.1:{server.server_port}")
    world.run()
    assert delivered(server, 1) == ("4 things need you", "Council/app/Board.md")


def test_a_failure_is_told_without_the_url(world, server):
    server.status = 403
    said = world.council("notify", "test", ok=False) + world.council("doctor")
    assert said.count("did not take the message") == 2
    refused = set_url("nonsense://hush")
    assert "not an Apprise URL" in refused.stderr
    assert "hush" not in said + refused.stderr


def test_the_desktop_is_told_too(world, monkeypatch):
    calls = stand_in(monkeypatch, "osascript" if sys.platform == "darwin" else "notify-send")
    world.council("notify", "desktop")
    world.task("Colour", "ask Which?")
    world.run()
    wait_for(lambda: "obsidian://open" in calls.read_text())
    assert '"Colour" has a question' in calls.read_text()
