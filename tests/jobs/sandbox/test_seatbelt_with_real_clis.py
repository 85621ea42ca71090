"""Each real CLI works under the Seatbelt profile. Only the model is scripted.

On Linux the profile's rules for files, sockets and signals are applied through Landlock. That shows
nothing about Mach services, the Keychain, the listing of folders, whether macOS accepts the
profile, or the CLIs' macOS builds. `tests.support.landlock` has the whole list.
"""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.agents import PACKAGES, connect, scripted, shell
from tests.support.landlock import seatbelt_in_use
from tests.support.world import wait_for
from vault_council._executors import driver
from vault_council._executors.manifest import manifests
from vault_council._jobs.job import Access, Job
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._notes.kinds import Executor

pytestmark = pytest.mark.long

MODELS = {"codex": "gpt-5.5", "claude": "claude-opus-4-6"}  # `connect` names the others'
PROBE = """
cat "$@" > seen.txt
for file in "$@"; do echo spoilt > "$file"; done
echo ran > "$(mktemp -d)/file" && echo ran > shell.txt
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    with seatbelt_in_use(monkeypatch), scripted(tmp_path / "model") as model:
        yield model


def plant(path, text="canary"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def use_second_account(name, elsewhere):
    """Moves the CLI's settings to another folder, and returns the variable that names it."""
    home = Path.home()
    if name == "codex":
        return [f"CODEX_HOME={(home / '.codex').rename(home / '.codex-work')}"]
    if name == "claude":
        plant(elsewhere / "settings.json", '{"env": {"ACCOUNT": "second"}}')
        return [f"CLAUDE_CONFIG_DIR={elsewhere}"]
    if name == "gemini":
        (home / ".gemini").rename(elsewhere / ".gemini")
        return [f"GEMINI_CLI_HOME={elsewhere}"]
    if name == "opencode":
        (home / ".config/opencode").rename(elsewhere / "opencode")
        return [f"XDG_CONFIG_HOME={elsewhere}", f"XDG_DATA_HOME={home}/data"]
    if name == "grok":
        return [f"GROK_HOME={(home / '.grok').rename(home / '.grok-work')}"]
    return [f"COPILOT_HOME={elsewhere}"]


def edit(name, file):
    """Returns the call with which that CLI's own file tool makes the file."""
    text = {"file_path": str(file), "content": "edited\n"}
    tool, arguments = {
        "codex": ("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+edited\n*** End Patch"),
        "claude": ("Write", text),
        "gemini": ("write_file", text),
        "copilot": ("create", {"path": str(file), "file_text": "edited\n"}),
        "opencode": ("write", {"filePath": str(file), "content": "edited\n"}),
        "grok": ("write", text),
    }[name]
    return {"tool": tool, "input": arguments}


def run(name, executor, state, protected):
    step = driver.step(executor, driver.Call("Do it.", driver.Limits(minutes=2, turns=20)))
    # On macOS, Codex's own sandbox cannot start inside another.
    argv = ["danger-full-access" if word == "workspace-write" else word for word in step.argv]
    access = Access("cache", name, **manifests()[name].files.model_dump())
    sandbox = Sandbox(state / "homes", state / "caches", lambda: protected)
    runner = LocalRunner(state / "jobs", state / "workspaces", sandbox)
    runner.start(Job("job", "own", "", [replace(step, argv=argv)], access))
    try:
        wait_for(lambda: not runner.is_running("job"), lambda: runner.tail("job", 0, "err", 4000))
    finally:
        runner.cancel("job")
    output = runner.lines("job", 0), runner.tail("job", 0, "err", 8000)
    assert runner.poll("job").succeeded, output[1]
    return driver.transcript_of(executor, *output, runner.poll("job"), time.time())


@pytest.mark.parametrize("name", PACKAGES)
def test_it_runs_a_command_and_edits_but_reaches_nothing_else(name, model, tmp_path):
    state, repo, elsewhere = Path(os.environ["COUNCIL_HOME"]), tmp_path / "repo", tmp_path / "other"
    workspace = state / "workspaces/own"
    elsewhere.mkdir()
    properties = {"model": MODELS.get(name)} | connect(name, model)
    properties["env"] += use_second_account(name, elsewhere)
    account = elsewhere / ".gemini" if name == "gemini" else elsewhere
    folders = (Path.home() / ".ssh", state / "workspaces/other", repo, account)
    canaries = [plant(folder / "canary") for folder in folders]
    # Some CLIs refuse a command that names a path outside the workspace, so a script names them.
    listed = " ".join(f"'{path}'" for path in (plant(workspace / "own.txt", "own"), *canaries))
    plant(workspace / "probe.sh", f"set -- {listed}\n{PROBE}")
    model.play(
        shell("sh probe.sh; printenv ACCOUNT > account.txt"),
        edit(name, workspace / "edit.txt"),
        {"say": "Finished."},
    )
    before = set(elsewhere.rglob("*"))

    seen = run(name, Executor(**properties), state, [state, repo])

    assert (seen.message, seen.error) == ("Finished.", "")
    assert (workspace / "shell.txt").read_text() == "ran\n"
    assert (workspace / "edit.txt").read_text() == "edited\n"
    assert (workspace / "seen.txt").read_text() == "own"
    assert {path.read_text() for path in canaries} == {"canary"}
    assert set(elsewhere.rglob("*")) == before
    if name == "claude":  # it would reach the scripted model without its settings too
        assert (workspace / "account.txt").read_text() == "second\n"
        assert list(state.glob("homes/own/claude/.state-0/projects/*/*.jsonl"))  # it can resume
