"""Tests Claude Desktop's settings. An MCP client starts our entry in place of the app."""

import json

import pytest
from mcp import StdioServerParameters
from platformdirs import user_config_path

from tests.support.chair import chairing
from tests.support.world import NoteFile


@pytest.fixture
def config():
    return NoteFile(user_config_path("Claude") / "claude_desktop_config.json")


def test_the_entry_works_and_is_undone(world, config):
    theirs = {"mcpServers": {"other": {"command": "x"}}, "theme": "dark"}
    config.write(json.dumps(theirs))
    assert "Would set" in world.council("install", "claude-desktop", "--dry-run")
    assert config.text == json.dumps(theirs)
    world.council("install", "claude-desktop")
    entry = json.loads(config.text)["mcpServers"]["council"]
    with chairing(server=StdioServerParameters(**entry, cwd="/")) as chair:
        assert chair("ping")["vault"] == str(world.vault)
        assert "offload" in [each.name for each in chair.request("list_prompts").prompts]
    world.council("install", "claude-desktop", "--undo")
    assert json.loads(config.text) == theirs


def test_someone_elses_server_of_the_same_name_stays(world, config):
    before = config.write('{"mcpServers": {"council": {"command": "x"}}}').text
    for options in ((), ("--undo",)):
        assert "another server" in world.council("install", "claude-desktop", *options, ok=False)
    assert config.text == before
