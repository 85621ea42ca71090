"""Wakes the daemon when a job ends, so that it need not keep asking."""

import threading
from collections.abc import Callable, Iterable


class JobWatcher:
    def __init__(self, wait: Callable[[str], None], wake: Callable[[], None]) -> None:
        self._wait, self._wake = wait, wake
        self._watched: set[str] = set()

    def watch(self, jobs: Iterable[str]) -> None:
        for job in set(jobs) - self._watched:
            self._watched.add(job)
            # The job may outlive the daemon, and this thread must not keep that from ending.
            threading.Thread(target=self._stand, args=[job], daemon=True).start()

    def _stand(self, job: str) -> None:
        try:
            self._wait(job)
        finally:
            self._watched.discard(job)
        self._wake()
