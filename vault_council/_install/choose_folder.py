"""Chooses where `council init` puts a project, and makes that folder."""

import os
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._notes.layout import SHARED_FOLDERS, FolderPlace, deepest_around, is_inside
from vault_council._snapshot.vault import Vault
from vault_kit.links import file_name, fold


def make_project_folder(vault: Vault, name: str, chosen: str | None) -> str:
    """Returns the project's folder, after making and recording it if the project is new.

    The first project's `chosen` folder becomes the council folder. A later one's holds only it.
    """
    located, root = vault.folders.located, vault.home.vault
    layout, parent = located.layout, _in_vault(chosen, root) if chosen is not None else None
    if stray := located.strays.get(name):
        folder = layout.projects[name].folder
        raise CouncilError(f"The note of {name} is at {stray}. Move it back to {folder} first.")
    if name in located.project_notes:
        folder = layout.projects[name].folder
        if parent and fold(parent) != fold(layout.council.folder) and not is_inside(folder, parent):
            raise CouncilError(
                f"{name} is in {folder} already. To have it elsewhere, move that folder, or"
                f" {layout.council.folder}, as you would any other. Nothing was changed."
            )
        return folder
    council = layout.council.folder
    is_first = not (located.project_notes or any(vault.index.under(f"{council}/Executors")))
    if parent and fold(parent) != fold(council):
        _check_is_free(vault, parent if is_first else f"{parent}/{name}")
        council = parent if is_first else council
    folder = f"{parent if parent and fold(parent) != fold(council) else council}/{name}"
    for each in (council, folder):
        (root / each).mkdir(parents=True, exist_ok=True)
    projects = layout.projects | {name: FolderPlace(folder=folder, note=f"{folder}/{name}.md")}
    place = layout.council if council == layout.council.folder else FolderPlace(folder=council)
    former = {old: new for old, new in layout.former.items() if old not in (council, folder)}
    changes = {"council": place, "projects": projects, "former": former}
    vault.folders.record(layout.model_copy(update=changes))
    vault.take_in(set())
    return folder


def _in_vault(chosen: str, root: Path) -> str:
    """Returns a folder as a path from the vault's top. Raises if it cannot be ours."""
    path = Path(os.path.expanduser(chosen.strip().replace("\\", "/")))
    if path.is_absolute():
        if not path.resolve().is_relative_to(root):
            raise CouncilError(f"--folder {chosen} is not inside the vault, {root}.")
        path = path.resolve().relative_to(root)
    if not path.parts or ".." in path.parts:
        raise CouncilError("--folder must name a folder inside the vault, such as Work/Agents.")
    if (fitting := "/".join(map(file_name, path.parts))) != path.as_posix():
        raise CouncilError(f"Obsidian cannot show or link to a folder {chosen}. Try {fitting}.")
    if any((root / each).is_file() for each in (path, *path.parents)):
        raise CouncilError(f"--folder {chosen} cannot be made, since a file has that name.")
    return _as_on_disk(path, root)


def _as_on_disk(path: Path, root: Path) -> str:
    """Spells each existing folder as it is spelt there, so that no second one is made."""
    found = Path()
    for part in path.parts:
        names = os.listdir(root / found) if (root / found).is_dir() else []
        found /= part if part in names else next((n for n in names if fold(n) == fold(part)), part)
    return found.as_posix()


def _check_is_free(vault: Vault, folder: str) -> None:
    """Raises if the folder has notes, which agents could then read, or lies in one of ours."""
    if vault.index.under(folder):
        raise CouncilError(
            f"{folder} has notes already, and they would be taken for ours. Choose a new folder"
            f" with --folder, such as {folder}/Agents."
        )
    layout = vault.folders.layout
    taken = [layout.projects[key].folder for key in vault.folders.located.project_notes]
    taken += [f"{layout.council.folder}/{name}" for name in SHARED_FOLDERS]
    if around := deepest_around(folder, taken):
        raise CouncilError(f"{folder} would be inside {around}. Choose another --folder.")
