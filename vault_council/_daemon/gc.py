"""Limits our use of the disk. It removes no unmerged work, and is safe beside a daemon."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from vault_council._git.command import GitError
from vault_council._git.prune_refs import prune_merged
from vault_council._git.repository import repository
from vault_council._git.workspaces.files import walk
from vault_council._git.workspaces.fill_and_reset import CACHES_CLEARED
from vault_council._git.workspaces.pool import pool_of
from vault_council._jobs.job import Job
from vault_council._jobs.local_runner import LocalRunner
from vault_council._notes.allowed_settings import load_allowed
from vault_council._snapshot.records import Records
from vault_council._state.home import PASSED_TREES, PROBES, VaultHome
from vault_kit import clock
from vault_kit.writer import STAGED

DAY = 24 * 3600
LOG_DAYS, LOG_BYTES = 14, 1 << 30
CACHE_DAYS, CACHE_BYTES = 30, 10 << 30
NOTES_DAYS, NOTES_BYTES = 7, 1 << 30
HOME_DAYS = 30
BRANCH_DAYS = 30
MEETING_DAYS = 90
OWN_LOG_BYTES = 10 << 20
_IN_USE_SECONDS = 3600  # anything newer may belong to work that no record names yet
_FIRST_SECONDS, _EVERY_SECONDS = 30, 6 * 3600
_BLOCK_BYTES = 4096


@contextmanager
def collecting(home: VaultHome) -> Iterator[None]:
    """Collects periodically on a thread during the block, and at its end if that is due.

    The time of the last collection is on disk only while no daemon runs, so that a collection is
    due after every crash.
    """
    stamp, began, ending = home.cache / "collected", clock.now(), threading.Event()
    last = _modified(stamp)
    stamp.unlink(missing_ok=True)

    def collect_once() -> None:
        nonlocal last
        try:
            collect(home, last := clock.now(), staged_before=began)
        except Exception:
            logging.exception("The local state could not be tidied.")

    def periodically() -> None:
        while not ending.wait(max(_FIRST_SECONDS, last + _EVERY_SECONDS - clock.now())):
            collect_once()

    threading.Thread(target=periodically, daemon=True).start()
    try:
        yield
        if clock.now() > last + _EVERY_SECONDS:
            collect_once()
    finally:
        ending.set()
        with suppress(OSError):
            home.cache.mkdir(exist_ok=True)
            stamp.touch()
            os.utime(stamp, (last, last))


def collect(home: VaultHome, now: float, staged_before: float = 0) -> Counter[str]:
    """Removes what has expired, and returns how many there were of each kind.

    Folders are moved to the pool's trash, which `pool_maintenance` empties. Temporary files from
    before `staged_before` are removed however new they are.
    """
    # Listed before the records are read, so that no job is newer than what we know of its work.
    jobs, records, pool = _children(home.jobs), Records(home), pool_of(home)
    in_progress = {*records.plans.all(), *records.merges.all(), *records.proofs.all()}
    in_progress |= {id_ for id_, run in records.runs.all().items() if not run.closed}
    in_progress |= {id_ for id_, run in records.meetings.all().items() if not run.closed}
    runner, owners = (
        LocalRunner(home.jobs, home.workspaces),
        tuple(f"{id_}-" for id_ in in_progress),
    )
    live = {job for job in jobs if job.name.startswith(owners) or runner.is_running(job.name)}
    held = {name for place in pool.places() for name in (place.name, place.lease)}
    unmerged = {*in_progress, *records.runs.all()}

    def is_free(folder: Path) -> bool:  # numbered folders belong to the pool
        name = folder.name
        return not (name.isdigit() or name in held or name.partition(".")[0] in unmerged)

    caches = {each for cache in _children(home.caches) for each in _children(cache)}
    caches -= {home.caches.joinpath(*cache) for cache in _caches_of(live)}
    homes = filter(is_free, (*_children(home.homes), *_children(pool.conversations)))
    ended = (id_ for id_, run in records.meetings.all().items() if run.closed)
    with home.store_folder() as store:
        meetings = [store / f"meetings/{id_}.json" for id_ in ended]
    sweep = _Sweep(now, pool.discard)
    removed = {
        "job logs": sweep(set(jobs) - live, LOG_DAYS, LOG_BYTES),
        "package caches": sweep(caches, CACHE_DAYS, CACHE_BYTES),
        "copies of history": sweep(_children(pool.histories), CACHE_DAYS),
        "copies of notes": sweep(_children(pool.note_copies), NOTES_DAYS, NOTES_BYTES),
        "private homes": sweep(homes, HOME_DAYS),
        "records of meetings": sweep(meetings, MEETING_DAYS),
        "probes": sweep(_children(home.root / PROBES), CACHE_DAYS),
        "records of passed gates": sweep(_children(home.root / PASSED_TREES), CACHE_DAYS),
        "temporary files": _remove_temporary_files(home, max(staged_before, now - _IN_USE_SECONDS))
        + sweep(home.root.glob("*.trial"), 0),
        "refs of merged work": sum(_prune_merged_refs(home, unmerged, now - BRANCH_DAYS * DAY)),
        "old log texts": sum(map(_truncate_log, home.root.glob("*.log"))),
    }
    if removed["package caches"]:
        (home.root / CACHES_CLEARED).touch()
    return +Counter(removed)


@dataclass(frozen=True)
class _Sweep:
    """Removes the expired paths of one kind at a time."""

    now: float
    discard: Callable[[Path], None]

    def __call__(self, paths: Iterable[Path], days: int, budget: int | None = None) -> int:
        """Removes paths unused for `days`, then the least recently used beyond `budget` bytes."""
        count = total = 0
        for used, path in sorted(((_modified(path), path) for path in paths), reverse=True):
            is_old = self.now - used > days * DAY
            total += _size(path) if budget and not is_old else 0
            is_due = is_old or (budget and total > budget)
            if is_due and self.now - _modified(path) > _IN_USE_SECONDS:  # sizing took a while
                self.discard(path)
                count += 1
        return count


def _caches_of(jobs: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Yields the package cache that each job uses, as two parts of its path."""
    for folder in jobs:
        with suppress(OSError, ValueError, TypeError):
            if access := Job.from_json((folder / "job.json").read_text("utf-8")).access:
                yield access.cache, access.user


def _remove_temporary_files(home: VaultHome, before: float) -> int:
    """Removes the files that a crash left between writing and renaming, and counts them."""
    patterns = ("*.tmp", "*/*.tmp", "store/*/*.tmp", "cache/*/*.tmp")
    files = [file for pattern in patterns for file in home.root.glob(pattern)]
    for _, entry in walk(home.vault, open_closed=False, not_into=(".git", "node_modules")):
        if entry.name.startswith(".") and fnmatch(entry.name, STAGED):
            files.append(Path(entry))
    count = 0
    for file in files:
        with suppress(OSError):  # a hard link to a note has the note's modification time
            if max((found := file.lstat()).st_ctime, found.st_mtime) < before:
                file.unlink()
                count += 1
    return count


def _prune_merged_refs(home: VaultHome, spared: set[str], before: float) -> Iterator[int]:
    """Deletes the old refs of merged tasks, and yields their number for each repo."""
    allowed = load_allowed(home)
    for key, path in allowed.repos.items():
        project = allowed.projects.get(key)
        if base := (project and project.base) or allowed.bases.get(key):
            with suppress(GitError):  # the repo is unavailable, and the inbox says so
                yield prune_merged(repository(path), home.vault, base, spared, before)


def _truncate_log(log: Path) -> bool:
    """Cuts an oversized log down to its end, in place, because the daemon has it open."""
    if log.stat().st_size <= OWN_LOG_BYTES:
        return False
    with log.open("r+b") as file:
        file.seek(-OWN_LOG_BYTES // 10, os.SEEK_END)
        tail = file.read()
        file.seek(0)
        file.truncate(file.write(tail))
    return True


def _size(folder: Path) -> int:
    size = 0
    for _, entry in walk(folder, open_closed=False):
        with suppress(OSError):
            size += max(entry.stat(follow_symlinks=False).st_size, _BLOCK_BYTES)
    return size


def _children(folder: Path) -> list[Path]:
    return list(folder.glob("*"))


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.lstat().st_mtime
    return 0
