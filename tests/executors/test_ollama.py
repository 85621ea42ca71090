"""Tests Ollama's native API against a fake server, and on request against the real one."""

import json

import pytest

from tests.support import ollama
from tests.support.npm import REAL_ENVIRONMENT
from tests.support.own_drivers import Caller
from vault_council._core.call_outcome import Usage
from vault_council._executors.chat import probe_fields
from vault_council._executors.chat.models import pick_ollama
from vault_council._notes.kinds import Executor

PROGRAM = REAL_ENVIRONMENT.get("COUNCIL_TEST_OLLAMA")
WEIGHTS = REAL_ENVIRONMENT.get("COUNCIL_TEST_WEIGHTS")
CLOUD = "https://cloud.example"
YES_OR_NO = {"type": "object", "properties": {"is_even": {"type": "boolean"}}}


@pytest.fixture
def server():
    with ollama.stand_in() as server:
        yield server


@pytest.fixture
def call(tmp_path, server):
    server.pull("small:latest", "completion", "tools")
    return Caller(tmp_path, adapter="ollama", endpoint=server.url, model="small")


def test_the_loop_runs_on_the_native_api_with_truncation_off(server, call):
    read = {"function": {"name": "read", "arguments": {"path": "a.txt"}}}
    too_long = {"error": "the input length exceeds the context length"}
    server.replies = [{"tool_calls": [read]}, {"content": "Read it."}, too_long]
    seen = call(note={"context": 100_000}, local_only=True, effort="high")
    assert (seen.message, seen.usage) == ("Read it.", Usage(200, 10))
    last = server.chats[-1]
    assert (last["truncate"], last["shift"], last["options"]) == (False, False, {"num_ctx": 8192})
    assert "think" not in last
    assert last["messages"][-2]["tool_calls"] == [read]
    assert last["messages"][-1] == {"role": "tool", "content": "original\n", "tool_name": "read"}

    # A history that no longer fits is replaced by a new conversation.
    seen = call(note={"adapter": "openai", "endpoint": f"{server.url}/v1"}, session=seen.session)
    assert (seen.began, seen.outage) == (False, None)
    assert "`context` is 8192" in seen.error


def test_what_is_unsafe_or_missing_is_refused_before_any_prompt_is_sent(server, call):
    server.pull("big:cloud", "tools", remote_host=CLOUD)
    assert CLOUD in call(note={"model": "big:cloud"}, local_only=True).error
    assert "ollama pull absent" in call(note={"model": "absent"}).error
    server.version = "0.9.1"
    assert "Update it" in call().error
    assert server.chats == []


def test_the_pick_is_a_local_coder_that_can_call_tools(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    server.pull("code-embed", "embedding", "tools", size=99)
    server.pull("codellama", "completion", size=99)
    assert pick_ollama() is None
    server.pull("coder:cloud", "tools", remote_host=CLOUD)
    assert "privacy" not in pick_ollama()
    server.pull("general", "tools", size=50)
    assert pick_ollama()["model"] == "general"
    server.pull("qwen2.5-coder:7b", "tools", size=5)
    server.pull("gemma4:latest", "vision", "tools", size=4)
    assert pick_ollama()["model"] == "gemma4:latest"
    server.pull("coder:7b", "tools", size=7, window=131_072)
    assert pick_ollama(server.url) == {
        "adapter": "ollama",
        "endpoint": server.url,
        "model": "coder:7b",
        "context": 32_768,
        "privacy": "local-only",
    }


def test_the_probe_names_the_command_that_pulls_a_missing_model(server):
    server.pull("other:1b", "tools")
    found = probe_fields(Executor(adapter="ollama", endpoint=server.url, model="mine:7b"))
    assert (found["version"], found["models"]) == ("0.24.0", ("other:1b",))
    assert found["fix"] == "ollama pull mine:7b"


@pytest.mark.skipif(not (PROGRAM and WEIGHTS), reason="opt-in; see docs/local-models.md")
def test_real_ollama_calls_a_tool_keeps_to_a_schema_and_refuses_a_long_prompt(tmp_path):
    with ollama.real(PROGRAM, WEIGHTS, tmp_path) as host:
        picked = pick_ollama(host)
        assert (picked["model"], picked["privacy"]) == ("smol:latest", "local-only")
        call = Caller(tmp_path, **picked | {"context": 2048})
        (call.workspace / "a.txt").write_text("pineapple")
        seen = call("Read a.txt", read_only=True, local_only=True)
        vote = call("Is 7 even?", read_only=True, reply_schema=YES_OR_NO)
        refused = call("word " * 6000, read_only=True)
    assert "pineapple" in seen.message
    assert seen.usage.tokens_in > seen.usage.tokens_out > 0
    assert isinstance(json.loads(vote.message[vote.message.rindex("{") :])["is_even"], bool)
    assert "`context` is 2048" in refused.error
    assert (refused.outage, refused.usage) == (None, Usage())
