"""Names the files in a vault's cache folder, and moves older caches into that folder."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vault_council._state.home import VaultHome


def index_file(cache: Path) -> Path:
    return cache / "index.sqlite"


def search_file(cache: Path) -> Path:
    return cache / "search.sqlite"


def history_file(cache: Path) -> Path:
    return cache / "history.sqlite"


def summaries_file(cache: Path) -> Path:
    return cache / "summaries.sqlite"


def move_old_caches(home: "VaultHome") -> None:
    """Moves the caches that earlier versions kept beside the durable state.

    The note index and the search cache are renamed, so that an upgrade does not index the vault
    again. The old summary files are removed, since they have another format.
    """
    for file in (index_file(home.cache), search_file(home.cache)):
        if (old := home.root / file.name).exists():
            with suppress(OSError):  # another process has moved it, or it is built again
                _move_database(old, file)
    shutil.rmtree(home.root / "resting", ignore_errors=True)


def _move_database(old: Path, new: Path) -> None:
    journal = old.with_name(f"{old.name}-journal")
    # A journal means that a write was cut off, and the database alone would be inconsistent.
    if new.exists() or journal.exists():
        old.unlink()
        journal.unlink(missing_ok=True)
    else:
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
