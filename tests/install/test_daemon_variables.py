"""Tests the names that Codex is told to pass on. test_mcp_hosts.py checks the real Codex."""

import tomllib
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from vault_council._install import daemon_variables
from vault_council._jobs import environment
from vault_council._jobs.environment import read_by

# Codex passes these by itself on Windows, and they mean nothing elsewhere.
OF_WINDOWS = (
    *("SYSTEM", "WINDIR", "COMSPEC", "PATHEXT", "TMP", "TEMP", "USERPROFILE", "USERNAME"),
    *("HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "APPDATA", "PROGRAM", "PROCESSOR_"),
)
# This is our entry as the first release wrote it, among the user's own settings.
RELEASED = """# Mine.
[mcp_servers.council]
env_vars = [
    "COUNCIL_EXECUTOR", # ours
    "MY_OWN",
]
command = "/python"
args = ["-P", "-m", "vault_council", "mcp"]

[mcp_servers.other]
command = "other" # kept
env_vars = ["OTHER"]
"""


@settings(max_examples=500)
@given(st.from_regex(environment._ALLOWED, fullmatch=True))
def test_every_variable_that_a_job_inherits_is_named(name):
    if not name.startswith(("LC_", *OF_WINDOWS)):
        assert name.casefold() in {each.casefold() for each in daemon_variables.needed_by_daemon()}


def test_names_that_cannot_be_listed_are_taken_from_the_shell(monkeypatch):
    for name in ("LC_PAPER", "TEMPORAL_GRPC_META_TEAM", "UNRELATED_TOKEN"):
        monkeypatch.setenv(name, "x")
    assert {"LC_PAPER", "TEMPORAL_GRPC_META_TEAM"} <= daemon_variables.needed_by_daemon()
    assert "UNRELATED_TOKEN" not in daemon_variables.needed_by_daemon()


def test_only_names_are_taken_from_an_executors_env():
    settings = [" PASSED ", "FIXED=hush", "URL=${HOST}:${PORT}", "sk-pasted-by-mistake"]
    assert read_by(settings) == {"PASSED", "HOST", "PORT"}


def test_update_completes_a_registration_and_changes_nothing_else(world):
    config = Path.home() / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text(RELEASED)
    world.executor("mine", env=["KEY=${MY_KEY}"])
    assert "variables that Codex passes on" in world.council("update")
    after, before = tomllib.loads(config.read_text()), tomllib.loads(RELEASED)
    names = after["mcp_servers"]["council"].pop("env_vars")
    assert names[:2] == before["mcp_servers"]["council"].pop("env_vars")
    assert {"MY_KEY", "SSH_AUTH_SOCK"} <= set(names)
    assert after == before
    assert "# Mine." in config.read_text()
    assert "# kept" in config.read_text()
    assert "Codex" not in world.council("update")


def test_update_leaves_codex_alone_unless_the_server_is_ours(world):
    config = Path.home() / ".codex/config.toml"
    config.parent.mkdir()
    for text in ("", "not [valid", RELEASED.replace("vault_council", "theirs")):
        config.write_text(text)
        world.council("update")
        assert config.read_text() == text
