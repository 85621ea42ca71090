"""Tests the tool loop against the scripted model."""

import json
import socket
import subprocess
import sys
import uuid

import pytest

from tests.support import own_drivers
from tests.support.agents import shell
from tests.support.own_drivers import Conformance, error, tool
from tests.support.world import is_alive, wait_for
from vault_council._core.call_outcome import Usage
from vault_council._executors.chat import probe_fields
from vault_council._executors.chat.command_line import parse
from vault_council._executors.chat.tools import Tools
from vault_council._executors.events.own_events import resets_at
from vault_council._notes.kinds import Executor
from vault_council._replies.report import parse_report

model, call = own_drivers.model, own_drivers.call  # fixtures


@pytest.fixture
def properties(model):
    return {"adapter": "openai", "endpoint": model.url}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "w").mkdir()
    return tmp_path / "w"


@pytest.mark.long
class TestChat(Conformance):
    pass


def test_every_tool_works_and_a_mistake_is_told_to_the_model(model, call):
    model.play(
        tool("write", path="src/b.txt", content="needle\n"),
        tool("search", pattern="need.e"),
        tool("read", path="../outside"),
        tool("read", wrong="argument"),
        tool("edit", path="a.txt", old="original", new="é"),
        shell("env"),
        tool("report", status="blocked", summary="So.", question="A: b?", options=["#1", "two"]),
        {"say": "Asked."},
    )
    env = ["OPENAI_API_KEY=canary-key", "ALIAS=canary-key", "OTHER=kept"]
    seen = call(note={"endpoint": f"{model.url}/v1/", "env": env}, effort="low")
    assert (seen.message, seen.model) == ("Asked.", "scripted")
    assert seen.usage == Usage(8000, 400, None, 3200)
    assert call.files() == {"a.txt": "é\n"}
    claim, last = (
        parse_report((call.workspace / ".council/REPORT.md").read_text()),
        model.requests()[-1],
    )
    assert (claim.status, claim.question, claim.options) == ("blocked", "A: b?", ("#1", "two"))
    for text in ("src/b.txt:1: needle", "outside the workspace", "OTHER=kept"):
        assert text in last
    assert "canary-key" not in last
    assert json.loads(last)["reasoning_effort"] == "low"


def test_read_only_has_no_writing_tool_even_if_one_is_called(model, call):
    model.play(tool("write", path="b", content=""), tool("read", path="a.txt"), {"say": "Fine."})
    assert call(read_only=True).message == "Fine."
    offered = {each["function"]["name"] for each in json.loads(model.requests()[0])["tools"]}
    assert offered == {"read", "search", "list_files"}
    assert call.files() == {"a.txt": "original\n"}


@pytest.mark.parametrize(
    ("status", "kind", "requests"), [(401, "signed-out", 1), (503, "outage", 3), (400, None, 1)]
)
def test_errors_are_told_apart(model, call, status, kind, requests):
    model.play(error(status, "As scripted."))
    seen = call()
    assert ((seen.outage and seen.outage.kind), len(model.requests())) == (kind, requests)
    assert "As scripted." in seen.error


def test_a_server_that_is_down_is_an_outage(call):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        note = {"adapter": "lmstudio", "endpoint": f"127.0.0.1:{deaf.getsockname()[1]}"}
        assert call(note=note).outage.kind == "outage"
        assert probe_fields(Executor(**note)) == {"installed": False, "fix": "lms server start"}


def test_a_prompt_beyond_the_window_is_not_sent(model, call):
    seen = call("word " * 5000, note={"context": 4096})
    assert "`context` is 4096" in seen.error
    assert (seen.outage, model.requests()) == (None, [])


def test_openrouter_gets_nothing_local_only_and_may_not_compress(model, call):
    note = {"adapter": "openrouter", "env": ["OPENROUTER_API_KEY=dummy"]}
    assert "local-only" in call(note=note, local_only=True).error
    assert call(note={"adapter": "openrouter"}).outage.kind == "signed-out"
    assert model.requests() == []
    assert call(note=note).began
    assert json.loads(model.requests()[0])["plugins"][0]["enabled"] is False


def test_the_probe_lists_models_without_loading_the_drivers_libraries(model):
    script = f"""
import sys
from vault_council._executors import acp, chat
print(chat.probe_fields(chat.Executor(adapter="chat", endpoint="{model.url}"))["models"])
print({{"acp", "openai", "pydantic_ai"}} & set(sys.modules))
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said == "('scripted',)\nset()\n"


@pytest.mark.parametrize(
    ("host", "base", "near"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434/v1", True),
        (":7", "http://127.0.0.1:7/v1", True),
        ("[::1]:7", "http://[::1]:7/v1", True),
        ("http://192.168.1.2:7/v1", "http://192.168.1.2:7/v1", True),
        ("https://models.example/v1beta/openai", "https://models.example/v1beta/openai", False),
    ],
)
def test_addresses_are_read_as_ollama_reads_them(host, base, near):
    options = parse(["--server=ollama"], {"OLLAMA_HOST": host})
    assert (options.base, options.on_this_network) == (base, near)


@pytest.mark.parametrize(
    ("headers", "body", "expected"),
    [
        ({"retry-after": "30"}, "", 130),
        ({"retry-after": "Thu, 01 Jan 1970 01:00:00 GMT"}, "", 3600),
        ({}, '{"X-RateLimit-Reset": "1800000000000"}', 1_800_000_000),
        ({}, "Please try again in 1m2.5s.", 162.5),
        ({"retry-after": "soon"}, "No.", None),
    ],
)
def test_the_reset_time_comes_from_the_header_or_the_body(headers, body, expected):
    assert resets_at(headers, body, 100) == expected


@pytest.mark.parametrize("path", ["../canary", "{outside}/canary", "link", "folder/canary"])
def test_no_file_tool_leaves_the_workspace(root, path):
    canary, tools, path = root.parent / "canary", Tools(root), path.format(outside=root.parent)
    canary.write_text("secret")
    (root / "link").symlink_to(canary)
    (root / "folder").symlink_to(root.parent)
    for use, arguments in (
        (tools.read, [path]),
        (tools.list_files, [path]),
        (tools.search, ["s", path]),
        (tools.write, [path, "x"]),
        (tools.edit, [path, "secret", "x"]),
    ):
        with pytest.raises(ValueError, match="outside the workspace"):
            use(*arguments)
    assert (tools.search("secret"), canary.read_text()) == ("Nothing found.", "secret")


def test_long_output_says_that_it_was_cut(root):
    tools = Tools(root, limit=20)
    tools.write("n", "".join(f"line {n}\n" for n in range(1, 10)))
    assert tools.read("n", 2) == "line 2\nline 3\n[cut; go on with first_line=4]"
    assert tools.search("line").endswith("[cut; ask for less]")
    assert tools.shell("cat n; exit 3") == (
        "[cut: the first 43 bytes]\nine 7\nline 8\nline 9\n\n[exit code 3]"
    )


def test_an_edit_needs_one_match_and_keeps_line_endings(root):
    (root / "f").write_bytes(b"a\r\nb\r\na\xff\r\n")
    with pytest.raises(ValueError, match="2 times"):
        Tools(root).edit("f", "a", "c")
    Tools(root).edit("f", "a\nb", "c\nd")
    assert (root / "f").read_bytes() == b"c\r\nd\r\na\xff\r\n"


def test_ignored_files_are_listed_only_when_asked_for(root):
    tools = Tools(root)
    tools.write(".gitignore", "build/\n")
    tools.write("build/out", "")
    assert (tools.list_files(), tools.list_files("build")) == (".gitignore\n", "build/out\n")


def test_a_command_that_hangs_is_killed_with_its_children(root):
    marker = uuid.uuid4().hex
    said = Tools(root).shell(f"sh -c 'sleep 600; : {marker}' & wait", timeout_seconds=1)
    assert said.endswith("[killed after 1 s]")
    wait_for(lambda: not is_alive(marker))
