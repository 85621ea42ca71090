"""Registers the MCP server with Claude Code, Codex or Claude Desktop, and unregisters it."""

import json
import os
import shlex
import subprocess
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tomlkit
from platformdirs import user_config_path

from vault_council._errors import CouncilError
from vault_council._executors.account import account_of
from vault_council._executors.find_program import find, path_setting
from vault_council._install import daemon_variables, mcp_server_entry
from vault_council._install.mcp_server_entry import NAME, ServerEntry
from vault_council._kit.files import workflow
from vault_council._notes.kinds import Executor
from vault_council._resources import render
from vault_council._sign_ins.refresh import refresh_if_due
from vault_council._state.home import council_home
from vault_kit.note import digest, parse

_SKILL_WORKFLOWS = ("status", "plan", "run", "answer", "review", "merge", "ask", "handoff")


@dataclass(frozen=True)
class InstallStep:
    """One change to a host's settings: its description, and the function that makes it."""

    text: str
    do: Callable[[], None]
    changes_something: bool = True


def steps(host: str, vault: Path | None, *, undo: bool) -> list[InstallStep]:
    """Plans the steps that register the server, or with `undo` remove it.

    Nothing is changed yet.
    """
    plan = {"claude": _claude, "codex": _codex, "claude-desktop": _claude_desktop}[host]
    return plan(None if undo else mcp_server_entry.own_server(vault))


def codex_updates() -> list[InstallStep]:
    """Returns what would bring Codex up to date: its skill, and the variables that it passes on."""
    planned = _skill(wanted=True) if _skill_file().exists() else []
    file = _codex_file()
    with suppress(CouncilError):  # if Codex's settings are invalid, leave them alone
        found = _in_codex(file)
        if found and mcp_server_entry.is_own(found):
            planned += _codex_env_steps(found, file, is_added_anew=False)
    return planned


def _claude(wanted: ServerEntry | None) -> list[InstallStep]:
    """Plans the steps for Claude Code. A `wanted` of None removes the server."""
    file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    found, user = _ours(mcp_server_entry.registered(file), file), ("--scope", "user")
    if _matches(found, wanted):
        return []
    # A running Claude Code rewrites that file, so only its own command may change it.
    planned = [_command("claude", "mcp", "remove", *user, NAME)] if found else []
    if wanted:
        entry = json.dumps(wanted | mcp_server_entry.ALWAYS_LOAD)
        planned.append(_command("claude", "mcp", "add-json", *user, NAME, entry))
    return planned


def _claude_desktop(wanted: ServerEntry | None) -> list[InstallStep]:
    """Plans the steps for Claude Desktop. A `wanted` of None removes the server."""
    file = user_config_path("Claude", appauthor=False, roaming=True) / "claude_desktop_config.json"
    if _matches(_ours(mcp_server_entry.registered(file), file), wanted):
        return []
    text = f"set `{NAME}` to {json.dumps(wanted)} in" if wanted else f"remove `{NAME}` from"
    return [InstallStep(f"{text} {file}", partial(mcp_server_entry.register, file, wanted))]


def _codex(wanted: ServerEntry | None) -> list[InstallStep]:
    """Plans the steps for Codex, including its skill. A `wanted` of None removes both."""
    file = _codex_file()
    found = _ours(_in_codex(file), file)
    planned = []
    if wanted:
        is_added_anew = not _matches(found, wanted)
        if is_added_anew:
            planned.append(_codex_add_step(wanted))
        planned += _codex_env_steps(found or {}, file, is_added_anew=is_added_anew)
    elif found:
        planned.append(_command("codex", "mcp", "remove", NAME))
    return planned + _skill(wanted=wanted is not None)


def _codex_file() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"


def _codex_add_step(server: ServerEntry) -> InstallStep:
    env = [part for name, value in server["env"].items() for part in ("--env", f"{name}={value}")]
    return _command("codex", "mcp", "add", NAME, *env, "--", server["command"], *server["args"])


def _codex_env_steps(found: ServerEntry, file: Path, *, is_added_anew: bool) -> list[InstallStep]:
    """Plans to list the daemon's variables in `env_vars`, since Codex gives a server few others.

    What is listed already stays. `codex mcp add` has no option for the list, and empties it.
    """
    listed = found.get("env_vars", [])
    missing = [name for name in sorted(daemon_variables.needed_by_daemon()) if name not in listed]
    if not missing and not is_added_anew:
        return []
    names = [*listed, *missing]

    def write() -> None:
        settings = tomlkit.parse(file.read_bytes())
        server = settings.get("mcp_servers", {}).get(NAME)
        if server is None:
            raise CouncilError(f"{file} has no server `{NAME}`. Run `council install codex`.")
        server["env_vars"] = names
        mcp_server_entry.replace_file(file, tomlkit.dumps(settings))

    return [
        InstallStep(f"name the {len(names)} variables that Codex passes on to it, in {file}", write)
    ]


def _in_codex(file: Path) -> ServerEntry | None:
    """Returns the entry with our name in Codex's settings, if there is one."""
    try:
        found: ServerEntry | None = (
            tomllib.loads(file.read_text("utf-8")).get("mcp_servers", {}).get(NAME)
        )
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise CouncilError(f"{file} is not valid TOML ({error}). Fix it first.") from None
    return found


def _skill(*, wanted: bool) -> list[InstallStep]:
    """Plans to write or delete our Codex skill. A copy that the user has edited is kept."""
    file, record = _skill_file(), council_home() / "codex-skill"
    bodies = {name: parse(workflow(name)).body.strip() for name in _SKILL_WORKFLOWS}
    text = render("kit/codex-skill.md", workflows=bodies).replace("$ARGUMENTS", "(the request)")
    found = file.read_text("utf-8", "replace") if file.exists() else None
    if found == (text if wanted else None):
        return []
    written = record.read_text("utf-8") if record.exists() else None
    if found not in (None, text) and digest(found or "") != written:
        return [
            InstallStep(
                f"keep {file}, which you have edited", lambda: None, changes_something=False
            )
        ]

    def write() -> None:
        mcp_server_entry.replace_file(file, text)
        mcp_server_entry.replace_file(record, digest(text))

    return [
        InstallStep(f"write {file}", write)
        if wanted
        else InstallStep(f"delete {file}", file.unlink)
    ]


def _skill_file() -> Path:
    return Path.home() / ".agents/skills" / NAME / "SKILL.md"


def _ours(found: ServerEntry | None, file: Path) -> ServerEntry | None:
    """Returns the entry, or raises an error if it belongs to another server with our name."""
    if found is not None and not mcp_server_entry.is_own(found):
        raise CouncilError(f"{file} has another server called `{NAME}`. Rename or remove that one.")
    return found


def _matches(found: ServerEntry | None, wanted: ServerEntry | None) -> bool:
    """Tells whether the entry has the wanted settings. Any extra settings in it are ignored."""
    return found is wanted if found is None or wanted is None else found | wanted == found


def _command(program: str, *arguments: str) -> InstallStep:
    """Returns a step that runs a host's own CLI."""
    path = find(program, os.environ)
    if path is None:
        raise CouncilError(f"{program} was not found. Run `council setup --install {program}`.")
    env = dict(os.environ)
    for setting in path_setting(program, env):
        env["PATH"] = setting.removeprefix("PATH=")
    text = f"run {shlex.join([program, *arguments])}"

    def run() -> None:
        # Any command of a CLI may start a token refresh, and lose the login by exiting before the
        # refresh ends.
        if sign_in := account_of(Executor(adapter=program)).sign_in:
            refresh_if_due(sign_in, env)
        run_checked([path, *arguments], env)

    return InstallStep(text, run)


def run_checked(command: list[str], env: dict[str, str] | None = None) -> None:
    """Runs a command, and raises `CouncilError` with the end of its output if it fails."""
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        output = " ".join((done.stderr or done.stdout).split())[-300:]
        raise CouncilError(f"{Path(command[0]).name} failed ({output}). Fix that, and try again.")
