"""Runs the jobs that have a queue. It only reads and writes files; the poller uses the network."""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from vault_council._jobs.job import Job, Result
from vault_council._notes.allowed_settings import load_allowed
from vault_council._remote import job_records
from vault_council._state.atomic_write import write_atomically
from vault_council._state.home import VaultHome

if TYPE_CHECKING:
    from vault_council._remote.follow_jobs import Poller

_RECHECK_SECONDS = 1


class RemoteRunner:
    """Starts, polls and cancels remote jobs, through job folders like those of local jobs."""

    def __init__(self, home: VaultHome) -> None:
        self._home = home
        self._sent = job_records.sent_jobs(home)
        self._wake: Callable[[], None] = lambda: None
        self._poller: Poller | None = None
        self._lock, self._changed = threading.Lock(), threading.Condition()

    def resume(self, wake: Callable[[], None]) -> None:
        """Resumes following the jobs that an earlier daemon sent.

        `wake` is called on each change.
        """
        self._wake = wake
        for id_, sent in self._sent.all().items():
            self._started_poller().follow(id_, sent)
        delays = job_records.queue_delays(self._home)
        for name, delay in delays.all().items():
            if delay.queue in {each.queue for each in load_allowed(self._home).executors.values()}:
                self._started_poller().recheck(delay)
            else:
                delays.remove(name)

    def close(self) -> None:
        if self._poller:
            self._poller.close()

    def has(self, key: str) -> bool:
        """Returns whether this key belongs to a remote job."""
        return (self._home.jobs / key / job_records.MARK).exists()

    def start(self, job: Job) -> None:
        """Records the job and passes it to the poller, unless its key has been started before."""
        folder = self._home.jobs / job.key
        if (folder / "job.json").exists() or not job.order:
            return
        # The id is random, because a key can be reused, and other daemons have the same keys.
        id_, sent = uuid.uuid4().hex, job_records.Sent(job=job.to_json())
        folder.mkdir(parents=True, exist_ok=True)
        self._sent.put(id_, sent)
        (folder / job_records.MARK).write_text(id_)
        described = Job(job.key, job.workspace, job.tree, [], queue=job.queue)
        write_atomically(folder / "job.json", described.to_json().encode())
        self._started_poller().follow(id_, sent)

    def poll(self, key: str) -> Result | Literal["running", "unknown"]:
        """Returns the job's result, or "running", or "unknown" if it was never started."""
        folder = self._home.jobs / key
        if not (folder / "job.json").exists():
            return "unknown"
        is_followed = self._sent.has(job_records.id_of(folder) or "")
        with suppress(FileNotFoundError, ValueError):
            return Result.from_json((folder / "result.json").read_text("utf-8"))
        return "running" if is_followed else Result("lost", [])

    def is_running(self, key: str) -> bool:
        return self.poll(key) == "running"

    def wait(self, key: str) -> None:
        """Blocks until the job is no longer running."""
        with self._changed:
            while self.is_running(key):
                self._changed.wait(_RECHECK_SECONDS)

    def cancel(self, key: str) -> None:
        with suppress(FileNotFoundError):
            (self._home.jobs / key / "cancel").touch()

    def _started_poller(self) -> "Poller":
        """Returns the poller, starting it on first use."""
        from vault_council._remote.follow_jobs import Poller

        with self._lock:
            self._poller = self._poller or Poller(self._home, self._notify)
            return self._poller

    def _notify(self) -> None:
        """Wakes the daemon, and every thread that is in `wait`."""
        with self._changed:
            self._changed.notify_all()
        self._wake()
