"""Resets, prepares and deletes pool folders on a background thread, so that no task waits."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._git.workspaces.files import remove
from vault_council._git.workspaces.fill_and_reset import MANY_FILES, Folder, State
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.note_copies import copies_of
from vault_council._git.workspaces.pool import Place, Pool, names_in, pool_of
from vault_council._jobs.job import Access
from vault_council._state.home import VaultHome

MAX_PARKED = 4  # of one kind
MAX_IDLE = 4  # of one kind
MAX_IDLE_IN_ALL = 12
_QUIET_SECONDS = 0.3  # while tasks follow each other faster, checking out ahead is wasted work


@contextmanager
def maintaining_pool(home: VaultHome) -> Iterator[None]:
    """Maintains the pool on a background thread while the block runs.

    The daemon uses this. Without it nothing passes between tasks either, but each task has to reset
    the folder that it takes, and the trash is not emptied.
    """
    pool, stopping = pool_of(home), threading.Event()
    for place in pool.having("busy"):  # left busy by a crash
        pool.move(place, "used")

    def work() -> None:
        while not stopping.is_set():
            pool.changed.clear()
            try:
                maintain_pool(home, stopping.is_set)
                if not (stopping.is_set() or pool.changed.wait(_QUIET_SECONDS)):
                    check_out_ahead(home)
            except Exception:
                logging.exception("Maintenance of the workspace pool failed.")
            if not stopping.is_set():
                pool.changed.wait()

    (thread := threading.Thread(target=work, daemon=True)).start()
    try:
        yield
    finally:
        stopping.set()
        pool.changed.set()
        thread.join()
    maintain_pool(home, spares=False)


def maintain_pool(
    home: VaultHome, stopping: Callable[[], bool] = bool, *, spares: bool = True
) -> None:
    """Runs one round of maintenance, stopping early if `stopping` returns True."""
    pool = pool_of(home)
    for step in _maintenance_steps(pool, spares):
        if stopping():
            return
        step()


def check_out_ahead(home: VaultHome) -> None:
    """Brings the folder that the next task will get up to the base, for each kind of folder."""
    pool = pool_of(home)
    next_of_kind = {each.kind: each for each in reversed(pool.having("idle"))}
    for idle in next_of_kind.values():
        folder = Folder(pool, idle.name)
        if not ((state := folder.load()).for_work and state.trunk):
            continue
        repo, tip = repository(Path(state.repo)), None
        with suppress(CouncilError):  # the next task will say what is wrong with the repo
            if (tip := repo.tip(state.trunk)) == folder.git_dir(repo).exported().tree:
                continue
        with pool.maintenance_lock:
            if tip and (place := pool.move(idle, "busy")):
                with _then_idle(pool, place):
                    _fill_unleased(pool, folder, tip, state)


def drain(home: VaultHome) -> dict[Path, OSError]:
    """Deletes the workspaces and the copies of notes that no lease holds.

    Returns the folders that it could not delete, with the error. It is safe to call while the
    daemon is running.
    """
    pool = pool_of(home)
    for place in (*pool.having("idle"), *pool.having("used")):
        _drop(pool, place)
    for copy in copies_of(pool).free():
        pool.discard(copy)
    failures = {}
    for path in (pool.trash / name for name in names_in(pool.trash)):
        try:
            remove(path)
        except OSError as error:
            failures[path] = error
    return {path: error for path, error in failures.items() if path.exists()}


def _maintenance_steps(pool: Pool, spares: bool) -> Iterator[Callable[[], None]]:
    """Yields the steps of one round. Each must be run before the next is asked for."""
    for place in _over_limit(MAX_PARKED, pool.having("parked")):
        yield partial(_evict, pool, place)
    for place in pool.having("used"):
        yield partial(_reset, pool, place)
    idle = pool.having("idle")
    surplus = _over_limit(MAX_IDLE, idle)
    for place in (*surplus, *[each for each in idle if each not in surplus][MAX_IDLE_IN_ALL:]):
        yield partial(_drop, pool, place)
    for place in pool.having("parked") if spares else ():
        yield partial(_make_spare, pool, place)
    for name in names_in(pool.trash):
        yield partial(_delete, pool.trash / name)


def _over_limit(limit: int, places: list[Place]) -> list[Place]:
    """Returns the places that come after the first `limit` of their kind."""
    seen, surplus = Counter[str](), []
    for place in places:
        seen[place.kind] += 1
        if seen[place.kind] > limit:
            surplus.append(place)
    return surplus


def _evict(pool: Pool, parked: Place) -> None:
    """Takes a folder from a parked lease, keeping its conversations for `council open --chat`."""
    with pool.maintenance_lock:
        if place := pool.move(parked, "busy"):
            folder, kept = Folder(pool, place.name), pool.conversations / parked.lease
            folder.end_lease()
            for user in set(names_in(folder.private_home)) - {Access.user}:
                pool.discard(kept / user)
                kept.mkdir(parents=True, exist_ok=True)
                (folder.private_home / user).rename(kept / user)
            pool.move(place, "used")


def _reset(pool: Pool, used: Place) -> None:
    """Resets a released folder, and marks it idle."""
    with pool.maintenance_lock:
        if place := pool.move(used, "busy"):
            with _then_idle(pool, place):
                Folder(pool, place.name).reset(refresh_index=True)


def _make_spare(pool: Pool, like: Place) -> None:
    """Prepares an idle folder like this parked one, unless one of its kind is already free.

    The next task then finds a folder ready, even while earlier tasks keep theirs during review.
    """
    free, original = [each for each in pool.places() if not each.lease], Folder(pool, like.name)
    if len(free) >= MAX_IDLE_IN_ALL or any(each.kind == like.kind for each in free):
        return
    if pool.find(like.lease) != like or not (state := original.load()).repo:
        return
    with pool.maintenance_lock, _then_idle(pool, place := pool.add(like.kind, "busy")):
        repo, folder = repository(Path(state.repo)), Folder(pool, place.name)
        _fill_unleased(pool, folder, original.git_dir(repo).exported().tree, state)
        if len((git_dir := folder.git_dir(repo)).files()) > MANY_FILES:
            time.sleep(1 - time.time() % 1)
            git_dir.refresh_index()


def _fill_unleased(pool: Pool, folder: Folder, tree: str, like: State) -> None:
    """Checks out `tree` in a folder that no lease holds, with the settings of `like`."""
    repo = repository(Path(like.repo))
    folder.fill(repo, tree, State(like.repo, like.hide, for_work=like.for_work, trunk=like.trunk))
    folder.stand_in(repo).build(GitContext(), tree, like.hide, pool.histories)


@contextmanager
def _then_idle(pool: Pool, place: Place) -> Iterator[None]:
    """Marks the place idle when the block ends, or drops it if the block fails."""
    try:
        yield
        if not Folder(pool, place.name).load().setup:
            pool.mark_least_recent(place)
    except (CouncilError, OSError):
        pool.drop(place)
    else:
        pool.move(place, "idle")


def _drop(pool: Pool, free: Place) -> None:
    """Deletes a free place, unless a lease has just taken it."""
    if place := pool.move(free, "busy"):
        pool.drop(place)


def _delete(path: Path) -> None:
    with suppress(OSError):  # it is tried again next time
        remove(path)
