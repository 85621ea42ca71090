"""Says where the local state lives, for this machine and for each vault, and guards it with locks.

docs/reliability.md lists what each folder holds.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_state_path
from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._state import locks, migration
from vault_council._state.store import Model as Model
from vault_council._state.store import Store as Store
from vault_kit.note import digest

PROBES = "cache/probes"  # the results of probes and sandbox trials, for a vault or for a worker
PASSED_TREES = "cache/passed-trees"  # the trees that have passed their gates


def council_home() -> Path:
    """Returns the folder that holds all of this machine's local state."""
    chosen = os.environ.get("COUNCIL_HOME")
    return (Path(chosen).expanduser() if chosen else user_state_path("vault-council")).resolve()


def sign_ins_folder() -> Path:
    """Returns the folder of the sign-in copies that jobs are lent, for all vaults and workers."""
    return council_home() / "sign-ins"


class Machine(BaseModel):
    """This machine's name, and the vaults that are set up on it."""

    name: str  # kept, since a laptop's host name changes with the network
    vaults: list[Path] = []  # those given to `init`, the latest first


def this_machine() -> Machine:
    """Returns the stored description of this machine, or a new one named after its host."""
    return Store(council_home(), Machine).get("machine") or Machine(name=socket.gethostname())


def remember_vault(vault: Path) -> None:
    """Puts the vault first in this machine's list of vaults."""
    machine = this_machine()
    machine.vaults = list(dict.fromkeys([vault, *machine.vaults]))
    Store(council_home(), Machine).put("machine", machine)


class VaultHome:
    """The local state of one vault: a durable store, a disposable cache, and its jobs' folders."""

    def __init__(self, vault: Path) -> None:
        self.vault = vault.resolve()
        self.root = council_home() / "vaults" / digest(str(self.vault))
        self.cache = self.root / "cache"  # deleting it loses nothing
        self.jobs = self.root / "jobs"
        self.workspaces = self.root / "workspaces"
        self.private_git_dirs = self.root / "shadows"  # what git knows of each workspace
        self.homes = self.root / "homes"  # the private home folders of sandboxed jobs
        self.caches = self.root / "caches"  # the package caches of sandboxed jobs
        self._lock: BinaryIO | None = None

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def store(self, model: type[Model], table: str = "") -> Store[Model]:
        """Returns a table of the durable store. Records that are one of a kind need no `table`."""

        @contextmanager
        def folder() -> Iterator[Path]:
            with self.store_folder() as store:
                yield store / table

        return Store(folder, model)

    def store_folder(self) -> AbstractContextManager[Path]:
        """Yields the durable store's folder. Do not use a `Store` of this vault in the block."""
        return migration.store_folder_in(self.root)

    @contextmanager
    def daemon_lock(self) -> Iterator[None]:
        """Makes this process the vault's only daemon, and migrates the state of an old release."""
        self.create()
        # A killed daemon's lock outlives it for a moment if it was starting a program, because the
        # child holds the daemon's files until its `exec`.
        if (lock := locks.try_lock(self.root / "daemon.lock", wait_seconds=1)) is None:
            raise CouncilError(
                "A daemon is already running for this vault. Leave it to it, or stop it first."
            )
        with lock:
            self._lock = lock
            try:
                # On a full disk the old layout stays in use, and the next daemon tries again.
                with suppress(OSError), locks.lock(self.root / "ids.lock"):
                    migration.migrate(self.root)
                yield
            except Exception:
                self.check_daemon_lock()  # losing the state can make anything fail first
                raise
            finally:
                self._lock = None

    def check_daemon_lock(self) -> None:
        """Raises if the lock's file was deleted or moved, and so keeps no second daemon out."""
        if self._lock and not _is_at(self._lock, self.root / "daemon.lock"):
            raise CouncilError(
                f"The local state in {self.root} was deleted. No note or commit is lost. "
                "Run `council init` and `council allow` again."
            )

    @contextmanager
    def id_counter(self) -> Iterator[Path]:
        """Yields the file that holds the last id given out. Nobody else gives one out meanwhile."""
        self.create()
        with locks.lock(self.root / "ids.lock"):
            with self.store_folder() as store:  # a migration needs our lock, so the path stays good
                counter = store / "last-id"
            store.mkdir(exist_ok=True)
            counter.open("a").close()  # `touch` would be a write in every round
            yield counter

    def daemon_is_running(self) -> bool:
        return locks.is_locked(self.root / "daemon.lock")


def _is_at(file: BinaryIO, path: Path) -> bool:
    """Returns whether the path still names that open file."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False
