"""Builds our entry for a host's list of MCP servers, and edits the JSON files that hold it."""

import json
import stat
import sys
from pathlib import Path
from typing import Any

from vault_council._errors import CouncilError
from vault_council._state.atomic_write import PRIVATE, write_atomically
from vault_council._state.home import council_home

NAME = "council"
# Without this, Claude Code starts a turn before the server is up, and shows the model only the
# tools' names.
ALWAYS_LOAD = {"alwaysLoad": True}
ServerEntry = dict[str, Any]


def own_command(*arguments: str) -> list[str]:
    """Returns the command that runs `council` with these arguments.

    The path is absolute, since desktop apps lack the shell's PATH. `-P` stops Python from importing
    code in the current folder.
    """
    return [sys.executable, "-P", "-m", "vault_council", *arguments]


def own_server(vault: Path | None) -> ServerEntry:
    """Returns our server entry.

    With no vault, the server uses that of the host's current folder.
    """
    command, *args = own_command("mcp", *(["--vault", str(vault)] if vault else []))
    return {"command": command, "args": args, "env": {"COUNCIL_HOME": str(council_home())}}


def is_own(server: object) -> bool:
    """Tells whether a server entry starts this product."""
    return isinstance(server, dict) and "vault_council" in (server.get("args") or ())


def registered(file: Path) -> ServerEntry | None:
    """Returns the entry with our name in a host's settings file, if there is one."""
    found: ServerEntry | None = _settings(file).get("mcpServers", {}).get(NAME)
    return found


def register(file: Path, server: ServerEntry | None) -> None:
    """Sets our entry in the file, or removes it if `server` is None. Other settings are kept."""
    settings = _settings(file)
    servers = settings.setdefault("mcpServers", {})
    if server is None:
        servers.pop(NAME, None)
    else:
        servers[NAME] = server
    replace_file(file, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")


def replace_file(file: Path, text: str) -> None:
    """Replaces a file atomically.

    The file keeps its mode, since it may hold keys, and a symbolic link to it stays a link.
    """
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else PRIVATE
    write_atomically(file, text.encode(), mode=mode)


def _settings(file: Path) -> dict[str, Any]:
    """Reads a host's settings. A missing file is empty, and an invalid one raises an error."""
    try:
        settings = json.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        fault = f"is not valid JSON ({error})"
    else:
        if isinstance(settings, dict) and isinstance(settings.get("mcpServers", {}), dict):
            return settings
        fault = "has no object under `mcpServers`"
    raise CouncilError(f"{file} {fault}, so it was left alone. Fix it, and run this again.")
