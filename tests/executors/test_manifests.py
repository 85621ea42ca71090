"""Tests the user's own manifests, finding programs, and the probe."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import path_with
from vault_council._executors import driver, probe
from vault_council._executors.manifest import fill, manifests
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Result
from vault_council._notes.kinds import Executor
from vault_council._state.home import council_home

LIMITS = driver.Limits(1, 5)
MINE = 'program = "echo"\nevents = "text"\nwork = [["{model}"]]\n'


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


def manifest(name, text):
    return write(council_home() / f"adapters/{name}.toml", text)


def output_of(executor, **options):
    step = driver.step(executor, driver.Call("Hello", LIMITS, **options))
    env = environment_for(step.env, os.environ)
    return subprocess.run(step.argv, env=env, capture_output=True, text=True).stdout.strip()


def test_a_manifest_is_picked_up_changed_and_dropped_without_a_restart():
    mine = Executor(adapter="mine", model="small")
    assert "unknown adapter" in driver.unavailable(mine)
    file = manifest("mine", MINE)
    assert (driver.unavailable(mine), output_of(mine)) == (None, "small")
    manifest("mine", MINE.replace('"{model}"', '"very", "{model}"'))
    assert output_of(mine) == "very small"
    file.unlink()
    assert "unknown adapter" in driver.unavailable(mine)
    assert driver.transcript_of(mine, ["Hi"], "", Result("exited", [0]), 0).message == "Hi"


def test_a_manifest_overrides_a_built_in_one():
    manifest("codex", MINE)
    assert output_of(Executor(adapter="codex", model="small")) == "small"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("program = ", "Invalid value"),
        ('events = "text"', "work: Field required"),
        (MINE + "colour = 1", "colour"),
        (MINE.replace("text", "morse"), "events: use one of"),
        (MINE.replace("model", "modle"), "no placeholder {modle}"),
        (MINE + "[outages.wordings]\nquota = ['(']", "outages.wordings.quota"),
        (MINE + "[probe]\nmodel = 'x'", "one (group)"),
    ],
)
def test_a_broken_manifest_stops_only_its_own_executors(text, reason):
    file = manifest("codex", text)
    said = driver.unavailable(Executor(adapter="codex"))
    assert str(file) in said
    assert reason in said
    assert driver.unavailable(Executor(adapter="command", command=["sh"])) is None


def test_only_a_persons_own_manifest_lets_jobs_write_a_sign_in():
    assert not any(each.files.sign_in for each in manifests().values())
    manifest("mine", MINE + '[files]\nsign_in = ["~/.mine/auth.json"]')
    assert manifests()["mine"].files.sign_in == ["~/.mine/auth.json"]


@pytest.mark.parametrize("adapter", ["gemini", "copilot"])
def test_a_wrapper_keeps_to_tmpdir_with_a_mktemp_that_ignores_it(adapter, tmp_path, monkeypatch):
    """The `mktemp` of macOS ignores TMPDIR unless it is given a template."""
    mktemp = f'#!/bin/sh\nunset TMPDIR; exec {shutil.which("mktemp")} "$@"'
    write(tmp_path / "bin/mktemp", mktemp)
    write(tmp_path / f"bin/{adapter}", '#!/bin/sh\necho "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert f" {os.environ['TMPDIR']}/" in output_of(Executor(adapter=adapter), read_only=True)


def test_a_condition_adds_no_argument():
    groups = [["{web?}", "--on"], ["{no_web?}", "--off"]]
    assert fill(groups, {"web": "yes", "no_web": ""}) == ["--on"]


@pytest.mark.parametrize("adapter", ["antigravity", "cursor"])
def test_the_prompt_goes_on_stdin(adapter):
    prompt = 'Say "{model}"\n'
    step = driver.step(Executor(adapter=adapter), driver.Call(prompt, LIMITS))
    sent = json.loads(step.stdin)["message"]["content"] if adapter == "antigravity" else step.stdin
    assert sent == prompt
    assert "Say" not in str(step.argv)


def test_a_command_is_told_the_model_and_the_effort():
    command = ["sh", "-c", "echo $COUNCIL_MODEL $COUNCIL_EFFORT"]
    executor = Executor(adapter="command", command=command, model="small")
    assert output_of(executor, effort="low") == "small low"


def test_a_program_and_its_node_are_found_off_the_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    agent = write(Path.home() / ".npm-global/bin/an-agent", "#!/usr/bin/env node\n")
    for version in ("v9.1.0", "v22.3.0"):
        write(Path.home() / f".nvm/versions/node/{version}/bin/node", f"#!/bin/sh\necho {version}")
    executor = Executor(adapter="command", command=["an-agent"])
    assert (driver.locate(executor), driver.unavailable(executor)) == (str(agent), None)
    assert output_of(executor) == "v22.3.0"
    assert driver.locate(Executor(adapter="command", command=["no-such-agent"])) is None


def test_a_program_on_the_path_puts_no_local_path_in_the_step():
    step = driver.step(Executor(adapter="command", command=["sh"]), driver.Call("", LIMITS))
    assert (step.argv, step.env) == (["sh"], [])


def test_the_probe_of_a_missing_program_says_how_to_install_it():
    manifest("mine", MINE.replace("echo", "no-such-agent") + 'package = "@me/agent"')
    assert probe.probe(Executor(adapter="mine")) == probe.Probe(fix="npm install -g @me/agent")


@pytest.mark.parametrize("name", ["codex", "claude", "grok"])
def test_the_probe_of_a_signed_out_cli_says_how_to_sign_in(name):
    env = [
        f"PATH={path_with(name)}",
        "HTTPS_PROXY=http://127.0.0.1:9",
        "CLAUDE_CONFIG_DIR=${HOME}/b",
    ]
    found = probe.probe(Executor(adapter=name, env=env, model="gpt-6-luna"))
    account = f"CLAUDE_CONFIG_DIR={Path.home()}/b " * (name == "claude")
    assert (found.signed_in, found.fix) == (False, account + manifests()[name].login)
    assert name != "codex" or found.efforts == ("low", "medium", "high", "xhigh", "max")


def test_the_probe_gets_an_empty_folder_and_no_token_and_does_not_hang(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret")
    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 2)
    questions = """
        [probe]
        version = ["-c", "echo 1.0; sleep 300"]
        models = ["-c", "ls -A; echo $MY_TOKEN small"]
        model = '(\\S+)'
    """
    manifest("mine", MINE.replace("echo", "sh") + questions)
    found = probe.probe(Executor(adapter="mine"))
    assert (found.installed, found.version, found.models) == (True, "", ("small",))
