"""Finds a vault's local state without importing pydantic, which alone takes longer than `status`.

It repeats the few paths that it needs from `VaultHome`, and a test keeps the two in step. Nothing
is validated here: whatever cannot be read makes the caller take the ordinary path.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from vault_council._snapshot.choose_vault_and_project import default_vault, named_vault
from vault_council._state import locks
from vault_kit.note import digest


class QuickHome:
    """The paths and locks of `VaultHome` that the saved status needs."""

    def __init__(self, vault: Path) -> None:
        self.vault = vault.resolve()
        self.root = _council_home() / "vaults" / digest(str(self.vault))
        self.cache = self.root / "cache"

    def daemon_is_running(self) -> bool:
        return locks.is_locked(self.root / "daemon.lock")

    def lock_ids(self) -> BinaryIO:
        """Waits until nobody else is giving out an id, and returns the lock."""
        return locks.lock(self.root / "ids.lock")


def find_quickly(given: Path | None) -> QuickHome | None:
    """Returns the home of the vault that `find_vault` would choose, or None if unsure."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        vault = named_vault(given) or default_vault(_known_vaults(), _repos_of)
        if vault and vault.is_dir():
            return QuickHome(vault)
    return None


def machine_file() -> Path:
    return _council_home() / "machine.json"


def _council_home() -> Path:
    if chosen := os.environ.get("COUNCIL_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_state_path

    return user_state_path("vault-council").resolve()


def _known_vaults() -> list[Path]:
    return list(map(Path, json.loads(machine_file().read_bytes())["vaults"]))


def _repos_of(vault: Path) -> list[Path]:
    root = QuickHome(vault).root
    file = root / "store/allowed.json"
    if not file.exists():
        file = root / "allowed.json"
    return list(map(Path, json.loads(file.read_bytes())["repos"].values()))
