"""Takes tries from a queue, and tells Temporal that they live."""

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
from temporalio.worker import Worker

from vault_council._errors import CouncilError
from vault_council._home import this_machine
from vault_council._jobs.job import Result
from vault_council._remote.order import Outcome, Progress, Ticket
from vault_council._remote.store import Damaged, Missing
from vault_council._remote.workflows import DECLINED, TRY, JobWorkflow, Ping, Server

MAX_TRIES = 3
_BEAT = timedelta(seconds=0.5)  # a cancel arrives as the answer to a heartbeat


class Try(Protocol):
    def run(self) -> Outcome: ...

    def progress(self) -> tuple[int, str, str]:
        """The step, and the ends of its stdout and stderr."""

    def stop(self, *, hand_back: bool) -> None: ...


Admit = Callable[[Ticket], Try]  # raises CouncilError to leave the job for later, or for another


async def serve(queue: str, parallel: int, admit: Admit, ready: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM. The tries that then run go back to the queue."""
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    server, stopping = await Server.connect(), asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(parallel))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))

    @activity.defn(name=TRY)
    async def one_try(ticket: str) -> str:
        return (await _try(admit, Ticket.model_validate_json(ticket))).model_dump_json()

    async with Worker(
        server.client,
        task_queue=queue,
        workflows=[JobWorkflow, Ping],
        activities=[one_try],
        max_concurrent_activities=parallel,
        max_cached_workflows=0,  # or a workflow would first wait for the worker that has died
        max_heartbeat_throttle_interval=_BEAT,
    ):
        ready()
        await stopping.wait()


async def _try(admit: Admit, ticket: Ticket) -> Outcome:
    info = activity.info()
    tries = 1 + sum(Progress.model_validate_json(beat).tries for beat in info.heartbeat_details)
    if tries > MAX_TRIES:
        return Outcome(result=Result("lost", [], message=f"{MAX_TRIES} workers failed at it"))
    try:
        work = await asyncio.to_thread(admit, ticket)
    except CouncilError as error:
        # A shared folder can lag, so what is missing is looked for again.
        if isinstance(error, Damaged) or (isinstance(error, Missing) and info.attempt > MAX_TRIES):
            why = f"{error}; do both machines have the same $COUNCIL_STORE?"
            return Outcome(result=Result("unstartable", [], message=why))
        why = f"the worker on {this_machine().name} declines it: {error}"
        raise ApplicationError(why, type=DECLINED) from None
    running, is_wanted = asyncio.create_task(asyncio.to_thread(work.run)), True
    while not running.done():
        step, out, err = work.progress()
        beat = Progress(attempt=info.attempt, tries=tries, step=step, out=out, err=err)
        activity.heartbeat(beat.model_dump_json())
        try:
            await asyncio.wait([running], timeout=_BEAT.total_seconds() / 2)
        except asyncio.CancelledError:
            cause = activity.cancellation_details()
            is_wanted = bool(cause and cause.cancel_requested)
            work.stop(hand_back=is_wanted)
    if not is_wanted:
        with suppress(Exception):
            running.result()
        raise ApplicationError("The worker was stopped, or had been given up for dead.")
    return running.result()
