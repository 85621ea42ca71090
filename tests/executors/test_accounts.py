"""Tests which account pays, and what a job is given, in common setups. No CLI runs."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.world import NoteFile, wait_for
from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._jobs.environment import environment_for
from vault_council._notes.kinds import Executor
from vault_council._sign_ins import refresh
from vault_council._sign_ins.lending import SignIn

CLAUDE_LOGIN = {"claudeAiOauth": {"accessToken": "a", "refreshToken": "r", "expiresAt": 1}}
CODEX_LOGIN = {"tokens": {"access_token": "a", "refresh_token": "r"}}
GATEWAY = "ANTHROPIC_BASE_URL=https://gateway.example"


def write(name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    return NoteFile(Path.home() / name).write(text).path


def paid_with(adapter, *env):
    """Returns who pays, and the vendor's variables that a job gets."""
    executor = Executor(adapter=adapter, env=env)
    given = environment_for(driver.env_settings(executor), os.environ)
    names = {name for name in given if name.endswith(("_KEY", "_TOKEN", "_URL"))}
    return account_of(executor).paid_by, names


def test_a_long_lived_token_goes_only_where_it_is_named(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "long-lived")
    assert paid_with("claude") == ("", set())
    named = paid_with("claude", "CLAUDE_CODE_OAUTH_TOKEN")
    assert named == ("subscription", {"CLAUDE_CODE_OAUTH_TOKEN"})


def test_a_subscriptions_token_is_not_sent_to_a_gateway_that_has_a_key(monkeypatch):
    write(".claude/.credentials.json", CLAUDE_LOGIN)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "for-the-gateway")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.example")
    assert paid_with("claude") == ("subscription", set())
    both = {"ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"}
    assert paid_with("claude", GATEWAY) == ("api-key", both)


@pytest.mark.parametrize(
    ("settings", "paid_by"),
    [
        ('model = "x"\n[profiles.local]\nmodel_provider = "ollama"\n', "subscription"),
        ('model_provider = "openai"\n', "subscription"),
        ('model = "x"\nmodel_provider = "azure"\n[other]\n', "own-provider"),
        ('profile = "local"\n[profiles.local]\nmodel_provider = "ollama"\n', "own-provider"),
    ],
)
def test_only_a_provider_that_codex_uses_displaces_the_subscription(monkeypatch, settings, paid_by):
    write(".codex/auth.json", CODEX_LOGIN)
    write(".codex/config.toml", settings)
    monkeypatch.setenv("CODEX_API_KEY", "in-the-shell")
    keys = set() if paid_by == "subscription" else {"CODEX_API_KEY"}
    assert paid_with("codex") == (paid_by, keys)


@pytest.mark.parametrize(
    ("system", "expected"),
    [("darwin", ("subscription", set())), ("linux", ("api-key", {"ANTHROPIC_API_KEY"}))],
)
def test_claudes_account_without_a_file_is_in_the_keychain_only_on_a_mac(
    monkeypatch, system, expected
):
    write(".claude.json", {"oauthAccount": {"emailAddress": "dev@example.com"}})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "in-the-shell")
    monkeypatch.setattr(sys, "platform", system)
    assert paid_with("claude") == expected


def test_a_refresh_that_hangs_is_neither_killed_nor_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(refresh, "_PATIENCE_SECONDS", 0.2)
    file = str(write("cli/auth.json", CLAUDE_LOGIN))
    script = f"cd {tmp_path}; echo >> runs; until [ -e go ]; do sleep 0.05; done; touch ended"
    sign_in = SignIn(file, file, "claude", str(tmp_path / "ours"), ["sh", "-c", script])
    for _ in range(2):
        assert refresh.refresh_if_due(sign_in, {"PATH": os.environ["PATH"]}).tokens == ("a",)
    assert refresh.is_being_refreshed(sign_in)
    (tmp_path / "go").touch()
    wait_for(lambda: (tmp_path / "ended").exists() and not refresh.is_being_refreshed(sign_in))
    assert (tmp_path / "runs").read_text() == "\n"
