"""Takes jobs from a Temporal queue, and sends heartbeats while they run."""

import asyncio
import logging
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Protocol

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from vault_council._jobs.job import Result
from vault_council._remote.blob_store import BlobStore, Damaged, Missing, job_prefix
from vault_council._remote.messages import Heartbeat, JobRef, RemoteResult
from vault_council._remote.temporal import DECLINED, TRY, JobWorkflow, Ping, TemporalClient
from vault_council._state.home import this_machine

MAX_TRIES = 3
_HEARTBEAT_INTERVAL = timedelta(seconds=0.5)  # a cancel arrives as the answer to a heartbeat
# Temporal Cloud bills each heartbeat. This is half the time after which a worker counts as dead.
_CLOUD_HEARTBEAT_INTERVAL = timedelta(seconds=6)
_CLOUD_DOMAINS = (".tmprl.cloud", ".api.temporal.io")
_SLOW_ADMISSION_SECONDS = 2


class AdmittedJob(Protocol):
    """A job that this worker has agreed to run."""

    def run(self) -> RemoteResult:
        """Runs the job to its end, and returns its result."""

    def progress(self) -> Heartbeat:
        """Returns the heartbeat to send now."""

    def stop(self, *, upload_results: bool) -> None:
        """Cancels the job. With `upload_results`, its edits and logs so far are still uploaded."""


# The second argument says whether an earlier try began. The function raises an exception to leave
# the job for later, or for another worker.
Admit = Callable[[JobRef, bool], AdmittedJob]


async def serve(queue: str, parallel: int, admit: Admit, ready: Callable[[], None]) -> None:
    """Serves the queue until SIGINT or SIGTERM.

    Jobs that are still running go back to the queue.
    """
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    server, stopping = await TemporalClient.connect(), asyncio.Event()
    loop, address = asyncio.get_running_loop(), server.client.service_client.config.target_host
    loop.set_default_executor(ThreadPoolExecutor(parallel))

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # so that a second signal does not wait for teardown
        loop.call_soon_threadsafe(stopping.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)

    @activity.defn(name=TRY)
    async def one_try(job_ref: str) -> str:
        return (await _try(admit, job_ref)).model_dump_json()

    async with Worker(
        server.client,
        task_queue=queue,
        workflows=[JobWorkflow, Ping],
        activities=[one_try],
        max_concurrent_activities=parallel,
        max_cached_workflows=0,  # or a workflow would first wait for the worker that has died
        # If this machine goes silent, each poll that it left open holds up one task for a while.
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
        max_heartbeat_throttle_interval=heartbeat_interval(address),
    ):
        ready()
        await stopping.wait()


def heartbeat_interval(address: str) -> timedelta:
    """Returns the shortest time between two heartbeats that are sent to the server at `address`."""
    host = address.lower().rsplit(":", 1)[0]
    return _CLOUD_HEARTBEAT_INTERVAL if host.endswith(_CLOUD_DOMAINS) else _HEARTBEAT_INTERVAL


async def _admitted(admit: Admit, job_ref: JobRef, tries: int) -> AdmittedJob:
    """Admits the job, sending heartbeats meanwhile, because a CLI's first check can be slow."""
    admitting = asyncio.create_task(asyncio.to_thread(admit, job_ref, tries > 1))
    heartbeat = Heartbeat(attempt=activity.info().attempt, tries=tries - 1)
    while not (await asyncio.wait([admitting], timeout=_SLOW_ADMISSION_SECONDS))[0]:
        activity.heartbeat(heartbeat.model_dump_json())
    return admitting.result()


async def _try(admit: Admit, text: str) -> RemoteResult:
    """Makes one try at a job, unless the store already has its result.

    Raises ApplicationError, which makes Temporal retry, if this worker declines or is stopped.
    """
    info = activity.info()
    tries = 1 + sum(
        Heartbeat.model_validate_json(heartbeat).tries for heartbeat in info.heartbeat_details
    )
    try:
        job_ref = JobRef.model_validate_json(text)
        if done := await asyncio.to_thread(
            lambda: BlobStore().saved_result(job_prefix(job_ref.id))
        ):
            return done
        if tries > MAX_TRIES:
            why = f"its worker was lost {MAX_TRIES} times"
            return RemoteResult(result=Result("lost", [], message=why))
        work = await _admitted(admit, job_ref, tries)
    except Exception as error:  # any error is retried for ever, so the person must be shown it
        # A shared folder can lag, so a missing file is retried a few times.
        if isinstance(error, Damaged) or (isinstance(error, Missing) and info.attempt > MAX_TRIES):
            why = f"{error}; do both machines have the same $COUNCIL_STORE?"
            return RemoteResult(result=Result("unstartable", [], message=why))
        why = f"the worker on {this_machine().name} declines it: {error}"
        raise ApplicationError(why, type=DECLINED) from None
    running, is_wanted = asyncio.create_task(asyncio.to_thread(work.run)), True
    while not running.done():
        heartbeat = work.progress().model_copy(update={"attempt": info.attempt, "tries": tries})
        activity.heartbeat(heartbeat.model_dump_json())
        try:
            await asyncio.wait([running], timeout=_HEARTBEAT_INTERVAL.total_seconds() / 2)
        except asyncio.CancelledError:
            cause = activity.cancellation_details()
            is_wanted = bool(cause and cause.cancel_requested)
            work.stop(upload_results=is_wanted)
    if not is_wanted:
        with suppress(Exception):
            running.result()
        raise ApplicationError("The worker was stopped, or the server had timed it out.")
    return running.result()
