"""This machine's own state, which must not sync: paths, allowed settings, jobs, workspaces."""

import fcntl
import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from vault_council._errors import CouncilError
from vault_kit._note import digest

Model = TypeVar("Model", bound=BaseModel)


def council_home() -> Path:
    chosen = os.environ.get("COUNCIL_HOME")
    return (Path(chosen).expanduser() if chosen else user_state_path("vault-council")).resolve()


class Store(Generic[Model]):
    """A folder of JSON records, each replaced atomically."""

    def __init__(self, folder: Path, model: type[Model]) -> None:
        self._folder = folder
        self._model = model

    def get(self, name: str) -> Model | None:
        file = self._folder / f"{name}.json"
        try:
            return self._model.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise CouncilError(
                f"{file} is damaged, or from a newer version. Upgrade, or delete that file."
            ) from None

    def all(self) -> dict[str, Model]:
        records = ((file.stem, self.get(file.stem)) for file in self._folder.glob("*.json"))
        return {name: record for name, record in records if record}

    def put(self, name: str, record: Model) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        staged = self._folder / f"{uuid.uuid4().hex}.tmp"
        with staged.open("x", encoding="utf-8") as file:
            file.write(record.model_dump_json(indent=1))
            file.flush()
            os.fsync(file.fileno())
        staged.replace(self._folder / f"{name}.json")

    def remove(self, name: str) -> None:
        (self._folder / f"{name}.json").unlink(missing_ok=True)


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
        self.jobs = self.root / "jobs"
        self.workspaces = self.root / "workspaces"
        self.shadows = self.root / "shadows"  # what git knows of each workspace
        self.homes = self.root / "homes"  # the private home folders of sandboxed jobs
        self.caches = self.root / "caches"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def daemon_lock(self) -> Iterator[None]:
        self.create()
        with (self.root / "daemon.lock").open("a+") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                raise CouncilError(
                    "A daemon is already running for this vault. Leave it to it, or stop it first."
                ) from None
            yield

    @contextmanager
    def id_counter(self) -> Iterator[Path]:
        """The file that holds the last id given out. Nobody else gives one out meanwhile."""
        self.create()
        with (self.root / "ids.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (self.root / "last-id").touch()
            yield self.root / "last-id"

    def daemon_is_running(self) -> bool:
        """Asked from another process. It takes no lock, so it never stops a daemon starting."""
        try:
            with (self.root / "daemon.lock").open("r+") as file:
                os.lockf(file.fileno(), os.F_TEST, 0)
        except FileNotFoundError:
            return False
        except OSError:
            return True
        return False
