"""Sends each job to the local runner or to the remote one."""

from typing import Literal

from vault_council._jobs.job import Job, Result
from vault_council._jobs.local_runner import LocalRunner
from vault_council._remote.runner import RemoteRunner


class Runners:
    """Acts as one runner. Both leave the same files, so the local one reads all logs."""

    def __init__(self, local: LocalRunner, remote: RemoteRunner) -> None:
        self.local, self.remote = local, remote
        self.log, self.lines, self.tail = local.log, local.lines, local.tail
        self.ended_at, self.forget = local.ended_at, local.forget

    def start(self, job: Job) -> None:
        """Starts the job, unless either runner has started its key before."""
        (self.remote if job.queue else self.local).start(job)

    def poll(self, key: str) -> Result | Literal["running", "unknown"]:
        return self._of(key).poll(key)

    def is_running(self, key: str) -> bool:
        return self.local.is_running(key) or (self.remote.has(key) and self.remote.is_running(key))

    def wait(self, key: str) -> None:
        self._of(key).wait(key)

    def cancel(self, key: str) -> None:
        self._of(key).cancel(key)

    def _of(self, key: str) -> LocalRunner | RemoteRunner:
        return self.remote if self.remote.has(key) else self.local
