"""Tests installing and updating the kit."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.hosts import ROOT
from vault_council._daemon import background
from vault_council._errors import CouncilError
from vault_council._install import css_snippet, vault_files
from vault_council._install.css_snippet import snippet_text
from vault_council._install.update import refresh_kit
from vault_council._kit.dashboards import ProjectPlaces, dashboard_files
from vault_council._mcp.server import TOOLS
from vault_council._notes.catalog import Catalog

KEPT = ".claude/commands/council-plan.md", "Council/Playbooks/feature.md"
GONE = ".claude/commands/council-ask.md", "Council/app/Dashboard.base"
STALE = ".claude/commands/council-task.md", "Council/Templates/Task.md", "Council/Dashboard.md"


def test_an_update_replaces_only_what_the_person_has_left_alone(world, monkeypatch):
    for path in KEPT:
        world.note(path).append("Mine.\n")
    for path in GONE:
        world.note(path).path.unlink()
    current = vault_files.kit_files(Catalog()) | dashboard_files([ProjectPlaces("Council/app")])
    newer = {path: f"{text}new: true\n" for path, text in current.items()}
    monkeypatch.setattr(vault_files, "kit_files", lambda catalog: newer)
    monkeypatch.setattr(vault_files, "dashboards_of", lambda catalog, index: {})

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


def test_the_snippet_is_turned_on_only_when_asked_and_other_settings_stay(world):
    theirs = {"cssTheme": "Ångström", "enabledCssSnippets": ["wide"]}
    appearance = world.note(".obsidian/appearance.json").write(f"\ufeff{json.dumps(theirs)}")
    before = appearance.text
    assert "council kit --snippet" in world.council("kit")
    assert appearance.text == before

    world.council("kit", "--snippet")
    assert json.loads(appearance.text) == theirs | {"enabledCssSnippets": ["wide", "council"]}
    assert not css_snippet.is_off(world.vault)

    appearance.write("{")
    with pytest.raises(CouncilError, match="left as it is"):
        css_snippet.turn_on(world.vault)
    assert appearance.text == "{"


def hidden_by_the_snippet(properties):
    """Applies the snippet's rules that name properties to a note that has these."""
    hidden = set()
    for condition, names in re.findall(r"(?s)container(:has\S+)\s+:is\((.*?)\)", snippet_text()):
        if set(re.findall(r'"(\w+)"', condition)) <= set(properties):
            hidden |= set(re.findall(r'"(\w+)"', names)) & set(properties)
    return hidden


def test_the_snippet_hides_all_of_a_reports_bookkeeping_and_nothing_of_the_persons(world):
    theirs = {"started": "2027-01-04", "about": "money", "tags": "work"}
    task = world.task("Mine", "touch c", **theirs)
    world.run()
    report = world.report(task).set(tags="read").properties

    assert hidden_by_the_snippet(task.properties) == {"council", "branch", "commit"}
    assert report.keys() - hidden_by_the_snippet(report) == {"task", "tags"}
