"""Which vault and which project a command means."""

import os
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._notes.allowed import Allowed, load_allowed
from vault_council._notes.catalog import Catalog
from vault_council._state.home import VaultHome, this_machine
from vault_kit.links import fold
from vault_kit.obsidian import known_vaults, vault_around

VAULT_VARIABLE = "COUNCIL_OBSIDIAN_VAULT"


def find_vault(given: Path | None) -> VaultHome:
    vault = _chosen(given) or _bound_here() or vault_around(Path.cwd())
    vault = vault or next(iter(this_machine().vaults), None)
    if vault is None:
        raise CouncilError("No vault is set up yet. Run `council init` in your repo.")
    return _existing(vault)


def vaults_to_offer(given: Path | None) -> list[Path]:
    """For `init`: the one that is meant, or else those that Obsidian knows."""
    vault = _chosen(given) or vault_around(Path.cwd()) or next(iter(this_machine().vaults), None)
    return [_existing(vault).vault] if vault else known_vaults()


def find_project(catalog: Catalog, allowed: Allowed, name: str | None) -> str:
    keys = sorted(catalog.project_notes)
    if name:
        found = [key for key in keys if fold(key) == fold(name)]
    else:
        here = [key for key, repo in allowed.repos.items() if Path.cwd().is_relative_to(repo)]
        found = [key for key in keys if key in here] or keys
    if len(found) == 1:
        return found[0]
    if not keys:
        raise CouncilError("The vault has no project. Run `council init` in your repo.")
    raise CouncilError(f"It is not clear which project. Give --project {' or '.join(keys)}.")


def projects_meant(catalog: Catalog, allowed: Allowed, name: str | None) -> list[str]:
    """The one that is named, or whose repo this is; else all."""
    if name or any(map(Path.cwd().is_relative_to, allowed.repos.values())):
        return [find_project(catalog, allowed, name)]
    return sorted(catalog.project_notes)


def _chosen(given: Path | None) -> Path | None:
    chosen = given or os.environ.get(VAULT_VARIABLE)
    return Path(chosen).expanduser() if chosen else None


def _bound_here() -> Path | None:
    """The vault that holds the current folder, or whose project's repo does."""
    here = Path.cwd()
    for vault in this_machine().vaults:
        if any(map(here.is_relative_to, (vault, *load_allowed(VaultHome(vault)).repos.values()))):
            return vault
    return None


def _existing(vault: Path) -> VaultHome:
    if not vault.is_dir():
        raise CouncilError(f"The vault {vault} is not there. Check the path, or mount it.")
    return VaultHome(vault)
