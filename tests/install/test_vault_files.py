"""Tests installing and updating the kit."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.hosts import ROOT
from vault_council._daemon import background
from vault_council._install import vault_files
from vault_council._install.dashboards import ProjectPlaces, dashboard_files
from vault_council._install.update import refresh_kit
from vault_council._mcp.server import TOOLS

KEPT = ".claude/commands/council-plan.md", "Council/Playbooks/feature.md"
GONE = ".claude/commands/council-ask.md", "Council/app/Dashboard.base"
STALE = ".claude/commands/council-task.md", "Council/Templates/Task.md", "Council/Dashboard.md"


def test_an_update_replaces_only_what_the_person_has_left_alone(world, monkeypatch):
    for path in KEPT:
        world.note(path).append("Mine.\n")
    for path in GONE:
        world.note(path).path.unlink()
    current = vault_files.kit_files() | dashboard_files([ProjectPlaces("Council/app")])
    newer = {path: f"{text}new: true\n" for path, text in current.items()}
    monkeypatch.setattr(vault_files, "kit_files", lambda: newer)
    monkeypatch.setattr(vault_files, "_dashboards", lambda session: {})

    for _ in range(2):
        refresh_kit(world.home, restore=False)
        world.add_project("app", world.repo)
    assert all(world.note(path).text.endswith("Mine.\n") for path in KEPT)
    assert not any(world.note(path).path.exists() for path in GONE)
    assert all(world.note(path).text == newer[path] for path in STALE)

    refresh_kit(world.home, restore=True)
    assert all(world.note(path).text == newer[path] for path in GONE)
    assert all(world.note(path).text.endswith("Mine.\n") for path in KEPT)


def test_other_servers_and_settings_stay(world, monkeypatch):
    file = world.vault / ".mcp.json"
    ours = json.loads(file.read_text())["mcpServers"]["council"]
    assert Path(ours["command"]).is_absolute()
    file.write_text(json.dumps({"mcpServers": {"é": {"command": "x"}, "council": ours}, "k": 1}))
    file.chmod(0o640)
    monkeypatch.setattr("sys.executable", "/moved/python")
    refresh_kit(world.home, restore=False)
    servers = {"é": {"command": "x"}, "council": ours | {"command": "/moved/python"}}
    assert json.loads(file.read_text()) == {"mcpServers": servers, "k": 1}
    assert file.stat().st_mode & 0o777 == 0o640

    servers["council"]["args"] += ["--tools", "core"]
    file.write_text(json.dumps({"mcpServers": servers}))
    assert refresh_kit(world.home, restore=True).outcomes[".mcp.json"] == "edited"
    assert json.loads(file.read_text()) == {"mcpServers": servers}


@pytest.mark.parametrize("content", [b'{"mcpServers": {},}', b'{"mcpServers": []}', b"[]", b"\xff"])
def test_a_malformed_servers_file_is_left_alone(world, content):
    (world.vault / ".mcp.json").write_bytes(content)
    world.note(GONE[0]).path.unlink()
    assert "so it was left alone" in world.council("kit", "--restore", ok=False)
    assert (world.vault / ".mcp.json").read_bytes() == content
    assert world.note(GONE[0]).path.exists()


def test_update_restarts_a_background_daemon_and_leaves_one_in_a_terminal(world):
    assert "none to restart" in world.council("update")
    background.ensure_running(world.home)
    before = os.listdir(world.home.root / "background")
    assert "Restarted the daemon" in world.council("update")
    assert world.home.daemon_is_running()
    assert os.listdir(world.home.root / "background") != before
    with world.watching() as watcher:
        assert "runs in a terminal" in world.council("update")
        assert watcher.poll() is None


def test_the_workflows_name_only_tools_that_exist():
    files = [*(ROOT / "templates/workflows").iterdir(), *(ROOT / "templates/kit").iterdir()]
    named = {name for file in files for name in re.findall(r"council_\w+", file.read_text())}
    assert "council_verdict" in named
    assert named <= {tool.name for tool in TOOLS}


def test_obsidian_gets_a_snippet_and_the_types_that_the_vault_has_no_use_of(world):
    assert not (world.vault / ".obsidian").exists()
    types = world.note(".obsidian/types.json").write('{"types": {"Seats": "number"}, "k": 1}')
    world.note("Rifle.md").write("---\nScope: 4x\n---\n")
    refresh_kit(world.home, restore=False)
    settings = json.loads(types.text)
    assert (settings["k"], settings["types"]["depends_on"]) == (1, "multitext")
    assert settings["types"].keys() & {"Seats", "seats", "scope"} == {"Seats"}
    assert "data-property-key" in world.note(".obsidian/snippets/council.css").text

    types.write('{"types": []}')
    assert "types.json cannot be read" in refresh_kit(world.home, restore=False).faults[0]
    assert types.text == '{"types": []}'
