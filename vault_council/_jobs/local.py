"""Runs jobs on this machine. Each has a folder, which is all that a later daemon needs."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from vault_council._jobs import processes
from vault_council._jobs.job import Job, Result
from vault_council._jobs.sandbox import Sandbox

# Without `site`, the supervisor starts faster and can import nothing but the standard library.
_SUPERVISOR = (
    "import sys; sys.path.append(sys.argv.pop(1));"
    "from vault_council._jobs.supervisor import main; main()"
)
_PACKAGE_PARENT = str(Path(__file__).parents[2])


class LocalRunner:
    def __init__(self, jobs: Path, workspaces: Path, sandbox: Sandbox | None = None) -> None:
        self._sandbox = sandbox
        self._jobs = jobs
        self._workspaces = workspaces
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, job: Job) -> None:
        folder = self._jobs / job.key
        folder.mkdir(parents=True, exist_ok=True)
        # The supervisor inherits this lock, and so holds it for exactly as long as it lives.
        with (folder / "alive").open("w") as alive:
            if (folder / "job.json").exists():
                return
            (folder / "wrappers.json").write_text(json.dumps(self._wrappers(job)))
            fcntl.flock(alive, fcntl.LOCK_EX)
            (folder / "job.json").write_text(job.to_json(), "utf-8")
            argv = [_PACKAGE_PARENT, str(folder), str(self._workspaces / job.workspace)]
            with (folder / "supervisor.log").open("w") as log:
                self._children[job.key] = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _SUPERVISOR, *argv],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=folder,
                    pass_fds=[alive.fileno()],
                    start_new_session=True,
                )

    def is_running(self, key: str) -> bool:
        try:
            with (self._jobs / key / "alive").open() as alive:
                fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def poll(self, key: str) -> Result | Literal["running", "unknown"]:
        folder = self._jobs / key
        if not (folder / "job.json").exists():
            return "unknown"
        if self.is_running(key):
            return "running"
        if child := self._children.pop(key, None):
            child.wait()
        with suppress(FileNotFoundError, ValueError):  # a power cut can leave it empty
            return Result.from_json((folder / "result.json").read_text("utf-8"))
        self._end_orphans(folder)
        return Result("lost", [])

    def cancel(self, key: str) -> None:
        with suppress(FileNotFoundError):
            (self._jobs / key / "cancel").touch()

    def ended_at(self, key: str) -> float:
        with suppress(FileNotFoundError):
            return (self._jobs / key / "result.json").stat().st_mtime
        return time.time()

    def forget(self, key: str) -> None:
        """Of a job that has ended. Its key can then be started again."""
        shutil.rmtree(self._jobs / key, ignore_errors=True)

    def log(self, key: str, step: int, stream: Literal["out", "err"] = "out") -> Path:
        return self._jobs / key / f"{step}.{stream}"

    def lines(self, key: str, step: int) -> Iterator[str]:
        with (
            suppress(FileNotFoundError),
            self.log(key, step).open(encoding="utf-8", errors="replace") as file,
        ):
            yield from file

    def tail(self, key: str, step: int, stream: Literal["out", "err"], size: int) -> str:
        with suppress(FileNotFoundError), self.log(key, step, stream).open("rb") as file:
            skipped = file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            text = file.read().decode(errors="replace").strip()
            return f"[{skipped} earlier bytes are in the log]\n{text}" if skipped else text
        return ""

    def _wrappers(self, job: Job) -> list[list[str]]:
        if job.access is None:
            return []
        assert self._sandbox
        workspace = self._workspaces / job.workspace
        return [self._sandbox.wrapper(job.access, step, workspace) for step in job.steps]

    def _end_orphans(self, folder: Path) -> None:
        with suppress(FileNotFoundError, ValueError):
            recorded = json.loads((folder / "processes.json").read_bytes())
            processes.kill_all({int(pid): started for pid, started in recorded.items()})
            (folder / "processes.json").unlink()
