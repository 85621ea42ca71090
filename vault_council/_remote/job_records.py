"""What this machine knows of its remote jobs. Reading it calls no server."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._remote.blob_store import store_folder
from vault_council._remote.messages import JobRef, Message
from vault_council._state.home import Store, VaultHome
from vault_kit.note import digest

MARK = "remote"  # in a job's folder; it holds the id
LEAKED = "leaked"  # there too: the worker's keys that the executor wrote into the code
_MAX_LEAKED_BYTES = 100_000


class Sent(Message):
    """Kept by id until the server and the store are done with, which may outlast the job."""

    job: str  # as JSON. Its folder is kept for longer, and so is told no prompt or setting
    ticket: JobRef | None = None  # once the server may know of it


class Delay(Message):
    why: str
    queue: str
    stalled: bool = False  # it has gone on for a while, and only a person can end it


def sent_jobs(home: VaultHome) -> Store[Sent]:
    return Store(home.root / "remote", Sent)


def queue_delays(home: VaultHome) -> Store[Delay]:
    return Store(home.root / "queues", Delay)


def id_of(folder: Path) -> str | None:
    """None for a local job."""
    try:
        return (folder / MARK).read_text()
    except (FileNotFoundError, NotADirectoryError):
        return None


def leaked_in(home: VaultHome, task_id: str = "*") -> set[str]:
    """By any attempt, since a diff shows them all. A short one would mask ordinary words."""
    lines = list[str]()
    for path in home.jobs.glob(f"{task_id}-*/{LEAKED}"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            lines += file.read(_MAX_LEAKED_BYTES).decode(errors="replace").splitlines()
    return {line for line in lines if len(line) >= 8}


def delay_of(home: VaultHome, key: str) -> Delay | None:
    """Why no worker is at that job, if it is a remote one."""
    with suppress(CouncilError):
        return Store(home.jobs / key, Delay).get("delay") if key else None
    return None


def delay_on(home: VaultHome, queue: str) -> Delay | None:
    """Why that queue should be given no more work."""
    if lacking := unconfigured():
        return Delay(why=lacking, queue=queue, stalled=True)
    with suppress(CouncilError):
        return queue_delays(home).get(digest(queue))
    return None


def unconfigured() -> str | None:
    if unset := [
        f"${each}" for each in ("TEMPORAL_ADDRESS", "COUNCIL_STORE") if not os.getenv(each)
    ]:
        return f"{' and '.join(unset)} must be set"
    folder = store_folder()
    if not (folder.is_absolute() if folder else os.environ["COUNCIL_STORE"].startswith("s3://")):
        return "$COUNCIL_STORE must be an absolute path, or start with s3://"
    if not (find_spec("temporalio") and find_spec("fsspec")):
        return "vault-council must be installed with its extra `remote`"
    return None
