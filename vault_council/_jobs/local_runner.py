"""Runs jobs on this machine. A job's folder holds all that a later daemon needs to follow it."""

import json
import marshal
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vault_council._jobs import REFRESHING, processes
from vault_council._jobs.environment import environment_for, secrets_in
from vault_council._jobs.job import Job, NotStarted, Result, Step
from vault_council._jobs.log import MAX_LINE_BYTES
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._jobs.start_process import DETACHED
from vault_council._sign_ins import renewer
from vault_council._sign_ins.lending import update_copy
from vault_council._sign_ins.mirror import mirrored_env
from vault_council._sign_ins.refresh import is_due
from vault_council._state import locks

if TYPE_CHECKING:
    from vault_council._jobs.supervisor import PlannedStep

# Without `site`, the supervisor starts faster and can import nothing but the standard library.
_SUPERVISOR = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from vault_council._jobs.supervisor import main; main()"
)
_PACKAGE_PARENT = str(Path(__file__).parents[2])
_MAX_ERROR_CHARACTERS = 300
# This is the supervisor's stderr, so it is locked for exactly as long as the supervisor lives.
LOCK = "supervisor.log"
_REFUSALS = "refused"  # a restricted job's proxy lists hosts in this file


class LocalRunner:
    """Starts a supervisor process for each job, and reads the job's state from its folder.

    `secrets` returns values to mask in every job's logs, besides those in the job's environment.
    """

    def __init__(
        self,
        jobs: Path,
        workspaces: Path,
        sandbox: Sandbox | None = None,
        secrets: Callable[[], Collection[str]] = tuple,
    ) -> None:
        self._sandbox = sandbox
        self._jobs = jobs
        self._workspaces = workspaces
        self._secrets = secrets
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._detached: set[subprocess.Popen[bytes]] = set()  # renewers and the like, to be reaped

    def start(self, job: Job) -> None:
        """Starts the job, unless its key has been started before.

        The supervisor itself marks the job as started, so a crash in here loses no attempt.
        Raises NotStarted, once, if the last supervisor died before the job began.
        """
        folder = self._jobs / job.key
        if (folder / "job.json").exists():
            return
        folder.mkdir(parents=True, exist_ok=True)
        if (lock := locks.try_lock(folder / LOCK)) is None:
            return
        with lock:
            if (folder / "job.json").exists():
                return
            self._raise_last_failure(job.key)
            child = subprocess.Popen(  # started first, so that Python loads while we plan
                [sys.executable, "-I", "-S", "-c", _SUPERVISOR, _PACKAGE_PARENT, str(folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=lock,
                cwd=self._jobs,
                **DETACHED,
            )
        assert child.stdin
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(self._plan(job, folder))
        except BaseException:
            child.wait()
            raise
        self._children[job.key] = child
        self._start_renewer(job, folder)

    def _raise_last_failure(self, key: str) -> None:
        """Raises NotStarted if an earlier supervisor of this key died before the job began."""
        folder = self._jobs / key
        if child := self._children.pop(key, None):
            child.wait()
        # A supervisor that died silently counts too, or it would be restarted for ever.
        error = _supervisor_error(folder) or ("it left no message" if child else "")
        if error:
            os.truncate(folder / LOCK, 0)
            raise NotStarted(error)

    def _start_renewer(self, job: Job, folder: Path) -> None:
        """Starts a process that keeps the job's sign-in fresh, for each step that needs one."""
        for ended in [each for each in list(self._detached) if each.poll() is not None]:
            self._detached.discard(ended)
        for step in job.steps:
            if step.sign_in and step.paid_by != "api-key":
                env = environment_for(step.env or (), os.environ)
                self._detached.add(
                    renewer.start(step.sign_in, env, folder / LOCK, folder / REFRESHING)
                )

    def is_running(self, key: str) -> bool:
        return locks.is_locked(self._jobs / key / LOCK)

    def wait(self, key: str) -> None:
        """Blocks until the job is no longer running."""
        locks.is_locked(self._jobs / key / LOCK, wait=True)

    def poll(self, key: str) -> Result | Literal["running", "unknown"]:
        """Returns the job's result, or "running", or "unknown" if it was never started.

        If the supervisor died without writing a result, this kills the processes that it left.
        """
        folder = self._jobs / key
        if self.is_running(key):
            return "running"
        if not (folder / "job.json").exists():
            return "unknown"
        if child := self._children.pop(key, None):
            child.wait()
        with suppress(FileNotFoundError, ValueError):  # a power cut can leave it empty
            return _with_refusals(
                Result.from_json((folder / "result.json").read_text("utf-8")), folder
            )
        self._end_orphans(folder)
        return Result("lost", [], message=_supervisor_error(folder))

    def cancel(self, key: str) -> None:
        """Asks the job to end, by creating the flag file that its supervisor watches."""
        with suppress(FileNotFoundError):
            (self._jobs / key / "cancel").touch()

    def ended_at(self, key: str) -> float:
        """Returns the time at which the job's result was written, or now if it has none."""
        with suppress(FileNotFoundError):
            return (self._jobs / key / "result.json").stat().st_mtime
        return time.time()

    def forget(self, key: str) -> None:
        """Deletes the folder of a job that has ended, so that its key can be started again."""
        if child := self._children.pop(key, None):
            self._detached.add(child)
        shutil.rmtree(self._jobs / key, ignore_errors=True)

    def log(self, key: str, step: int, stream: Literal["out", "err"] = "out") -> Path:
        return self._jobs / key / f"{step}.{stream}"

    def lines(self, key: str, step: int) -> Iterator[str]:
        """Yields the lines of a step's output, truncating any that is over the length limit."""
        with (
            suppress(FileNotFoundError),
            self.log(key, step).open(encoding="utf-8", errors="replace") as file,
        ):
            is_new = True
            while line := file.readline(MAX_LINE_BYTES):
                if is_new:
                    yield line
                is_new = line.endswith("\n")

    def tail(self, key: str, step: int, stream: Literal["out", "err"], size: int) -> str:
        """Returns the last `size` bytes of a step's log, with a note if there are more."""
        with suppress(FileNotFoundError), self.log(key, step, stream).open("rb") as file:
            skipped = file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            text = file.read().decode(errors="replace").strip()
            return f"[{skipped} earlier bytes are in the log]\n{text}" if skipped else text
        return ""

    def _plan(self, job: Job, folder: Path) -> bytes:
        """Writes the job's input files, and returns the plan to send to its supervisor.

        The plan contains secrets, so it goes through a pipe and is never written to a file.
        """
        inherited, workspace = dict(os.environ), self._workspaces / job.workspace
        given = [setting for step in job.steps for setting in step.env or ()]
        secrets = [os.fsencode(each) for each in {*self._secrets(), *secrets_in(given, inherited)}]
        tokens_file = self._lend_sign_in(job, folder)
        steps = [self._planned(job, step, workspace, inherited) for step in job.steps]
        for number, step in enumerate(job.steps):
            if step.stdin:
                (folder / f"{number}.in").write_bytes(step.stdin.encode(errors="replace"))
        described = replace(job, steps=[Step(step.argv[:1]) for step in job.steps])
        (folder / "job.staged").write_text(described.to_json(), "utf-8")
        paid_by = next((step.paid_by for step in job.steps if step.paid_by), "")
        plan = str(folder), str(workspace), secrets, job.slot, steps, paid_by, tokens_file
        return marshal.dumps(plan)

    def _lend_sign_in(self, job: Job, folder: Path) -> str:
        """Updates the job's copy of the sign-in, and makes the job wait if a refresh is due.

        Returns the path of the file that lists the tokens to mask, or "" if the job is lent none.
        """
        for step in job.steps:
            if step.sign_in:
                lent = update_copy(step.sign_in)
                if step.paid_by != "api-key" and is_due(step.sign_in, lent, time.time()):
                    (folder / REFRESHING).touch()
                return str(step.sign_in.tokens_file)
        return ""

    def _planned(
        self, job: Job, step: Step, workspace: Path, inherited: dict[str, str]
    ) -> "PlannedStep":
        """Returns the step's sandboxed command, its full environment and its time limits."""
        env = environment_for(step.env or (), inherited) | {
            "PWD": str(workspace),
            "COUNCIL_EXECUTOR": "1",
            "COUNCIL_SLOT": str(job.slot),
            "GIT_CEILING_DIRECTORIES": str(workspace.parent),
        }
        argv = step.argv
        if job.access:
            assert self._sandbox
            refusals = self._jobs / job.key / _REFUSALS
            argv = [*self._sandbox.wrapper(job.access, step, workspace, refusals=refusals), *argv]
        elif step.sign_in:
            env |= mirrored_env(step.sign_in)
        return list(argv), env, (step.soft_seconds, step.hard_seconds, step.silent_seconds or inf)

    def _end_orphans(self, folder: Path) -> None:
        """Kills the processes that a dead supervisor recorded and that are still running."""
        with suppress(FileNotFoundError, ValueError):
            recorded = json.loads((folder / "processes.json").read_bytes())
            processes.kill_all({int(pid): started for pid, started in recorded.items()})
            (folder / "processes.json").unlink()


def _with_refusals(result: Result, folder: Path) -> Result:
    with suppress(FileNotFoundError):
        return replace(result, refused=tuple((folder / _REFUSALS).read_text("ascii").split()))
    return result


def _supervisor_error(folder: Path) -> str:
    """Returns the last line that the supervisor printed, which names its exception."""
    with suppress(FileNotFoundError):
        printed = (folder / LOCK).read_text("utf-8", errors="replace")
        return printed.strip().rpartition("\n")[2][:_MAX_ERROR_CHARACTERS]
    return ""
