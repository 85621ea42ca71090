"""Wakes the daemon when a job ends, so that it need not poll."""

from collections.abc import Callable, Iterable
from functools import partial

from vault_kit import clock


class JobWatcher:
    """Waits for each running job on a thread of its own."""

    def __init__(self, wait: Callable[[str], None], wake: Callable[[], None]) -> None:
        self._wait, self._wake = wait, wake
        self._watched: set[str] = set()

    def watch(self, jobs: Iterable[str]) -> None:
        """Starts to wait for each of these jobs that is not watched yet."""
        for job in set(jobs) - self._watched:
            self._watched.add(job)
            # The job may outlive the daemon, and this thread must not keep that from ending.
            clock.start_thread(partial(self._wait_for_end, job))

    def _wait_for_end(self, job: str) -> None:
        try:
            self._wait(job)
        finally:
            self._watched.discard(job)
        self._wake()
