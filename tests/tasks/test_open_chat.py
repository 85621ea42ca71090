"""`council open --chat`, with the real CLIs in a terminal."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.agents import by_subscription, connect, report, scripted, shell, subscribed
from tests.support.npm import needs
from tests.support.world import commit, wait_for
from vault_council._git.workspaces import pool_maintenance

pytestmark = pytest.mark.long


@contextmanager
def terminal(folder, *argv):
    if not shutil.which("tmux"):
        needs("tmux")

    def tmux(*args):
        command = ["tmux", "-u", "-S", "tmux", *args]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout

    tmux("new-session", "-d", "-x", "200", "-y", "60", "sh", "-c", '"$@"; cat', "sh", *argv)
    try:
        yield lambda: tmux("capture-pane", "-p"), lambda keys: tmux("send-keys", keys)
    finally:
        tmux("kill-server")


def enter(press):
    press("Enter")
    time.sleep(0.5)  # Codex takes keys under 120 ms apart for a paste, in which Enter sends nothing


def go_on_chatting(folder):
    command = sys.executable, "-m", "vault_council", "open", "T-001", "--chat"
    with terminal(folder, *command) as (screen, press):
        wait_for(lambda: "Finished." in screen(), screen)
        press("Are you there")
        wait_for(lambda: "Are you there" in screen(), screen)
        wait_for(lambda: enter(press) or "Here I am." in screen(), screen)


def as_if_used_before(world, name):
    """The person has been through the CLI's welcome, and trusts their repo."""
    if name == "codex":
        with (Path.home() / ".codex/config.toml").open("a") as file:
            file.write(f'[projects."{world.repo}"]\ntrust_level = "trusted"\n')
    else:
        trusted = {"hasTrustDialogAccepted": True}
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(world.repo): trusted, str(world.home.root / "open/T-001"): trusted},
        }
        (Path.home() / ".claude.json").write_text(json.dumps(state))


@pytest.mark.parametrize(("name", "loses_lease"), [("codex", True), ("claude", False)])
def test_the_person_goes_on_from_the_conversation(
    make_world, tmp_path, monkeypatch, name, loses_lease
):
    world = make_world()
    if loses_lease:
        monkeypatch.setattr(pool_maintenance, "MAX_PARKED", 0)
    with scripted(tmp_path / "model") as model:
        world.executor(name, **connect(name, model))
        world.configure(sandbox="required")
        plant = shell(f"touch ~/.{name}/planted")  # Codex runs this, and Claude Code refuses to
        first = plant, shell(f"touch c; {report('done')}"), {"say": "Finished."}
        model.play(*first)
        task = world.task("Write", body="Mind the pelican.")
        world.run()
        assert (task["status"], task["attempt"]) == ("review", "1")
        pool_maintenance.maintain_pool(world.home)
        assert world.workspace("T-001").exists() != loses_lease
        assert "needs a terminal" in world.council("open", "T-001", "--chat", ok=False)

        as_if_used_before(world, name)
        model.play(*first, {"say": "Here I am."})
        go_on_chatting(tmp_path)
        said = next(each for each in model.requests() if "Are you there" in each)
        assert all(text in said for text in ("pelican", "Finished.", "open/T-001"))
    assert not os.path.exists(Path.home() / f".{name}/planted")

    commit(world.home.root / "open/T-001", {f".{name}/settings.json": "{}"})
    assert "would obey" in world.council("open", "T-001", "--chat", ok=False)


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_the_chat_is_lent_a_renewed_token(make_world, tmp_path, name):
    world = make_world()
    with subscribed(tmp_path / "model") as model:
        sign_in = getattr(model.server, f"sign_in_{name}")
        file = sign_in(Path.home())
        world.executor(name, **by_subscription(name, model))
        first = shell(f"touch c; {report('done')}"), {"say": "Finished."}
        model.play(*first, {"say": "Here I am."})
        world.task("Write")
        world.run()

        model.server.expire()
        sign_in(Path.home(), seconds_left=-60)
        as_if_used_before(world, name)
        go_on_chatting(tmp_path)
    assert (model.server.refreshes, model.server.refresh_token in file.read_text()) == (1, True)
    (seen,) = Path(os.environ["COUNCIL_HOME"]).glob(f"sign-ins/*/mirror/{file.name}")
    assert "refresh-" not in seen.read_text()
    # The person finds the new conversation among their own.
    assert any("Are you there" in each.read_text() for each in file.parent.rglob("*/*.jsonl"))


def test_a_cli_that_would_work_in_the_old_folder_is_refused(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        world.executor("grok", **connect("grok", model))
        model.play(shell(f"touch c; {report('done')}"), {"say": "Finished."})
        world.task("Write")
        world.run()
    assert "claude and codex can" in world.council("open", "T-001", "--chat", ok=False)
