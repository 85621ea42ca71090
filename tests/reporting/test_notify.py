"""Notifications, through the real Apprise to a server on loopback."""

import json
import re
import subprocess
import sys
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.hosts import stand_in
from tests.support.world import wait_for
from tests.usage import test_daemon as usage
from vault_council._daemon.loop import serve
from vault_council._errors import CouncilError
from vault_council._reporting import send_notification
from vault_council._reporting.obsidian_links import link_for_this_machine
from vault_council._state.home import council_home
from vault_council._usage.rules.wording import moment

pytestmark = pytest.mark.long
account = usage.account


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


def make_digest_due(world, *options):
    """Asks for a digest at a time that has just come, as if that had been done two hours ago."""
    world.council("notify", "digest", f"{datetime.now():%H:%M}", *options)
    wanted = send_notification.channels()
    wanted.digest.chosen -= 7200
    send_notification.set_channels(wanted)


def test_the_digest_comes_once_and_names_nothing_private(world, server):
    url = send_notification.channels().url
    world.council("notify", "off")
    world.executor(privacy="local-only")
    done = world.task("Colour", "touch c"), world.task("Payroll", "touch p", privacy="local-only")
    world.task("Size", "ask Which?")
    world.task("Bonus", "ask Salaries?", privacy="local-only")
    world.task("Idea", status="draft")
    world.task("Layoffs", status="draft", privacy="local-only")
    world.run()
    world.merge(*done)
    merged_in = int(time.time())
    set_url(url)
    wait_for(lambda: int(time.time()) > merged_in)  # a digest ends at a whole second
    make_digest_due(world, "--only")
    with world.watching():
        wait_for(lambda: server.messages)
    world.run()
    world.council("notify", "test")  # it arrives after any second digest would have been begun
    heading, *lines, link = server.messages[0].splitlines()
    assert heading.startswith("Daily digest, since 2")
    assert sorted(lines[1:3]) == ["• A local-only task", '• T-001 "Colour"']
    assert sorted(lines[4:6]) == [
        "• A local-only task has a question",
        '• T-003 "Size" has a question',
    ]
    assert [lines[0], lines[3], *lines[6:]] == [
        "Merged: 2",
        "Waiting for you: 2",
        *("Drafts: 2", "• A local-only task", '• T-005 "Idea"'),
        "Spent: 4 calls, tokens unknown, cost unknown",
        "Quota left: unknown",
    ]
    assert link == "obsidian://open?vault=my%20vault&file=Council%2Fapp%2FBoard.md"
    assert [each.splitlines()[0] for each in server.messages[1:]] == ["This is a test"]


def test_the_digest_waits_for_a_reading_of_the_quota(account, server):
    account.has_used(35)
    account.answers(f"sleep 1; {(Path.home() / 'answer').read_text()}")  # a round passes meanwhile
    make_digest_due(account.world)
    account.world.run()
    assert quota_in_digest(server) == f"5-hour: 65% left until {time_of(account.resets_at)}"


def test_a_quota_that_could_not_be_read_anew_is_dated(account, server, monkeypatch):
    account.has_used(35)
    account.world.run()
    account.sign_in(seconds_left=60)  # a poll refreshes no token
    make_digest_due(account.world)
    usage.skip_ahead(monkeypatch, 2400)
    serve(account.world.home, lambda *_: None, until_settled=True)
    assert re.fullmatch(r"5-hour: 65% left until .* \(as of .*\d\)", quota_in_digest(server))


def time_of(at):
    return moment(at).removeprefix(f"{datetime.now():%Y-%m-%d} ")


def quota_in_digest(server):
    wait_for(lambda: server.messages)
    return server.messages[0].splitlines()[-2].removeprefix("Quota left for claude: ")


def test_a_digest_needs_a_channel_and_a_time(world):
    assert "council notify desktop" in world.council("notify", "digest", ok=False)
    world.council("notify", "desktop")
    assert send_notification.channels().digest is None
    assert "not a time of day" in world.council("notify", "digest", "noonish", ok=False)
    assert "at 08:00" in world.council("notify", "digest")
    world.council("notify", "digest", "Off")
    assert send_notification.channels() == send_notification.Channels(desktop=True)


def test_links_use_the_name_that_the_vault_has_elsewhere(world, server):
    assert "without the path" in world.council("notify", "vault-name", "/my/notes", ok=False)
    world.council("notify", "vault-name", "Köln & co")
    named = "vault=K%C3%B6ln%20%26%20co"
    world.task("Colour", "ask Which?")
    world.run()
    wait_for(lambda: server.messages)
    world.council("notify", "test")
    assert [each.splitlines()[-1].partition("&file=")[0] for each in server.messages] == [
        f"obsidian://open?{named}"
    ] * 2
    assert link_for_this_machine(world.home, "a b.md") == f"obsidian://open?{named}&file=a%20b.md"
    assert f"obsidian://show-plugin?id=dataview&{named}" in world.council("doctor")
    assert "id=dataview&vault=<vault>" in world.council("doctor", "--json")
    assert "open?vault=my%20vault" in world.council("notify", "vault-name", "--reset")
    assert link_for_this_machine(world.home, "a.md").startswith("obsidian://open?path=")


@pytest.mark.parametrize(("has_remote", "extras"), [(False, "[notify]"), (True, "[notify,remote]")])
def test_the_advice_to_install_apprise_keeps_the_other_extra(monkeypatch, has_remote, extras):
    monkeypatch.setitem(sys.modules, "apprise", None)
    monkeypatch.setattr(send_notification, "find_spec", lambda name: has_remote)
    with pytest.raises(CouncilError, match=re.escape(extras)):
        send_notification._apprise("json://127.0.0.1")
