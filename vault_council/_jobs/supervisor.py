"""Runs one job, detached from the daemon: owns its deadlines, and writes its result atomically."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from vault_council._jobs import ports, processes
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Ending, Job, Result, Step

_POLL_SECONDS = 0.05
_CENSUS_SECONDS = 1.0
_GRACE_SECONDS = 2.0


class Supervisor:
    def __init__(self, folder: str, workspace: str) -> None:
        self._folder = folder
        self._workspace = workspace
        self._known: processes.Processes = {}
        with open(f"{folder}/wrappers.json", encoding="utf-8") as file:
            self._wrappers: list[list[str]] = json.load(file)

    def run(self) -> None:
        with open(f"{self._folder}/job.json", encoding="utf-8") as file:
            job = Job.from_json(file.read())
        processes.adopt_orphans()
        port, self._reservation = ports.reserve(job.slot)
        self._given = {"COUNCIL_SLOT": str(job.slot), "COUNCIL_PORT": str(port)}
        began, codes, message = time.monotonic(), list[int](), ""
        ending: Ending = "exited"
        for number, step in enumerate(job.steps):
            try:
                child = self._spawn(number, step)
            except (OSError, ValueError) as error:
                ending, message = "unstartable", str(error)
                break
            ending = self._wait(child, number, step)
            processes.kill_all(self._known, os.getpid())  # a server left running, for one
            codes.append(child.wait())
            if ending != "exited" or codes[-1]:
                break
        result = Result(ending, codes, round(time.monotonic() - began, 2), message)
        self._write("result.json", result.to_json())

    def _spawn(self, number: int, step: Step) -> "subprocess.Popen[bytes]":
        stem = f"{self._folder}/{number}"
        environment = environment_for(step.env or (), os.environ) | {
            **self._given,
            "PWD": self._workspace,
            "COUNCIL_EXECUTOR": "1",
            "GIT_CEILING_DIRECTORIES": os.path.dirname(self._workspace),
        }
        wrapper = self._wrappers[number] if self._wrappers else []
        with open(f"{stem}.in", "w", encoding="utf-8") as prompt:
            prompt.write(step.stdin)
        with (
            open(f"{stem}.in", "rb") as stdin,
            open(f"{stem}.out", "wb") as stdout,
            open(f"{stem}.err", "wb") as stderr,
        ):
            return subprocess.Popen(
                [*wrapper, *step.argv],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self._workspace,
                env=environment,
                start_new_session=True,  # so that `kill 0` in a script spares the supervisor
            )

    def _wait(self, child: "subprocess.Popen[bytes]", number: int, step: Step) -> Ending:
        began = time.monotonic()  # this clock stands still while the machine sleeps
        kill_at, census_at = began + step.hard_seconds, began
        printed, printed_at = 0, began
        ending: Ending = "exited"
        while child.poll() is None and (now := time.monotonic()) < kill_at:
            if now >= census_at:
                self._census()
                census_at = now + _CENSUS_SECONDS
            if (size := self._printed(number)) != printed:
                printed, printed_at = size, now
            before = ending
            if os.path.exists(f"{self._folder}/cancel"):
                ending = "cancelled"
            elif ending == "exited" and now >= began + step.soft_seconds:
                ending = "timeout"
            elif ending == "exited" and now - printed_at > (step.silent_seconds or float("inf")):
                ending = "silent"
            if ending != before:
                processes.send(self._census(), signal.SIGTERM)
                kill_at = kill_at if ending == "timeout" else min(kill_at, now + _GRACE_SECONDS)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
        return "timeout" if ending == "exited" and child.returncode is None else ending

    def _printed(self, number: int) -> int:
        with suppress(OSError):
            return sum(os.path.getsize(f"{self._folder}/{number}.{end}") for end in ("out", "err"))
        return 0

    def _census(self) -> processes.Processes:
        """Records the tree, so that it can be ended even if this process is killed."""
        found = processes.descendants(self._known, os.getpid())
        if found != self._known:
            self._known = found
            with suppress(OSError):  # a full disk must not leave the job unsupervised
                self._write("processes.json", json.dumps(found))
        return found

    def _write(self, name: str, text: str) -> None:
        with open(f"{self._folder}/{name}.tmp", "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(file.name, f"{self._folder}/{name}")


def main() -> None:
    Supervisor(*sys.argv[1:]).run()
