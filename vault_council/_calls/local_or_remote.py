"""Hands each job to its Runner. Both leave the same files, so one reads the logs of either."""

from typing import Literal

from vault_council._jobs.job import Job, Result
from vault_council._jobs.local_runner import LocalRunner
from vault_council._remote.runner import RemoteRunner


class Runners:
    def __init__(self, local: LocalRunner, remote: RemoteRunner) -> None:
        self.local, self.remote = local, remote
        self.log, self.lines, self.tail = local.log, local.lines, local.tail
        self.ended_at, self.forget = local.ended_at, local.forget

    def start(self, job: Job) -> None:
        """A key that either has started is not started by the other."""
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
