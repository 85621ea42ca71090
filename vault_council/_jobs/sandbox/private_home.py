"""Fills the private home folder of a sandboxed job."""

import os
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vault_council._jobs.job import Access
from vault_council._jobs.sandbox import paths, tool_settings
from vault_council._jobs.sandbox.layout import Mount, expand


def prepare(
    private: Path,
    layout: list[Mount],
    access: Access,
    env: Mapping[str, str],
    links: Mapping[Path, Path],
) -> None:
    """Makes the private folders, and puts in them what a job needs of the person's settings."""
    home, sources = env["HOME"], {mount.path: mount.source for mount in layout}

    def put(path: Path | str, data: bytes) -> None:
        if (file := _storage_path(str(path), sources)) and not os.path.isdir(file):
            Path(file).unlink(missing_ok=True)
            Path(file).write_bytes(data)

    _make_folders(private, layout, sources)
    # Agents run commands in login shells, for which some systems reset PATH.
    profile = os.fsencode(f"export PATH={shlex.quote(env.get('PATH', ''))}\n")
    for name in (".profile", ".zprofile"):
        put(paths.join(home, name), profile)
    for name, cleaned in tool_settings.cleaned_copies(home, env).items():
        if name not in sources:  # otherwise the project has allowed the real file
            put(name, cleaned)
    for file in filter(Path.is_file, (expand(name, env) for name in access.copied)):
        put(file, file.read_bytes())
    for path, target in links.items():
        if link := _storage_path(str(path), sources):
            _clear(link)
            os.symlink(target, link)
    for folder in (expand(name, env) for name in access.state):
        _storage_path(str(folder / "any"), sources)


def _make_folders(private: Path, layout: list[Mount], sources: Mapping[str, str | None]) -> None:
    """Creates each mount's source folder, and its mount point's parents if they are private."""
    for mount in layout:
        if mount.source:
            if paths.parent(mount.source) == str(private) and os.path.islink(mount.source):
                os.unlink(mount.source)
            if not os.path.isdir(mount.source):
                os.makedirs(mount.source, exist_ok=True)
        _storage_path(mount.path, sources)


def _clear(path: str) -> None:
    """Removes whatever an earlier job left at a path that is no link."""
    if os.path.isdir(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)


def _storage_path(path: str, sources: Mapping[str, str | None]) -> str | None:
    """Returns where a path in a private folder is really stored, after making its parents.

    Returns None if the path is not in a private folder. An earlier job could write there, so any
    link on the way is removed rather than followed.
    """
    above = next((parent for parent in paths.parents(path) if parent in sources), None)
    if above is None or (place := sources[above]) is None:
        return None
    for part in path.removeprefix(paths.join(above, "")).split("/"):
        if not os.path.isdir(place):
            with suppress(FileNotFoundError):
                os.unlink(place)
            with suppress(FileExistsError):
                os.mkdir(place)
        place = paths.join(place, part)
        if os.path.islink(place):
            os.unlink(place)
    return place
