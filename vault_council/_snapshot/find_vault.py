"""Finds the vault and the project that a command means."""

from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._notes.allowed_settings import Allowed, load_allowed
from vault_council._notes.catalog import Catalog
from vault_council._snapshot.choose_vault_and_project import (
    choose_project,
    default_vault,
    named_vault,
)
from vault_council._state.home import VaultHome, this_machine
from vault_kit.obsidian import known_vaults, vault_around


def find_vault(given: Path | None) -> VaultHome:
    """Returns the local state of the vault that is meant. Raises if there is no such vault."""
    vault = named_vault(given) or default_vault(this_machine().vaults, _repos_of)
    if vault is None:
        raise CouncilError("No vault is set up yet. Run `council init` in your repo.")
    return _existing(vault)


def vaults_to_offer(given: Path | None) -> list[Path]:
    """Returns the vault that `init` is meant for, or else those that Obsidian knows."""
    vault = (
        named_vault(given) or vault_around(Path.cwd()) or next(iter(this_machine().vaults), None)
    )
    return [_existing(vault).vault] if vault else known_vaults()


def find_project(catalog: Catalog, allowed: Allowed, name: str | None) -> str:
    return choose_project(catalog.project_notes, allowed.repos, name)


def projects_meant(catalog: Catalog, allowed: Allowed, name: str | None) -> list[str]:
    """Returns the project that is named or whose repo is the current one, or else all."""
    if name or any(map(Path.cwd().is_relative_to, allowed.repos.values())):
        return [find_project(catalog, allowed, name)]
    return sorted(catalog.project_notes)


def _repos_of(vault: Path) -> list[Path]:
    return list(load_allowed(VaultHome(vault)).repos.values())


def _existing(vault: Path) -> VaultHome:
    if not vault.is_dir():
        raise CouncilError(f"The vault {vault} is not there. Check the path, or mount it.")
    return VaultHome(vault)
