"""Runs each try at a remote job in a fresh workspace, with this machine's programs and sandbox."""

import asyncio
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from vault_council._calls.call import step_for
from vault_council._calls.record import ProjectContext
from vault_council._calls.sandbox_policy import SandboxChoice, SandboxPolicy
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._jobs.environment import secrets_in
from vault_council._jobs.job import Access, Result, Step, label_of, shell_steps
from vault_council._remote import allowlist, archives
from vault_council._remote.blob_store import BlobStore, Damaged, Missing, job_prefix
from vault_council._remote.job_records import LEAKED, unconfigured
from vault_council._remote.messages import Blob, Heartbeat, JobRef, JobSpec, RemoteResult
from vault_council._sign_ins.lending import lent_tokens
from vault_council._state.home import sign_ins_folder, this_machine
from vault_council._worker.changes import Baseline
from vault_council._worker.home import Phase, WorkerHome, WorkerSlot
from vault_council._worker.stand_in import WorkerStandIn

_MAX_TEXT_BYTES = 50_000_000
_RETRY_SECONDS = 1
_EDITS_LOST = "\nIf you have already begun on this, you were cut off, and those edits are lost.\n"

Say = Callable[[str], None]
Value = TypeVar("Value")


def work(queue: str, parallel: int, say: Say) -> None:
    """Serves the queue until the worker is stopped, running up to `parallel` jobs at a time."""
    try:
        if lacking := unconfigured():
            raise CouncilError(lacking)
        if not shutil.which("git"):
            raise CouncilError("git is not on PATH")
        from vault_council._worker.serve_queue import serve

        BlobStore().check()
        admit = _JobAdmission(queue, say).admit
        asyncio.run(serve(queue, parallel, admit, partial(say, f"Serving the queue {queue}.")))
    except CouncilError as error:
        raise CouncilError(f"The worker cannot start: {error}.") from None


class _JobAdmission:
    """Decides whether this worker may run a job, and plans how to run it here."""

    def __init__(self, queue: str, say: Say) -> None:
        self._queue, self._say, self._said = queue, say, set[str]()
        self._home = WorkerHome()
        self._sandbox_policy = SandboxPolicy(self._home)

    def admit(self, job_ref: JobRef, again: bool) -> "_RunningJob":
        """Returns the job ready to run, or raises CouncilError to decline it.

        `again` is true if an earlier try at this job began.
        """
        with BlobStore().fetched(job_prefix(job_ref.id), job_ref.order) as file:
            try:
                spec = JobSpec.model_validate_json(file.read())
            except ValidationError:
                raise CouncilError("it cannot read the job; is it the same version?") from None
        if lacking := allowlist.ask_for(spec):
            for text in (each for each in lacking if each not in self._said):
                self._say(f"Waiting for `council allow` on this machine: {text}")
            self._said.update(lacking)
            raise CouncilError("its settings wait for `council allow` on that machine")
        return _RunningJob(job_ref, spec, self._plan(spec, again), self._say)

    def _plan(self, spec: JobSpec, again: bool) -> "_LocalPlan":
        """Turns a job's settings into steps and sandbox rules for this machine."""
        privacy = "local-only" if spec.private else "internal"
        context = ProjectContext(repo=Path(spec.cache), project=spec.project, privacy=privacy)
        shell = own = self._sandbox_policy.of(context)
        steps, call = shell_steps(spec.commands, spec.env), spec.call
        if spec.executor and call:
            if spec.executor.queue != self._queue:
                raise CouncilError(f"{spec.name} is allowed for another queue")
            if call.session.startswith("-") or call.effort.startswith("-"):
                raise Damaged("its session or effort would be read as an option")
            executor = spec.executor.model_copy(update={"queue": ""})
            if why := driver.unavailable(executor):
                raise CouncilError(f"{spec.name} {why}")
            if again and call.session:  # the conversation remembers edits that are now lost
                call = replace(call, prompt=call.prompt + _EDITS_LOST)
            own = self._sandbox_policy.of(
                context, spec.name, executor, read_only=call.read_only, own_setup=call.own_setup
            )
            steps = [step_for(executor, call, own.access)]
        take_slot = partial(self._home.slot_for, spec.lease, self._sandbox_policy.sandbox)
        return _LocalPlan(steps, own, shell.access, take_slot)


@dataclass(frozen=True)
class _LocalPlan:
    """The steps and the sandbox rules with which this machine runs a job."""

    steps: list[Step]
    sandbox: SandboxChoice
    shell: Access | None  # for setup and teardown
    take_slot: Callable[[], AbstractContextManager[WorkerSlot]]


class _RunningJob:
    """One try at an admitted job. `run` blocks, and another thread may call the other methods."""

    def __init__(self, job_ref: JobRef, spec: JobSpec, plan: _LocalPlan, say: Say) -> None:
        self._job_ref, self._spec, self._plan, self._say = job_ref, spec, plan, say
        self._slot: WorkerSlot | None = None
        self._stopped, self._upload_results = threading.Event(), True
        self._stuck = ""

    def stop(self, *, upload_results: bool) -> None:
        """Cancels the job. With `upload_results`, its edits and logs so far are still uploaded."""
        self._upload_results = upload_results
        self._stopped.set()

    def progress(self) -> Heartbeat:
        """Returns the next heartbeat.

        It goes to the server, so a local-only task's has no output.
        """
        if not (slot := self._slot) or self._spec.private:
            return Heartbeat(stuck=self._stuck)
        begun = (n for n in range(len(self._plan.steps)) if slot.log(Phase.WORK, n, "out").exists())
        step = max(begun, default=0)
        out, err = slot.tail(step, "out"), slot.tail(step, "err")
        return Heartbeat(step=step, out=out, err=err, stuck=self._stuck)

    def run(self) -> RemoteResult:
        """Runs the job and returns its result, which is also saved in the store if possible."""
        name = f"{self._spec.name or 'gates'} {self._job_ref.id[:8]}"
        self._say(f"{time.strftime('%X')} {name}: started")
        try:
            with self._plan.take_slot() as slot:
                self._slot = slot
                outcome = self._run_in(slot)
        except (CouncilError, OSError) as error:  # a retry would be paid for, and fail the same way
            outcome = RemoteResult(result=Result("unstartable", [], message=_on_this_worker(error)))
        if outcome.logs:  # the logs are uploaded last, so everything else is in the store
            with suppress(CouncilError):
                BlobStore().save_result(job_prefix(self._job_ref.id), outcome)
        self._say(
            f"{time.strftime('%X')} {name}: {outcome.result.message or outcome.result.ending}"
        )
        return outcome

    def _run_in(self, slot: WorkerSlot) -> RemoteResult:
        """Fills the workspace, runs the job, and then runs teardown whatever the outcome."""
        unpacked = self._with_store(partial(slot.fill, self._job_ref))
        stand_in = WorkerStandIn(slot.path, slot.scratch / "stand-in", self._spec.git)
        stand_in.build([name for name in unpacked if not name.startswith(f"{OUR_FOLDER}/")])
        try:
            outcome = self._set_up_and_work(slot, stand_in, unpacked)
        finally:
            stand_in.reset()
            failed = [
                f"Teardown failed on the worker: {label_of(command)}."
                for command in self._spec.teardown
                for steps in [shell_steps([command], self._spec.env)]
                if not slot.run(Phase.TEARDOWN, steps, self._plan.shell).succeeded
            ]
        caveat = " ".join(filter(None, [self._plan.sandbox.caveat, *failed]))
        result = replace(outcome.result, caveat=caveat, protection=self._plan.sandbox.protection)
        return outcome.model_copy(update={"result": result})

    def _set_up_and_work(
        self, slot: WorkerSlot, stand_in: WorkerStandIn, unpacked: list[str]
    ) -> RemoteResult:
        """Runs setup and then the work, and uploads the changes and the logs."""
        spec, plan = self._spec, self._plan
        setup = slot.run(Phase.SETUP, shell_steps(spec.setup, spec.env), plan.shell, self._stopped)
        if not setup.succeeded:
            return self._failed_setup(slot, setup)
        stand_in.reset()
        baseline = Baseline(slot.path, slot.scratch / "git", unpacked) if spec.edits else None
        result = slot.run(Phase.WORK, plan.steps, plan.sandbox.access, self._stopped)
        result = replace(result, refused=(*setup.refused, *result.refused))
        changes = None
        if baseline and self._upload_results and slot.path.is_dir():
            changes = self._send_changes(slot, baseline)
        streams = product(range(spec.steps), ("out", "err"))
        logs = {f"{step}.{end}": slot.log(Phase.WORK, step, end) for step, end in streams}
        return RemoteResult(result=result, logs=self._send_logs(slot, logs), changes=changes)

    def _failed_setup(self, slot: WorkerSlot, setup: Result) -> RemoteResult:
        """Returns the result of a job whose setup failed or was cancelled."""
        if setup.ending == "cancelled":
            return RemoteResult(result=Result("cancelled", []))
        last = max(len(setup.exit_codes) - 1, 0)
        why = f"setup failed on the worker: {label_of(self._spec.setup[last])}"
        logs = {"0.err" if self._spec.call else "0.out": slot.log(Phase.SETUP, last, "out")}
        result = Result("unstartable", [], setup.seconds, why, refused=setup.refused)
        return RemoteResult(result=result, logs=self._send_logs(slot, logs))

    def _send_logs(self, slot: WorkerSlot, logs: dict[str, Path]) -> Blob | None:
        for name, file in logs.items():
            with suppress(FileNotFoundError):
                file.rename(slot.scratch / name)
        return self._send(slot.scratch, [*logs, LEAKED]) if self._upload_results else None

    def _send(self, root: Path, names: Iterable[str], deleted: Iterable[str] = ()) -> Blob:
        """Packs the files into an archive, and uploads it to the store."""
        with archives.packed(root, names, deleted) as file:
            return self._with_store(lambda: BlobStore().put(job_prefix(self._job_ref.id), file))

    def _with_store(self, step: Callable[[], Value]) -> Value:
        """Calls `step`, retrying while the store is unreachable, since giving up loses the work."""
        while True:
            try:
                value, self._stuck = step(), ""
                return value
            except CouncilError as error:
                self._stuck = _on_this_worker(error)
                if isinstance(error, Damaged | Missing) or self._stopped.wait(_RETRY_SECONDS):
                    raise

    def _send_changes(self, slot: WorkerSlot, baseline: Baseline) -> Blob:
        """Uploads the executor's changes, after searching them for this machine's secrets.

        Secrets in our own folder are masked here. Those in the code are listed for the daemon,
        which does not otherwise know this machine's secrets.
        """
        written, deleted = baseline.changes()
        given = secrets_in([*self._spec.env, *(self._plan.steps[0].env or ())], os.environ)
        keys = [os.fsencode(key) for key in (*given, *lent_tokens(sign_ins_folder()))]
        found = set[bytes]()
        for name, status in archives.present(slot.path, written if keys else ()).items():
            if not (file := slot.path / name).is_symlink() and status.st_size <= _MAX_TEXT_BYTES:
                text = file.read_bytes()
                held = sorted((key for key in keys if key in text), key=len, reverse=True)
                if held and name.startswith(f"{OUR_FOLDER}/"):
                    file.unlink()
                    file.write_bytes(re.sub(b"|".join(map(re.escape, held)), b"[secret]", text))
                else:
                    found.update(held)
        if found:
            (slot.scratch / LEAKED).write_bytes(b"\n".join(found))
        return self._send(slot.path, written, deleted)


def _on_this_worker(error: Exception) -> str:
    """Returns the error's message with this worker's name before it."""
    return f"on the worker {this_machine().name}, {error}"
