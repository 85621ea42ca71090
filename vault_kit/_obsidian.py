"""The Obsidian app: the vaults that it knows, and links that open it."""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_config_path


def known_vaults() -> list[Path]:
    """The vaults in the app's own registry that still exist, open and recent ones first."""
    folders = [
        user_config_path("obsidian", appauthor=False, roaming=True),
        Path.home() / ".var/app/md.obsidian.Obsidian/config/obsidian",
        Path.home() / "snap/obsidian/current/.config/obsidian",
    ]
    found: list[tuple[bool, float, Path]] = []
    for folder in folders:
        # The format is the app's own business, so anything unexpected means "none known".
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            for vault in json.loads((folder / "obsidian.json").read_bytes())["vaults"].values():
                found.append((bool(vault.get("open")), vault.get("ts", 0), Path(vault["path"])))
    return list(dict.fromkeys(path for *_, path in sorted(found, reverse=True) if path.is_dir()))


def vault_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".obsidian").is_dir()), None)


def open_link(file: Path) -> str:
    return f"obsidian://open?path={quote(str(file), safe='')}"
