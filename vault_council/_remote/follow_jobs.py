"""Sends and follows remote jobs on a thread, so that the daemon's loop never waits on a network."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import TypeVar

from vault_council._errors import CouncilError
from vault_council._jobs.job import Job, Result
from vault_council._remote import job_records, transfer
from vault_council._remote.blob_store import BlobStore, job_prefix, store_folder
from vault_council._remote.connection import Connection
from vault_council._remote.job_records import Delay, Sent
from vault_council._remote.keep_awake import KeepAwake
from vault_council._remote.messages import Heartbeat, JobRef, JobSpec
from vault_council._state.atomic_write import write_atomically
from vault_council._state.home import Store, VaultHome
from vault_kit.inert import printable
from vault_kit.note import digest

STALL_SECONDS = 10.0  # a worker that is starting, or a server that restarts, is given this long
_POLL_SECONDS = 1.0
_DECLINE_SECONDS = 6  # a worker that is still declining a job does so more often than this
_CANCEL_POLL_SECONDS = 0.1
_CANCEL_WAIT_SECONDS = 30  # how long we wait for a cancelled job's edits
_CLEAN_UP_SECONDS = 2
_COMMAND_SECONDS = 3700  # longer than a setup step, or downloading the repo's files, may take

Value = TypeVar("Value")


class Poller:
    """Runs the event loop that follows remote jobs. It calls `wake` when a job or queue changes."""

    def __init__(self, home: VaultHome, wake: Callable[[], None]) -> None:
        self.home, self.wake, self.connection = home, wake, Connection()
        self.keep_awake = KeepAwake()
        self.cleaning_up: set[object] = set()
        self._rechecked: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def follow(self, id_: str, sent: Sent) -> None:
        """Submits the job if necessary, and follows it until it has ended and is cleaned up."""
        self._spawn(_JobFollower(self, id_, sent).run())

    def recheck(self, delay: Delay) -> None:
        """Marks the queue as unable to take work, and keeps checking it until it can."""
        if delay.queue not in self._rechecked:
            self._rechecked.add(delay.queue)
            job_records.queue_delays(self.home).put(digest(delay.queue), _unconfirmed(delay))
            self._spawn(self._wait_for_worker(delay.queue))

    def close(self) -> None:
        """Stops the thread. The remote jobs keep running, and the next daemon follows them."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _serve(self) -> None:
        async def until_closed() -> None:
            await self._closing.wait()
            deadline = time.monotonic() + _CLEAN_UP_SECONDS
            while self.cleaning_up and time.monotonic() < deadline:
                await asyncio.sleep(0.02)

        with self._runner:
            self._runner.run(until_closed())

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        """Starts a coroutine on the poller's loop. It may be called from any thread."""

        def start() -> None:
            self._tasks.add(task := self._loop.create_task(work))
            task.add_done_callback(self._tasks.discard)

        self._loop.call_soon_threadsafe(start)

    async def _wait_for_worker(self, queue: str) -> None:
        """Keeps the queue's delay up to date, and removes it once the queue can take work."""
        delays = job_records.queue_delays(self.home)
        while unavailable_reason := await self.connection.unavailable_reason(queue):
            if delays.get(digest(queue)) != (
                delay := Delay(why=unavailable_reason, queue=queue, stalled=True)
            ):
                delays.put(digest(queue), delay)
                self.wake()
            await asyncio.sleep(_POLL_SECONDS)
        delays.remove(digest(queue))
        self._rechecked.discard(queue)
        self.wake()


class _JobFollower:
    """Follows one remote job.

    Every step is safe to repeat, so a new daemon starts from the first.
    """

    def __init__(self, poller: Poller, id_: str, sent: Sent) -> None:
        self._poller, self._home, self._connection = poller, poller.home, poller.connection
        self._id, self._sent, self._job = id_, sent, Job.from_json(sent.job)
        self._folder = self._home.jobs / self._job.key
        self._delays = Store(self._folder, Delay)
        self._submitted = self._answered = False
        self._sending: asyncio.Task[JobRef] | None = None
        self._last_error = ""  # why the last step failed
        self._attempt, self._attempt_seen_at = 0, 0.0
        if self._is_wanted() and (delay := job_records.delay_of(self._home, self._job.key)):
            self._delays.put("delay", _unconfirmed(delay))

    async def run(self) -> None:
        """Gets the job's result if it still needs one, and then cleans up."""
        if self._is_wanted():
            result = await self._result_of(self._job, JobSpec.model_validate_json(self._job.order))
            await self._retry(lambda: self._finish(result))
        self._poller.cleaning_up.add(self)
        await self._retry(self._clean_up)
        self._poller.cleaning_up.discard(self)

    def _is_wanted(self) -> bool:
        """Returns whether the job's folder still belongs to this id, and has no result yet."""
        ours = job_records.id_of(self._folder) == self._id and (self._folder / "job.json").exists()
        return ours and not (self._folder / "result.json").exists()

    def _is_cancelled(self) -> bool:
        return (self._folder / "cancel").exists() or not self._folder.exists()

    async def _result_of(self, job: Job, spec: JobSpec) -> Result:
        """Runs the job remotely and downloads what it made, or returns early if it is cancelled."""
        if spec.private and spec.call and not (store_folder() or job_records.unconfigured()):
            why = "the task is local-only, and $COUNCIL_STORE is not a folder"
            return Result("unstartable", [], message=why)
        answer = asyncio.create_task(self._retry(lambda: self._submit_and_wait(job, spec)))
        watching = asyncio.create_task(self._watch(job.queue, spec))
        try:
            self._poller.keep_awake.set_reason(self, True)
            while not (answer.done() or self._is_cancelled()):
                await asyncio.wait([answer], timeout=_CANCEL_POLL_SECONDS)
            watching.cancel()
            if not answer.done():
                await self._cancel_and_wait(answer)
        finally:
            watching.cancel()
            answer.cancel()
            self._poller.keep_awake.set_reason(self, False)
        if not self._answered:
            return Result("cancelled", [])
        places = self._home.workspaces / job.workspace, self._folder

        async def receive() -> Result:
            return await asyncio.to_thread(transfer.receive, self._id, result_json, spec, *places)

        result_json = answer.result()
        while (result := await self._once(receive)) is None and not self._is_cancelled():
            self._show(
                Delay(why=f"waiting, since {self._last_error}", queue=job.queue, stalled=True)
            )
            await asyncio.sleep(_POLL_SECONDS)
        return result or Result("cancelled", [])

    async def _submit_and_wait(self, job: Job, spec: JobSpec) -> str:
        """Uploads and submits the job if necessary, and returns the worker's result as JSON."""
        server = await self._connection.server()
        if (job_ref := self._sent.ticket) is None:
            workspace = self._home.workspaces / job.workspace
            packing = asyncio.to_thread(transfer.send, self._id, job, workspace)
            self._sending = asyncio.create_task(packing)
            job_ref = await asyncio.shield(self._sending)
            sent = Sent(job=self._sent.job, ticket=job_ref)
            job_records.sent_jobs(self._home).put(self._id, sent)
            self._sent = sent
        others = _COMMAND_SECONDS * (1 + len(spec.setup) + len(spec.teardown))
        await server.submit(job_ref, job.queue, others + sum(s.hard_seconds for s in job.steps))
        self._submitted, self._last_error = True, ""
        answer = await server.outcome(self._id)
        self._answered = True
        return answer

    async def _cancel_and_wait(self, answer: "asyncio.Task[str]") -> None:
        """Asks the worker that is running the job, if one is, to stop, and waits for its edits."""
        delay = job_records.delay_of(self._home, self._job.key)
        if not self._sent.ticket or (delay and delay.stalled):
            return
        with suppress(CouncilError, ValueError):
            server = await self._connection.server()
            if (seen := await server.state_of(self._id)).progress or seen.ended:
                await server.cancel(self._id)
                await asyncio.wait([answer], timeout=_CANCEL_WAIT_SECONDS)

    async def _watch(self, queue: str, spec: JobSpec) -> None:
        """Keeps the job's delay and the ends of its logs up to date, until it is cancelled."""
        healthy_at = time.monotonic()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            seen = await self._once(self._read_progress) if self._submitted else None
            progress, worker_problem = seen or (None, "")
            unavailable_reason = (
                None if progress else await self._connection.unavailable_reason(queue)
            )
            trouble = unavailable_reason or worker_problem or (not progress and self._last_error)
            stalled = bool(trouble) and time.monotonic() > healthy_at + STALL_SECONDS
            self._poller.keep_awake.set_reason(self, not stalled)
            if trouble:
                delay = Delay(why=f"waiting, since {trouble}", queue=queue, stalled=stalled)
                if unavailable_reason and stalled and spec.executor:
                    self._poller.recheck(Delay(why=unavailable_reason, queue=queue))
                self._show(delay)
                continue
            healthy_at = time.monotonic()
            busy = Delay(why=f"waiting for a free worker on the queue {queue}", queue=queue)
            self._show(busy if seen and not progress else None)
            if progress and progress.step < spec.steps:
                self._log(f"{progress.step}.out", progress.out.encode())
                self._log(f"{progress.step}.err", progress.err.encode())

    def _log(self, name: str, tail: bytes) -> None:
        """Writes the end of a log until the whole log arrives.

        It writes only changes, so that the file's time says when the job last printed.
        """
        with suppress(OSError):
            if not (file := self._folder / name).exists() or file.read_bytes() != tail:
                file.write_bytes(tail)

    async def _read_progress(self) -> tuple[Heartbeat | None, str]:
        """Returns the latest heartbeat, if there is one, and any problem that a worker reported."""
        seen = await (await self._connection.server()).state_of(self._id)
        self._last_error = ""
        if seen.progress:
            return seen.progress, seen.progress.stuck
        if seen.attempt != self._attempt:
            self._attempt, self._attempt_seen_at = seen.attempt, time.monotonic()
        is_recent = time.monotonic() < self._attempt_seen_at + _DECLINE_SECONDS
        return None, seen.declined if is_recent else ""

    def _show(self, delay: Delay | None) -> None:
        """Records the job's delay, or that it has none, and wakes the daemon on a change."""
        if delay:
            delay = delay.model_copy(update={"why": " ".join(printable(delay.why).split())[:400]})
        if delay != job_records.delay_of(self._home, self._job.key) and self._folder.exists():
            with suppress(OSError):
                if delay:
                    self._delays.put("delay", delay)
                else:
                    self._delays.remove("delay")
            self._poller.wake()

    async def _finish(self, result: Result) -> bool:
        """Writes the result to the job's folder. Returns True, since None would mean a retry."""
        if self._is_wanted():
            self._delays.remove("delay")
            write_atomically(self._folder / "result.json", result.to_json().encode())
            self._poller.wake()
        return True

    async def _clean_up(self) -> bool:
        """Removes the job from the server, the store and our records. Returns True when done."""
        if self._sending:  # a thread cannot be cancelled
            await asyncio.gather(self._sending, return_exceptions=True)
        if self._sent.ticket and not self._answered:
            await (await self._connection.server()).terminate(self._id)
        if self._sent.ticket or self._sending:
            await asyncio.to_thread(lambda: BlobStore().clear(job_prefix(self._id)))
        job_records.sent_jobs(self._home).remove(self._id)
        return True

    async def _retry(self, step: Callable[[], Awaitable[Value]]) -> Value:
        """Calls `step` until it succeeds, and returns its value, which must not be None."""
        while (value := await self._once(step)) is None:
            await asyncio.sleep(_POLL_SECONDS)
        return value

    async def _once(self, step: Callable[[], Awaitable[Value]]) -> Value | None:
        """Calls `step` once. If it fails, this remembers the error and returns None."""
        try:
            return await step()
        except Exception as error:  # any error must be shown as a delay, and not drop the job
            self._last_error = str(error) or type(error).__name__
            return None


def _unconfirmed(delay: Delay) -> Delay:
    """Returns the delay as not stalled, so that `council run` waits until it is checked again."""
    return delay.model_copy(update={"stalled": False})
