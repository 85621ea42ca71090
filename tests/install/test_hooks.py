"""Tests the plugin's hooks, and the digest that they read."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.hosts import ROOT, hook
from tests.support.world import World, make_repo


def test_a_session_is_told_how_its_own_project_stands(world):
    world.add_project("site", make_repo(world.folder / "repo-site", {"a": "a"}))
    world.executor("resting", cooldown_until="2099-01-01")
    world.task("Pick a colour", "ask Which?")
    world.task("Write the index", "touch index", project="site")
    world.project.set(delegation="ask")
    world.run()
    (world.repo / "src").mkdir()

    said = hook("SessionStart", world.repo / "src")
    assert "Ready executors: shell.\n" in said
    assert '"Pick a colour" has a question' in said
    assert "Delegation is ask:" in said
    assert "Savings: " in said
    assert "index" not in said
    in_vault = hook("SessionStart", world.vault)
    assert '"Write the index" is ready for review' in in_vault
    assert "Delegation is auto in site" in in_vault
    assert "no project for this folder" in hook("SessionStart", world.folder)


def test_the_digest_names_nothing_local_only_and_is_written_only_on_a_change(world):
    world.executor(privacy="local-only")
    world.task("Payroll export", "ask Salaries?", privacy="local-only")
    world.task("Payroll typo", privacy="local-only", priority="soonish")
    world.run()
    digest = world.home.root / "digest.txt"
    assert "A local-only task has a question" in hook("SessionStart", world.repo)
    assert not re.search("Payroll|Salaries|T-00", digest.read_text())
    written = digest.stat()
    world.run()
    assert (digest.stat().st_ino, digest.stat().st_mtime_ns) == (
        written.st_ino,
        written.st_mtime_ns,
    )


@pytest.mark.parametrize("setting", [{}, {"XDG_STATE_HOME": "{}/xdg"}, {"COUNCIL_HOME": "~/a b"}])
def test_it_says_how_to_set_up_until_init_has_run(tmp_path, monkeypatch, setting):
    monkeypatch.delenv("COUNCIL_HOME")
    for name, value in setting.items():
        monkeypatch.setenv(name, value.format(Path.home()))
    assert "/council:setup" in hook("SessionStart", tmp_path)
    assert "you chair app" in hook("SessionStart", World(tmp_path).repo)


def test_the_session_gets_council_on_its_path(tmp_path):
    hook("SessionStart", tmp_path, CLAUDE_ENV_FILE=str(tmp_path / "env"))
    path = subprocess.check_output(["sh", "-c", '. ./env; echo "$PATH"'], cwd=tmp_path, text=True)
    assert path.strip().endswith(f":{ROOT}/vault_kit/plugin/bin")


def began(hours_ago):
    record = Path.home() / "plugin data/window"
    record.parent.mkdir(exist_ok=True)
    record.write_text(f"{int(time.time() - hours_ago * 3600)}\n")
    return record


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PostToolUse"])
def test_the_window_is_warned_of_once(tmp_path, event):
    assert hook(event, tmp_path) == ""
    began(3.4)
    assert hook(event, tmp_path) == ""
    began(3.6)
    assert hook(event, tmp_path, {"agent_id": "a"}) == ""
    warning = json.loads(hook(event, tmp_path))["hookSpecificOutput"]
    assert warning["hookEventName"] == event
    assert "/council:offload" in warning["additionalContext"]
    assert hook(event, tmp_path) == ""


def test_a_new_window_begins_after_five_hours(tmp_path):
    record = began(5.1)
    old = int(record.read_text())
    assert hook("UserPromptSubmit", tmp_path) == ""
    assert int(record.read_text()) > old + 5 * 3600


def test_an_executor_is_told_nothing(world):
    began(4)
    for event in ("SessionStart", "UserPromptSubmit", "PostToolUse"):
        assert hook(event, world.repo, COUNCIL_EXECUTOR="1") == ""
