"""Keeps the calls to each executor within its `max_parallel`.

The scheduler avoids starting work on a full executor, but it cannot foresee seats, judges or the
calls of other processes. So the limit is enforced here, where every call starts. A slot is a file
named after a job, and counts only while that job runs. A crash therefore leaks no slot, and no
call can wait for one that is itself waiting.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.wait_for_jobs import AwaitedJob, Waiting, WaitReason
from vault_council._state import locks
from vault_kit.note import digest


@contextmanager
def take_slot(job_runner: JobRunner, key: str, executor: str, limit: int | None) -> Iterator[None]:
    """Gives a slot to the job `key`, which the caller must start inside the `with` block.

    If no slot is free, raises Waiting for the jobs that hold them.
    """
    if not limit:  # an executor whose limit is 0 is never chosen for a call
        yield
        return
    folder = _slots_of(job_runner, executor)
    with locks.lock(folder.with_suffix(".lock")):
        holders = []
        for slot in sorted(folder.iterdir()):
            if job_runner.runner.is_running(slot.name):
                holders.append(AwaitedJob(slot.name, executor, WaitReason.SLOT))
            else:
                slot.unlink()
        if len(holders) >= limit:
            raise Waiting(*holders)
        (folder / key).touch()
        yield


def adopt(job_runner: JobRunner, key: str, executor: str) -> None:
    """Gives a slot to a job that is already running, even if none is free.

    It has none if an earlier release started it, or if the limit was set after it started.
    """
    if job_runner.runner.is_running(key):
        (_slots_of(job_runner, executor) / key).touch()


def _slots_of(job_runner: JobRunner, executor: str) -> Path:
    folder = job_runner.home.root / "slots" / digest(executor)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
