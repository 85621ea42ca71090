"""Chooses the vault and the project that a command means, among those that are known."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from vault_council._errors import CouncilError
from vault_kit.links import fold
from vault_kit.obsidian import vault_around

VAULT_VARIABLE = "COUNCIL_OBSIDIAN_VAULT"


def named_vault(given: Path | None) -> Path | None:
    """Returns the vault that the `--vault` option or the environment names."""
    chosen = given or os.environ.get(VAULT_VARIABLE)
    return Path(chosen).expanduser() if chosen else None


def default_vault(
    vaults: Sequence[Path], repos_of: Callable[[Path], Iterable[Path]]
) -> Path | None:
    """Returns the vault that the current folder or its repo belongs to, or else the latest."""
    here = Path.cwd()
    for vault in vaults:
        if any(map(here.is_relative_to, (vault, *repos_of(vault)))):
            return vault
    return vault_around(here) or next(iter(vaults), None)


def choose_project(projects: Collection[str], repos: Mapping[str, Path], name: str | None) -> str:
    """Returns the project that is named, or whose repo is the current one, or the only one."""
    keys = sorted(projects)
    if name:
        found = [key for key in keys if fold(key) == fold(name)]
    else:
        here = [key for key, repo in repos.items() if Path.cwd().is_relative_to(repo)]
        found = [key for key in keys if key in here] or keys
    if len(found) == 1:
        return found[0]
    if not keys:
        raise CouncilError("The vault has no project. Run `council init` in your repo.")
    raise CouncilError(f"It is not clear which project. Give --project {' or '.join(keys)}.")
