"""How another program starts us, and the JSON files in which hosts list their MCP servers."""

import json
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any

from vault_council._errors import CouncilError
from vault_council._state.home import council_home

NAME = "council"
# Else Claude Code begins a turn before the server is up, and shows the model only the tools' names.
ALWAYS_LOAD = {"alwaysLoad": True}
ServerEntry = dict[str, Any]


def own_command(*arguments: str) -> list[str]:
    """Absolute, since desktop apps lack the shell's PATH. -P keeps out the folder's own code."""
    return [sys.executable, "-P", "-m", "vault_council", *arguments]


def own_server(vault: Path | None) -> ServerEntry:
    """With no vault, it serves the one that the host's current folder belongs to."""
    command, *args = own_command("mcp", *(["--vault", str(vault)] if vault else []))
    return {"command": command, "args": args, "env": {"COUNCIL_HOME": str(council_home())}}


def is_own(server: object) -> bool:
    return isinstance(server, dict) and "vault_council" in (server.get("args") or ())


def registered(file: Path) -> ServerEntry | None:
    found: ServerEntry | None = _settings(file).get("mcpServers", {}).get(NAME)
    return found


def register(file: Path, server: ServerEntry | None) -> None:
    """None removes it. All else in the file stays."""
    settings = _settings(file)
    servers = settings.setdefault("mcpServers", {})
    if server is None:
        servers.pop(NAME, None)
    else:
        servers[NAME] = server
    replace_file(file, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")


def replace_file(file: Path, text: str) -> None:
    """Atomically. It keeps its mode, since it may hold keys, and a link to it stays a link."""
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    staged = file.with_name(f".council-{uuid.uuid4().hex}.tmp")
    staged.touch(0o600)
    staged.write_bytes(text.encode())
    if file.exists():
        shutil.copymode(file, staged)
    staged.replace(file)


def _settings(file: Path) -> dict[str, Any]:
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
    raise CouncilError(f"{file} {fault}, so it was left alone. Mend it, and run this again.")
