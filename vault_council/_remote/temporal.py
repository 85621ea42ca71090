"""Defines our Temporal workflows and client. Temporal queues, times out, retries and cancels."""

import asyncio
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from temporalio import workflow
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import RetryPolicy, WorkflowIDReusePolicy
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from vault_council._errors import CouncilError
from vault_council._jobs.job import Result
from vault_council._remote.messages import Heartbeat, JobRef, RemoteResult

TRY = "council-try"
DECLINED = "Declined"
# A worker counts as dead after this long without a heartbeat. A silent machine may be given the
# next try too, so twice this time must stay under half a minute.
_DEAD_AFTER = timedelta(seconds=12)
_RPC_TIMEOUT = timedelta(seconds=4)
_UNREACHABLE = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED)
# There is no limit, because a worker may decline for days. Workers count the tries that began.
_RETRIES = RetryPolicy(maximum_interval=timedelta(seconds=3))


@workflow.defn(name="council-job", sandboxed=False)
class JobWorkflow:
    """The workflow of one job: a single activity, which is retried until a worker finishes it."""

    @workflow.run
    async def run(self, job_ref: str, seconds: float) -> str:
        outcome: str = await workflow.execute_activity(
            TRY,
            job_ref,
            result_type=str,
            start_to_close_timeout=timedelta(seconds=seconds),
            heartbeat_timeout=_DEAD_AFTER,
            retry_policy=_RETRIES,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return outcome


@workflow.defn(name="council-ping", sandboxed=False)
class Ping:
    """An empty workflow that shows whether a queue has a worker.

    Even a busy worker answers it. Temporal's own list of pollers is no use for this, because it
    keeps dead workers for minutes.
    """

    @workflow.run
    async def run(self) -> None:
        pass


@dataclass(frozen=True)
class WorkflowState:
    """What the server knows about the state of one job."""

    progress: Heartbeat | None = None  # set if a worker is running the job
    declined: str = ""  # the reason given by the last worker to decline it, however long ago
    attempt: int = 0
    ended: bool = False


class TemporalClient:
    """The calls that we make to the Temporal server. They raise CouncilError if it fails."""

    def __init__(self, client: Client) -> None:
        self.client = client

    @classmethod
    async def connect(cls) -> "TemporalClient":
        """Connects with Temporal's own settings, such as $TEMPORAL_ADDRESS."""
        try:
            settings = ClientConfig.load_client_connect_config()
            connecting = Client.connect(**settings, runtime=_quiet_runtime())
            client = await asyncio.wait_for(connecting, _RPC_TIMEOUT.total_seconds())
            namespace = DescribeNamespaceRequest(namespace=client.namespace)
            await client.workflow_service.describe_namespace(namespace, timeout=_RPC_TIMEOUT)
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise _failure(error) from None
        return cls(client)

    async def submit(self, job_ref: JobRef, queue: str, seconds: float) -> None:
        """Starts the job's workflow. Submitting it again does nothing, even after it has ended."""
        with _translating_errors(), suppress(WorkflowAlreadyStartedError):
            await self.client.start_workflow(
                JobWorkflow.run,
                args=[job_ref.model_dump_json(), seconds],
                id=_workflow_id(job_ref.id),
                task_queue=queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                rpc_timeout=_RPC_TIMEOUT,
            )

    async def outcome(self, id_: str) -> str:
        """Waits for the job to end, and returns its RemoteResult as JSON."""
        with _translating_errors():
            try:
                return str(await self.client.get_workflow_handle(_workflow_id(id_)).result())
            except WorkflowFailureError as error:
                ended = Result("lost", [], message=f"its workflow ended ({error.cause})")
                return RemoteResult(result=ended).model_dump_json()

    async def state_of(self, id_: str) -> WorkflowState:
        """Returns the job's current state, without waiting for it to end."""
        with _translating_errors():
            handle = self.client.get_workflow_handle(_workflow_id(id_))
            described = await handle.describe(rpc_timeout=_RPC_TIMEOUT)
        for pending in described.raw_description.pending_activities:
            if pending.state != PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED:
                for heartbeat in await self.client.data_converter.decode(
                    pending.heartbeat_details.payloads
                ):
                    if (
                        progress := Heartbeat.model_validate_json(heartbeat)
                    ).attempt == pending.attempt:
                        return WorkflowState(progress)
            if pending.last_failure.application_failure_info.type == DECLINED:
                return WorkflowState(declined=pending.last_failure.message, attempt=pending.attempt)
        return WorkflowState(ended=described.close_time is not None)

    async def cancel(self, id_: str) -> None:
        """Asks the job's worker to stop, and to send back what it has done so far."""
        with _translating_errors(), _if_it_runs():
            await self.client.get_workflow_handle(_workflow_id(id_)).cancel(
                rpc_timeout=_RPC_TIMEOUT
            )

    async def terminate(self, id_: str) -> None:
        """Ends the job without needing a worker.

        One that is running it stops, and sends nothing.
        """
        with _translating_errors(), _if_it_runs():
            handle = self.client.get_workflow_handle(_workflow_id(id_))
            await handle.terminate(rpc_timeout=_RPC_TIMEOUT)

    async def has_worker(self, queue: str) -> bool:
        """Returns whether a worker on this queue answers within a few seconds."""
        with _translating_errors(), suppress(WorkflowFailureError):
            await self.client.execute_workflow(
                Ping.run,
                id=f"council-ping-{uuid.uuid4().hex}",
                task_queue=queue,
                execution_timeout=_RPC_TIMEOUT,
                rpc_timeout=_RPC_TIMEOUT * 2,
            )
            return True
        return False


@cache
def _quiet_runtime() -> Runtime:
    """Returns a runtime that logs nothing.

    The default one logs each retry of a failed connection.
    """
    return Runtime(telemetry=TelemetryConfig(logging=None))


def _workflow_id(id_: str) -> str:
    return f"council-{id_}"


@contextmanager
def _if_it_runs() -> Iterator[None]:
    """Ignores the error that says that a workflow has ended or does not exist."""
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise


@contextmanager
def _translating_errors() -> Iterator[None]:
    """Turns an error from the server into a CouncilError."""
    try:
        yield
    except RPCError as error:
        raise _failure(error) from None


def _failure(error: Exception) -> CouncilError:
    """Returns a CouncilError that says whether the server is unreachable, or cannot be used."""
    detail = "it refuses connections" if "refused" in str(error) else str(error) or "no answer"
    if isinstance(error, RPCError):
        is_unreachable = error.status in _UNREACHABLE
    else:
        is_unreachable = isinstance(error, RuntimeError | TimeoutError)
    address, state = (
        os.getenv("TEMPORAL_ADDRESS"),
        "is unreachable" if is_unreachable else "cannot be used",
    )
    return CouncilError(f"the Temporal server at {address} {state} ({detail[:200].rstrip('.')})")
