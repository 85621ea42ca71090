"""Tests the ACP driver, with the real Grok CLI as its agent."""

import os
from pathlib import Path

import pytest

from tests.support import own_drivers
from tests.support.npm import installed
from tests.support.own_drivers import Caller, Conformance
from vault_council._core.call_outcome import Usage
from vault_council._executors.acp import probe_fields
from vault_council._executors.acp.client import AcpOptions
from vault_council._executors.acp.usage_and_errors import failure_of, usage_of
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._notes.kinds import Executor

CONFIG = """
[features]
telemetry = false
[model.scripted]
model = "scripted"
base_url = "{url}/v1"
env_key = "XAI_API_KEY"
"""

model, call = own_drivers.model, own_drivers.call  # fixtures


@pytest.fixture
def properties(model):
    programs = installed({"dependencies": {"@xai-official/grok": "1.0.41"}}) / ".bin"
    (Path.home() / ".grok").mkdir()
    (Path.home() / ".grok/config.toml").write_text(CONFIG.format(url=model.url))
    env = [f"PATH={programs}:{os.environ['PATH']}", "XAI_API_KEY=dummy", "GROK_MAX_RETRIES=1"]
    env += [f"HTTPS_PROXY={model.url}", "NO_PROXY=127.0.0.1"]  # a stray call fails on loopback
    env += ["GROK_TELEMETRY_ENABLED=0", "GROK_TURN_SUMMARY=0", "GROK_TURN_TRANSIENT_RETRY=0"]
    command = ["grok", "--no-auto-update", "agent", "stdio"]
    return {"adapter": "acp", "command": command, "model": "scripted", "env": env}


@pytest.mark.long
class TestAcp(Conformance):
    pass


def test_a_model_that_the_agent_lacks_is_refused_with_those_it_has(model, call):
    seen = call(note={"model": "imaginary"})
    assert "no model imaginary" in seen.error
    assert "scripted" in seen.error
    assert model.requests() == []


@pytest.mark.parametrize("command", [["true"], ["sh", "-c", "echo hello"], ["./missing"], []])
def test_a_command_that_is_no_agent_fails_plainly(tmp_path, command):
    seen = Caller(tmp_path, adapter="acp", command=command)()
    assert (seen.began, seen.outage) == (False, None)
    assert ("did not answer in ACP" if command else "command") in seen.error


@pytest.mark.parametrize(("command", "found"), [(["sh"], True), (["no-such"], False), ([], False)])
def test_the_probe_looks_for_the_command(command, found):
    assert probe_fields(Executor(adapter="acp", command=command))["installed"] is found


@pytest.mark.parametrize(
    ("tokens_in", "out", "thought"), [(1000, 50, 0), (600, 50, 0), (1000, 30, 20), (600, 50, 20)]
)
def test_usage_is_counted_one_way_however_the_agent_splits_it(tokens_in, out, thought):
    counts = {"inputTokens": tokens_in, "outputTokens": out, "thoughtTokens": thought}
    fixed = {"cachedReadTokens": 400, "totalTokens": 1050}
    assert usage_of(counts | fixed) == Usage(1000, 50, None, 400)


@pytest.mark.parametrize(
    ("code", "message", "kind"),
    [
        (-32000, "Please log in", "signed-out"),
        (-32603, "API error (status 502 Bad Gateway)", "outage"),
        (-32603, "You've hit your usage limit", "quota"),
        (-32603, "Cannot read line 429", None),
    ],
)
def test_errors_are_told_apart(code, message, kind):
    outage = failure_of(code, message, None).outage
    assert (outage and outage.kind) == kind


def test_read_only_refuses_every_kind_that_is_not_known_to_read():
    options = AcpOptions(["agent"], "", "", "", 1, read_only=True, no_web=True)
    kinds = ("read", "search", "fetch", "edit", "delete", "move", "execute", "other", None)
    assert list(filter(options.allows, kinds)) == ["read", "search"]


@pytest.mark.parametrize(
    ("command", "program"),
    [
        (["/opt/bin/codex", "acp"], "codex"),
        (["npx", "@agentclientprotocol/claude-agent-acp@0.49.0"], "claude"),
        (["other", "--model", "claude"], ""),
    ],
)
def test_the_cli_behind_a_command_is_recognised(command, program):
    assert owner_of(Executor(adapter="acp", command=command)).program == program
