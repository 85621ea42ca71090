"""Reads and writes this machine's records of its remote jobs, without calling any server."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._remote.blob_store import store_folder
from vault_council._remote.messages import JobRef, Message
from vault_council._state.home import Store, VaultHome
from vault_kit.note import digest

MARK = "remote"  # a file in a remote job's folder, which holds the job's id
# A file there that lists the worker's secrets which the executor wrote into the code.
LEAKED = "leaked"
_MAX_LEAKED_BYTES = 100_000


class Sent(Message):
    """A remote job's record. It is kept until the server and the store have been cleaned up."""

    # The whole Job as JSON; the job's folder is kept longer, so it gets no prompt or setting.
    job: str
    ticket: JobRef | None = None  # set before the job is submitted to the server


class Delay(Message):
    """The reason why a remote job, or a whole queue, is waiting."""

    why: str
    queue: str
    stalled: bool = False  # it has lasted a while, and probably needs a person to fix it


def sent_jobs(home: VaultHome) -> Store[Sent]:
    """Returns the records of the remote jobs that are not yet cleaned up, by id."""
    return home.store(Sent, "remote")


def queue_delays(home: VaultHome) -> Store[Delay]:
    """Returns the records of the queues that cannot take work, by the digest of their names."""
    return home.store(Delay, "queues")


def id_of(folder: Path) -> str | None:
    """Returns the remote id of the job in this folder, or None for a local job."""
    try:
        return (folder / MARK).read_text()
    except (FileNotFoundError, NotADirectoryError):
        return None


def leaked_secrets(home: VaultHome, task_id: str = "*") -> set[str]:
    """Returns the workers' secrets that any attempt at the task wrote into the code.

    All attempts count, because a diff shows them all. Short values are skipped, because they would
    mask ordinary words.
    """
    lines = list[str]()
    for path in home.jobs.glob(f"{task_id}-*/{LEAKED}"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            lines += file.read(_MAX_LEAKED_BYTES).decode(errors="replace").splitlines()
    return {line for line in lines if len(line) >= 8}


def delay_of(home: VaultHome, key: str) -> Delay | None:
    """Returns why this job is waiting, if it is a remote job and is delayed."""
    with suppress(CouncilError):
        return Store(home.jobs / key, Delay).get("delay") if key else None
    return None


def delay_on(home: VaultHome, queue: str) -> Delay | None:
    """Returns why this queue should be given no more work, or None if it can take some."""
    if lacking := unconfigured():
        return Delay(why=lacking, queue=queue, stalled=True)
    with suppress(CouncilError):
        return queue_delays(home).get(digest(queue))
    return None


def unconfigured() -> str | None:
    """Returns the setting or package that remote jobs need and this machine lacks, or None."""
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
