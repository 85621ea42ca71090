"""Finds the agents on this machine, writes their executor notes, and installs agents from npm."""

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from vault_council._errors import CouncilError
from vault_council._executors.chat.models import pick_ollama
from vault_council._executors.driver import locate
from vault_council._executors.find_program import find
from vault_council._executors.manifest import manifests
from vault_council._notes.allowed_settings import save_allowed
from vault_council._notes.kinds import Executor
from vault_council._resources import render
from vault_council._snapshot.command_session import Session
from vault_kit.edit import new_note
from vault_kit.links import fold

_OLLAMA = {"prefers": ["review", "data"], "tier": 1, "max_parallel": 1}
_FREE = {"price_in": 0, "price_out": 0}


def add_executors(session: Session) -> list[str]:
    """Writes and allows a note for each installed agent that has none, and returns their names."""
    snapshot = session.snapshot()
    notes = snapshot.catalog.executor_notes
    taken = {*map(fold, notes), *(found.note.adapter for found in notes.values() if found.note)}
    found: dict[str, dict[str, Any]] = {
        name: manifest.defaults
        for name, manifest in manifests().items()
        if name not in taken and manifest.program and locate(Executor(adapter=name))
    }
    has_ollama = "OLLAMA_HOST" in os.environ or find("ollama", os.environ)
    if has_ollama and "ollama" not in taken and (picked := pick_ollama()):
        found["ollama"] = {**_OLLAMA, **picked, **(_FREE if "privacy" in picked else {})}
    wanted = {name: {"adapter": name, "enabled": True, **each} for name, each in found.items()}
    snapshot.allowed.executors |= {name: Executor(**each) for name, each in wanted.items()}
    save_allowed(session.home, snapshot.allowed)
    for name, properties in wanted.items():
        text = new_note({"council": "executor", **properties}, render("vault/executor.md"))
        session.vault.create(f"{session.vault.council_folder}/Executors", name, text)
    return list(wanted)


def missing() -> dict[str, str]:
    """Returns the npm package of each CLI that is not installed, by adapter."""
    return {
        name: manifest.package
        for name, manifest in manifests().items()
        if manifest.package and not locate(Executor(adapter=name))
    }


def install(names: Sequence[str], say: Callable[[str], None]) -> None:
    """Installs the named CLIs that are missing, or every missing one if none is named."""
    known = [name for name, manifest in manifests().items() if manifest.package]
    if unknown := [name for name in names if name not in known]:
        raise CouncilError(f"{unknown[0]} is not installed from npm. Use {', '.join(known)}.")
    if not (npm := shutil.which("npm")):
        raise CouncilError("npm was not found. Install Node.js, and run this again.")
    for name, package in missing().items():
        if name in names or not names:
            say(f"npm install --global {package}")
            command = [npm, "install", "--global", package]
            if subprocess.run(command, stdin=subprocess.DEVNULL).returncode:
                raise CouncilError(f"npm could not install {name}. Its message is above.")
