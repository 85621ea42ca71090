"""This machine's own state, which must not sync: paths, allowed settings, jobs, workspaces."""

import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from vault_council._errors import CouncilError
from vault_council._state import locks
from vault_kit.note import digest

Model = TypeVar("Model", bound=BaseModel)


def council_home() -> Path:
    chosen = os.environ.get("COUNCIL_HOME")
    return (Path(chosen).expanduser() if chosen else user_state_path("vault-council")).resolve()


def sign_ins_folder() -> Path:
    """Returns the folder of the sign-in copies that jobs are lent, for all vaults and workers."""
    return council_home() / "sign-ins"


class Store(Generic[Model]):
    """A folder of JSON records, each replaced atomically."""

    def __init__(self, folder: Path, model: type[Model]) -> None:
        self._folder = folder
        self._model = model

    def get(self, name: str) -> Model | None:
        file = self._folder / f"{name}.json"
        try:
            # A field that was ignored would be gone after the next `put`.
            return self._model.model_validate_json(file.read_bytes(), extra="forbid")
        except FileNotFoundError:
            return None
        except ValidationError:
            raise CouncilError(
                f"{file} is damaged, or from a newer version. Upgrade, or delete that file."
            ) from None

    def names(self) -> list[str]:
        return [file.stem for file in self._folder.glob("*.json")]

    def all(self) -> dict[str, Model]:
        records = ((name, self.get(name)) for name in self.names())
        return {name: record for name, record in records if record}

    def put(self, name: str, record: Model) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        staged = self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            with open(staged, "x", encoding="utf-8", opener=_private) as file:
                file.write(record.model_dump_json(indent=1))
                file.flush()
                os.fsync(file.fileno())
            _replace(staged, self._folder / f"{name}.json")
        except BaseException:
            staged.unlink(missing_ok=True)
            raise

    def remove(self, name: str) -> None:
        (self._folder / f"{name}.json").unlink(missing_ok=True)


def _replace(staged: Path, file: Path) -> None:
    for _ in range(100 * (os.name == "nt")):  # Windows refuses while another process reads it
        with suppress(PermissionError):
            return os.replace(staged, file)
        time.sleep(0.01)
    return os.replace(staged, file)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class Machine(BaseModel):
    name: str  # kept, since a laptop's host name changes with the network
    vaults: list[Path] = []  # those given to `init`, the latest first


def this_machine() -> Machine:
    return Store(council_home(), Machine).get("machine") or Machine(name=socket.gethostname())


def remember_vault(vault: Path) -> None:
    machine = this_machine()
    machine.vaults = list(dict.fromkeys([vault, *machine.vaults]))
    Store(council_home(), Machine).put("machine", machine)


class VaultHome:
    """The state that belongs to one vault."""

    def __init__(self, vault: Path) -> None:
        self.vault = vault.resolve()
        self.root = council_home() / "vaults" / digest(str(self.vault))
        self.index = self.root / "index.sqlite"
        self.cache = self.root / "cache"  # deleting it loses nothing
        self.jobs = self.root / "jobs"
        self.workspaces = self.root / "workspaces"
        self.shadows = self.root / "shadows"  # what git knows of each workspace
        self.homes = self.root / "homes"  # the private home folders of sandboxed jobs
        self.caches = self.root / "caches"
        self._lock: BinaryIO | None = None

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def daemon_lock(self) -> Iterator[None]:
        self.create()
        if (lock := locks.try_lock(self.root / "daemon.lock")) is None:
            raise CouncilError(
                "A daemon is already running for this vault. Leave it to it, or stop it first."
            )
        with lock:
            self._lock = lock
            try:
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
        """The file that holds the last id given out. Nobody else gives one out meanwhile."""
        self.create()
        with locks.lock(self.root / "ids.lock"):
            (self.root / "last-id").open("a").close()  # `touch` would be a write in every round
            yield self.root / "last-id"

    def daemon_is_running(self) -> bool:
        return locks.is_locked(self.root / "daemon.lock")


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False
