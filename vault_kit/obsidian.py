"""Finds the vaults that the Obsidian app knows, and makes links that open it."""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from platformdirs import user_config_path

__all__ = ["known_vaults", "open_link", "vault_around"]

_WSL_SETTINGS = Path("/etc/wsl.conf")
_WSL_HOSTS = ("wsl$", "wsl.localhost")  # as in \\wsl.localhost\Ubuntu\home


def known_vaults() -> list[Path]:
    """Returns the vaults in the app's registry that still exist, open and recent ones first."""
    folders = [
        user_config_path("obsidian", appauthor=False, roaming=True),
        Path.home() / ".var/app/md.obsidian.Obsidian/config/obsidian",
        Path.home() / "snap/obsidian/current/.config/obsidian",
    ]
    windows_folders = _windows_folders() if _is_wsl() else ()
    found: list[tuple[bool, float, Path]] = []
    for folder in (*folders, *windows_folders):
        # The format is the app's own business, so anything unexpected means "none known".
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            for vault in json.loads((folder / "obsidian.json").read_bytes())["vaults"].values():
                written = vault["path"]
                path = _seen_from_wsl(written) if folder in windows_folders else Path(written)
                if path and os.path.isdir(path):  # `Path.is_dir` raises where access is refused
                    found.append((bool(vault.get("open")), vault.get("ts", 0), path))
    return list(dict.fromkeys(path for *_, path in sorted(found, reverse=True)))


def vault_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".obsidian").is_dir()), None)


def open_link(file: Path) -> str:
    return f"obsidian://open?path={quote(str(file), safe='')}"


def _is_wsl() -> bool:
    if sys.platform != "linux":
        return False
    # A service lacks the variable, and a kernel of the person's own may lack the name.
    return "WSL_DISTRO_NAME" in os.environ or "microsoft" in os.uname().release.lower()


@cache
def _windows_folders() -> tuple[Path, ...]:
    """Returns where the Windows app would keep its registry, in each profile that we may read.

    Asking Windows for %APPDATA% would start a program, and even listing its folders is slow. This
    is needed whenever a job starts, so it is worked out once.
    """
    try:
        profiles = sorted((_drives_folder() / "c/Users").iterdir())
    except OSError:
        return ()
    roaming = [profile / "AppData/Roaming" for profile in profiles]
    return tuple(folder / "obsidian" for folder in roaming if os.path.isdir(folder))


@cache
def _drives_folder() -> Path:
    """Returns the folder in which WSL mounts each Windows drive under its letter."""
    import configparser  # only WSL pays for this import

    settings = configparser.ConfigParser(
        inline_comment_prefixes="#", interpolation=None, strict=False
    )
    with suppress(configparser.Error, ValueError):
        settings.read(_WSL_SETTINGS, "utf-8")
    return Path(settings.get("automount", "root", fallback="").strip('"') or "/mnt")


def _seen_from_wsl(written: str) -> Path | None:
    """Translates a Windows path. A network share, or another distribution, has no path here."""
    path = PureWindowsPath(written)
    drive, names = path.drive.lower(), path.parts[1:]
    if drive.endswith(":"):
        return _drives_folder().joinpath(drive[-2], *names)
    host, _, distribution = drive.lstrip("\\").partition("\\")
    is_ours = distribution == os.environ.get("WSL_DISTRO_NAME", distribution).lower()
    if host in _WSL_HOSTS and is_ours:
        return Path("/", *names)
    return None
