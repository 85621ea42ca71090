"""Manages a worker's folder under $COUNCIL_HOME. Workers may share it, so each part is locked."""

import io
import itertools
import os
import shutil
import stat
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal

from vault_council._git.workspaces.files import remove
from vault_council._git.workspaces.note_copies import READ_ONLY
from vault_council._jobs.job import (
    KNOWLEDGE_FOLDER,
    Access,
    Job,
    NotStarted,
    Result,
    Step,
    git_objects_of,
)
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._jobs.start_process import DETACHED
from vault_council._remote import archives
from vault_council._remote.blob_store import BASES, BlobStore, job_prefix
from vault_council._remote.messages import Blob, JobRef
from vault_council._state import locks
from vault_council._state.home import council_home
from vault_council._worker.stand_in import check_object_files
from vault_kit.note import digest

_KEEP_SECONDS = 7 * 24 * 3600  # how long an unused conversation or base is kept
_POLL_SECONDS = 0.05
_RESTART_SECONDS, _MAX_STARTS = 2, 15
_TAIL_BYTES = 8000
_GUARD = "import sys; sys.stdin.read() or open(sys.argv[1], 'w')"
_FIRST_SLOT = 100  # above the slots of a daemon on the same machine


class Phase(StrEnum):
    """The parts of a try at a remote job. Each runs as a local job of its own."""

    SETUP = "setup"
    WORK = "work"
    TEARDOWN = "teardown"


class WorkerHome:
    """The folders in which the workers on this machine keep workspaces, homes, caches and jobs."""

    vault = None

    def __init__(self) -> None:
        self.root = council_home() / "worker"
        self.homes, self.caches = self.root / "homes", self.root / "caches"
        self.workspaces, self.jobs = self.root / "workspaces", self.root / "jobs"
        self.bases, self.locks = self.root / "bases", self.root / "locks"
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)
        for folder in (self.homes, self.workspaces, self.jobs, self.bases, self.locks):
            folder.mkdir(exist_ok=True)

    @contextmanager
    def slot_for(self, lease: str, sandbox: Sandbox) -> Iterator["WorkerSlot"]:
        """Locks an empty workspace for the lease, and clears it when the block ends.

        A lease gets the same path whenever that is free, because a CLI finds its conversations by
        path.
        """
        runner = LocalRunner(self.jobs, self.workspaces, sandbox)
        with ExitStack() as stack:
            names = (f"{digest(lease)}-{number}" for number in itertools.count())
            name = stack.enter_context(self._first_free(names))
            number = stack.enter_context(self._first_free(map(str, itertools.count(_FIRST_SLOT))))
            slot = WorkerSlot(self, runner, name, int(number))
            slot.clear()
            stack.callback(slot.clear)
            self._remove_stale(runner)
            for folder in (slot.path, slot.scratch, self.homes / name):
                folder.mkdir(exist_ok=True)
                os.utime(folder)
            yield slot

    def _remove_stale(self, runner: LocalRunner) -> None:
        """Removes what dead workers left, and what has not been used for a week."""
        stale = [file for file in (*self.homes.iterdir(), *self.bases.iterdir()) if _is_old(file)]
        for name in {file.name for file in (*self.workspaces.iterdir(), *stale)}:
            with self._first_free([name]) as free:
                if free:
                    WorkerSlot(self, runner, name, 0).clear()
                    for file in filter(_is_old, (self.homes / name, self.bases / name)):
                        remove(file)

    @contextmanager
    def _first_free(self, names: Iterable[str]) -> Iterator[str]:
        """Locks the first free name for the block and yields it, or yields "" if all are locked."""
        for name in names:
            if lock := locks.try_lock(self.locks / name):
                with lock:
                    yield name
                return
        yield ""


class WorkerSlot:
    """The workspace of one try at a remote job, and the local jobs that run in it."""

    def __init__(self, home: WorkerHome, runner: LocalRunner, name: str, number: int) -> None:
        self._home, self._runner, self._name, self._number = home, runner, name, number
        self.path, self.scratch = home.workspaces / name, home.jobs / name

    def fill(self, job_ref: JobRef) -> list[str]:
        """Unpacks the job's git objects, files and brief. Returns the names of the last two."""
        store, names = BlobStore(), list[str]()
        (objects := git_objects_of(self.path)).mkdir(parents=True, exist_ok=True)
        for blob in job_ref.git_objects:
            with self._base(store, blob) as file:
                check_object_files(archives.unpack(file, objects))
        for blob in job_ref.base:
            with self._base(store, blob) as file:
                names += archives.unpack(file, self.path)
        with store.fetched(job_prefix(job_ref.id), job_ref.brief) as brief:
            ours = archives.unpack(brief, self.path)
        knowledge = (name for name in ours if name.startswith(f"{KNOWLEDGE_FOLDER}/"))
        for name, status in archives.present(self.path, knowledge).items():
            if stat.S_ISREG(status.st_mode):
                (self.path / name).chmod(READ_ONLY)
        return names + ours

    def run(
        self,
        phase: Phase,
        steps: list[Step],
        access: Access | None,
        stopped: threading.Event | None = None,
    ) -> Result:
        """Runs the steps of one phase as a local job, and waits for it.

        Setting `stopped` cancels the job.
        """
        key = f"{self._name}-{phase}"
        if stopped and stopped.is_set():
            return Result("cancelled", [])
        if not steps:
            return Result("exited", [])
        self._runner.forget(key)
        with _cancelled_if_we_die(self._home.jobs / key / "cancel"):
            job, failed_starts = Job(key, self._name, "", steps, access, self._number), 0
            while isinstance(result := self._runner.poll(key), str):
                if result == "unknown":
                    try:
                        self._runner.start(job)
                    except NotStarted as error:  # for example, while this machine is being upgraded
                        if (failed_starts := failed_starts + 1) == _MAX_STARTS:
                            return Result("unstartable", [], message=str(error))
                        time.sleep(_RESTART_SECONDS)
                elif stopped and stopped.is_set():
                    self._runner.cancel(key)
                time.sleep(_POLL_SECONDS)
        return result

    def log(self, phase: Phase, step: int, end: str) -> Path:
        """Returns the path of a step's log. `end` is `out` or `err`."""
        return self._home.jobs / f"{self._name}-{phase}/{step}.{end}"

    def tail(self, step: int, end: Literal["out", "err"]) -> str:
        """Returns the end of the log of a step of the work."""
        text = self._runner.tail(f"{self._name}-{Phase.WORK}", step, end, _TAIL_BYTES)
        return text and f"{text}\n"

    def clear(self) -> None:
        """Ends this slot's local jobs, and removes their folders and the workspace."""
        for key in (f"{self._name}-{phase}" for phase in Phase):
            self._runner.cancel(key)
            self._runner.wait(key)
            self._runner.poll(key)  # polling kills any processes that a dead supervisor left
            self._runner.forget(key)
        remove(self.scratch)
        remove(git_objects_of(self.path))
        remove(self.path)

    def _base(self, store: BlobStore, blob: Blob) -> io.BufferedReader:
        """Opens an archive of the repo's files, downloading it unless it is cached here."""
        kept = self._home.bases / blob.sha256
        with suppress(FileNotFoundError):
            os.utime(kept)
            return kept.open("rb")
        staged = self.scratch / uuid.uuid4().hex
        with store.fetched(BASES, blob) as file, staged.open("wb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
        return staged.replace(kept).open("rb")


@contextmanager
def _cancelled_if_we_die(flag: Path) -> Iterator[None]:
    """Starts a guard process that creates the job's cancel flag if this worker dies.

    A local job normally outlives its starter. This one must not, because another worker will run it
    again.
    """
    argv = [sys.executable, "-I", "-S", "-c", _GUARD, str(flag)]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, **DETACHED
    ) as guard:
        yield
        guard.communicate(b"\n")


def _is_old(file: Path) -> bool:
    with suppress(FileNotFoundError):
        return file.stat().st_mtime < time.time() - _KEEP_SECONDS
    return False
