"""Moves the records of release 0.1.0, which lay loose in a vault's state folder, into `store/`.

The records are copied into `store.new/`, and one rename makes that the store. A kill or a full
disk before the rename leaves the old layout in use and whole. After it, the originals are ignored.

Only a daemon migrates, because its lock shows that no daemon of the old release still writes the
old files. Until then, commands read and write the old files too.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vault_council._state import locks

STORE = "store"
_LOCK = "migration.lock"
_RECORDS = (
    "allowed.json",  # deleted first, since without it the old release starts no work
    *("kit.json", "service.json", "service-access.json", "told.json", "last-id"),
    *("runs", "plans", "meetings", "merges", "pulls", "holds", "rests", "remote", "queues"),
    "seen",
)
_CACHES = ("probes", "cursors", "collected")  # these are made again in `cache/`


@contextmanager
def store_folder_in(root: Path) -> Iterator[Path]:
    """Yields the folder that holds the records now. No migration moves them during the block."""
    if _has_old_layout(root):
        with locks.lock(root / _LOCK):
            if _has_old_layout(root):  # a migration may have held the lock before us
                yield root
                return
    yield root / STORE


def migrate(root: Path) -> None:
    """Does whatever is left of the migration. The caller holds the daemon's lock and the ids' lock.

    Raises OSError if it cannot finish. The state is then still usable, and it can be run again.
    """
    if _has_old_layout(root):
        with locks.lock(root / _LOCK):
            _copy_into_store(root)
    if originals := _existing(root, (*_RECORDS, *_CACHES)):
        _sync(root)  # the rename must reach the disk before any deletion does
        for path in originals:
            _delete(path)


def _has_old_layout(root: Path) -> bool:
    return not (root / STORE).exists() and bool(_existing(root, _RECORDS))


def _copy_into_store(root: Path) -> None:
    unfinished = root / f"{STORE}.new"
    shutil.rmtree(unfinished, ignore_errors=True)  # an earlier try's copies may be out of date
    try:
        unfinished.mkdir()
        for path in _existing(root, _RECORDS):
            _copy(path, unfinished / path.name)
        _sync(unfinished)
        unfinished.rename(root / STORE)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)  # on a full disk, this gives the space back


def _copy(source: Path, target: Path) -> None:
    """Copies a file or a folder of records to the disk, with the files' modes and times."""
    if source.is_dir():
        target.mkdir()
        for file in source.glob("*.json"):
            _copy(file, target / file.name)
    else:
        shutil.copy2(source, target)
    _sync(target)


def _sync(path: Path) -> None:
    is_folder = path.is_dir()
    if is_folder and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _existing(root: Path, names: tuple[str, ...]) -> list[Path]:
    return [root / name for name in names if (root / name).exists()]


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
