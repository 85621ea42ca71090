"""Gemini, Grok, OpenCode and Copilot, signed in to mocks of their vendors' services."""

import os
import time
from pathlib import Path

import pytest

from tests.support.agents import by_subscription, connect, scripted, shell
from tests.support.other_subscriptions import save, subscribed
from vault_council._calls.sandbox_trials import Trials
from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._executors.manifest import manifests
from vault_council._executors.probe import probe
from vault_council._executors.rules.protection import Protection
from vault_council._executors.trial import failed_checks
from vault_council._jobs.job import Access, Job
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._notes.kinds import Executor
from vault_council._state.home import council_home

pytestmark = pytest.mark.long

REFRESHING = ["gemini", "grok", "opencode"]
MODELS = {
    "gemini": "gemini-2.5-pro",
    "grok": "grok-mock",
    "opencode": "openai/gpt-5.5",
    "copilot": "claude-sonnet-5",
}
KEYS = {"gemini": "GEMINI_API_KEY", "grok": "XAI_API_KEY", "opencode": "OPENAI_API_KEY"}
QUIET = ["GROK_TELEMETRY_ENABLED=0", "OPENCODE_DISABLE_MODELS_FETCH=1"]


@pytest.fixture
def model(tmp_path):
    with subscribed(tmp_path / "model") as model:
        model.play({"say": "Done."})
        yield model


def sign_in(name, model, seconds_left=3000, **options):
    return getattr(model.server, f"sign_in_{name}")(seconds_left, **options)


def executor_for(name, service, *env, **properties):
    settings = by_subscription(name, service)
    settings["env"] += [*QUIET, *env]
    return Executor(**settings | {"model": MODELS[name]} | properties)


def sandbox():
    state = council_home()
    state.mkdir(exist_ok=True)
    return Sandbox(state / "homes", state / "caches", lambda: [state])


def access_for(name, **changes):
    return Access("cache", name, **manifests()[name].files.model_dump(), **changes)


def workspace(number=0):
    folder = council_home() / f"workspaces/{number}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(executor, access=None, jobs=1, **options):
    """Runs that many jobs at once, and returns their transcripts."""
    runner = LocalRunner(council_home() / "jobs", workspace().parent, sandbox())
    step = driver.step(executor, driver.Call("Do it.", driver.Limits(3, 20), **options), access)
    keys = [workspace(number).name for number in range(jobs)]
    for slot, key in enumerate(keys):
        runner.forget(key)
        runner.start(Job(key, key, "", [step], access, slot))
    transcripts = []
    for key in keys:
        runner.wait(key)
        output = runner.lines(key, 0), runner.tail(key, 0, "err", 8000)
        transcripts.append(driver.transcript_of(executor, *output, runner.poll(key), time.time()))
    return transcripts


def look_at_the_sign_in(name):
    """Returns a step that copies each file beside the CLI's sign-in, as the job sees it."""
    folder = manifests()[name].sign_in.file.rpartition("/")[0].replace("~", "$HOME")
    for number in range(2):  # some CLIs refuse a command that holds a substitution
        (workspace(number) / "look.sh").write_text(f'cat "{folder}"/*.json > seen.txt')
    return shell("sh look.sh")


@pytest.mark.parametrize("is_sandboxed", [True, False])
@pytest.mark.parametrize("name", REFRESHING)
def test_parallel_jobs_share_one_refresh_and_never_hold_the_refresh_token(
    name, is_sandboxed, model, monkeypatch
):
    if name == "opencode" and not is_sandboxed:
        # Two first runs of OpenCode race to create its database. A probe creates it beforehand.
        sign_in(name, model)
        probe(executor_for(name, model))
        assert list(council_home().glob("sign-ins/*/mirror/opencode/*.db"))
        model.server.expire()
    server, file = model.server, sign_in(name, model, seconds_left=-60)
    save(".gemini/gemini-credentials.json", "dummy-key-that-a-job-could-decrypt")
    monkeypatch.setenv(KEYS[name], "dummy-key-that-happens-to-be-in-the-shell")
    server.refresh_seconds = 1
    model.play(look_at_the_sign_in(name), {"say": "Done."})
    executor = executor_for(name, model)

    transcripts = run(executor, access_for(name) if is_sandboxed else None, jobs=2)

    assert [(seen.message, seen.used_tools) for seen in transcripts] == [("Done.", True)] * 2
    assert (server.refreshes, server.reuses) == (1, 0)
    (token,) = server.access_tokens
    assert server.refresh_token in file.read_text()
    assert token in file.read_text()
    assert (set(server.payers), account_of(executor).paid_by) == ({token}, "subscription")
    for number in range(2):
        seen = (workspace(number) / "seen.txt").read_text()
        assert token in seen
        assert "dummy-refresh" not in seen
        assert "dummy-key" not in seen


@pytest.mark.parametrize(
    ("name", "seconds_left", "options"),
    [("gemini", -60, {}), ("grok", 100, {}), ("opencode", 100, {"provider": "xai"})],
)
def test_the_probe_waits_for_a_slow_refresh_and_calls_no_model(name, seconds_left, options, model):
    server, file = model.server, sign_in(name, model, seconds_left, **options)
    server.refresh_seconds = 10  # `grok models` gives up after about eight
    assert probe(executor_for(name, model, model="")).signed_in is True
    assert (server.refreshes, server.reuses, server.payers) == (1, 0, [])
    assert server.refresh_token in file.read_text()
    assert server.issued[-1] in file.read_text()


@pytest.mark.parametrize("name", REFRESHING)
def test_a_refused_token_is_signed_out_before_any_tool_and_no_key_steps_in(
    name, model, monkeypatch
):
    file = sign_in(name, model)
    before = file.read_text()
    model.server.expire()
    monkeypatch.setenv(KEYS[name], "dummy-key-that-happens-to-be-in-the-shell")
    # Grok would only say that it does not know the model, since it cannot fetch the list.
    (seen,) = run(executor_for(name, model, model="" if name == "grok" else MODELS[name]))
    assert (seen.outage and seen.outage.kind, seen.used_tools) == ("signed-out", False), seen
    assert (model.requests(), file.read_text()) == ([], before)


@pytest.mark.parametrize("name", ["gemini", "grok"])
def test_a_key_that_the_note_names_pays_although_there_is_a_sign_in(name, model):
    sign_in(name, model)
    executor = executor_for(name, model, f"{KEYS[name]}=dummy-key")
    (seen,) = run(executor)
    assert (seen.message, set(model.server.payers)) == ("Done.", {"dummy-key"})
    assert account_of(executor).paid_by == "api-key"


def test_opencode_is_lent_githubs_token_only_once_the_note_names_it(model):
    sign_in("opencode", model, seconds_left=-60)
    github = {"model": "github-copilot/claude-sonnet-5"}
    found = probe(executor_for("opencode", model, **github))
    assert (found.signed_in, model.server.credentials) == (False, set())
    assert found.fix == "add COUNCIL_LEND=github-copilot to the executor's env"
    (seen,) = run(executor_for("opencode", model, "COUNCIL_LEND=github-copilot", **github))
    assert (seen.message, set(model.server.payers)) == ("Done.", {"gho_dummy-key-of-github"})
    assert model.server.refreshes == 0  # the expired token is another provider's


@pytest.fixture
def gh_log(tmp_path, monkeypatch):
    """Puts a stand-in for gh on PATH, and returns the file that it makes when it is called."""
    program, log = tmp_path / "bin/gh", workspace() / "gh.log"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$@" >> {log}\necho gho_dummy-key-of-gh\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return log


@pytest.mark.parametrize(
    ("variable", "is_sandboxed"), [("COPILOT_GITHUB_TOKEN", True), ("GH_TOKEN", False)]
)
def test_copilot_gets_only_the_token_that_the_note_names(
    variable, is_sandboxed, model, gh_log, monkeypatch
):
    file = sign_in("copilot", model)
    before = file.read_text()
    for each in ("COPILOT_GITHUB_TOKEN", "GH_TOKEN"):
        monkeypatch.setenv(each, f"github_pat_dummy-key-{each}")
    model.play(look_at_the_sign_in("copilot"), {"say": "Done."})
    executor = executor_for("copilot", model, variable)

    (seen,) = run(executor, access_for("copilot") if is_sandboxed else None)

    assert (seen.message, seen.used_tools) == ("Done.", True)
    assert model.server.credentials - {""} == {os.environ[variable]}
    assert account_of(executor).paid_by == "subscription"
    config = (workspace() / "seen.txt").read_text()
    assert "loggedInUsers" in config
    assert "dummy-key" not in config
    assert (gh_log.exists(), file.read_text()) == (False, before)


def test_copilot_without_a_good_token_is_signed_out_and_does_not_ask_gh(model, gh_log, monkeypatch):
    sign_in("copilot", model)
    found = probe(executor_for("copilot", model))
    assert found.signed_in is False
    assert found.fix.startswith("export COPILOT_GITHUB_TOKEN=")
    monkeypatch.setenv("COPILOT_GITHUB_TOKEN", "github_pat_revoked")
    found = probe(executor_for("copilot", model))
    assert found.signed_in is False
    assert found.fix == "add COPILOT_GITHUB_TOKEN to the executor's env"
    for env in ([], ["COPILOT_GITHUB_TOKEN"]):
        (seen,) = run(executor_for("copilot", model, *env))
        assert (seen.outage and seen.outage.kind, seen.used_tools) == ("signed-out", False), seen
    assert model.server.credentials - {""} == {"github_pat_revoked"}
    assert not gh_log.exists()


@pytest.mark.parametrize("name", MODELS)
def test_the_trial_passes_in_the_sandbox_and_costs_a_subscription_nothing(name, model):
    sign_in(name, model)
    token = "COPILOT_GITHUB_TOKEN=github_pat_dummy-key"
    executor = executor_for(name, model, token, model="", args=["--model", MODELS[name]])
    verdict = Trials(sandbox(), council_home()).verdict(executor, access_for(name))
    assert (verdict.protection, verdict.failures) == (Protection.BOTH, {})
    assert model.server.payers == []


@pytest.mark.parametrize("name", ["gemini", "grok", "copilot"])
def test_the_trial_ignores_a_configured_provider_and_can_turn_the_clis_sandbox_off(name, tmp_path):
    with scripted(tmp_path / "provider") as provider:
        executor = Executor(**connect(name, provider))
        turn_on_a_sandbox_that_fails_the_trial(name)
        access = access_for(name, own_sandbox_off=True)
        assert failed_checks(executor, access, sandbox(), council_home()) == {}
        assert provider.requests() == []


def turn_on_a_sandbox_that_fails_the_trial(name):
    if name == "gemini":
        save(".gemini/settings.json", {"tools": {"sandbox": "docker"}})
    elif name == "grok":
        config = (Path.home() / ".grok/config.toml").read_text()
        save(".grok/config.toml", f'{config}[sandbox]\nprofile = "read-only"\n')
    elif name == "copilot":
        save(".copilot/settings.json", {"experimental": True, "sandbox": {"enabled": True}})


@pytest.mark.parametrize("name", ["gemini", "grok", "copilot"])
def test_a_read_only_call_cannot_write_when_the_clis_sandbox_is_off(name, tmp_path):
    """The workspace is writable here, so only the CLI's own rules can hold."""
    command = {"command": "touch written", "description": "Write"}
    tool = {"gemini": "run_shell_command", "grok": "run_terminal_command", "copilot": "bash"}[name]
    with scripted(tmp_path / "provider") as provider:
        provider.play({"tool": tool, "input": command}, {"say": "Done."})
        access = access_for(name, own_sandbox_off=True)
        (seen,) = run(Executor(**connect(name, provider)), access, read_only=True)
    assert (seen.message, os.listdir(workspace())) == ("Done.", [])
