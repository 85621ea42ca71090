"""All that we ask of Temporal: it queues, times out, retries and cancels."""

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
# Without a heartbeat. A machine that has gone silent may be handed the next try too, and it is
# twice this that must stay under half a minute.
_DEAD_AFTER = timedelta(seconds=12)
_PATIENCE = timedelta(seconds=4)
_AWAY = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED)
# With no limit, since a worker may decline for days. Workers count the tries that really began.
_RETRIES = RetryPolicy(maximum_interval=timedelta(seconds=3))


@workflow.defn(name="council-job", sandboxed=False)
class JobWorkflow:
    @workflow.run
    async def run(self, ticket: str, seconds: float) -> str:
        outcome: str = await workflow.execute_activity(
            TRY,
            ticket,
            result_type=str,
            start_to_close_timeout=timedelta(seconds=seconds),
            heartbeat_timeout=_DEAD_AFTER,
            retry_policy=_RETRIES,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return outcome


@workflow.defn(name="council-ping", sandboxed=False)
class Ping:
    """Even a busy worker answers. Temporal's own list of pollers keeps the dead for minutes."""

    @workflow.run
    async def run(self) -> None:
        pass


@dataclass(frozen=True)
class Seen:
    progress: Heartbeat | None = None  # if a worker is at it
    declined: str = ""  # by the last worker that was offered it, however long ago
    attempt: int = 0
    ended: bool = False


class TemporalClient:
    def __init__(self, client: Client) -> None:
        self.client = client

    @classmethod
    async def connect(cls) -> "TemporalClient":
        """With Temporal's own settings: $TEMPORAL_ADDRESS, $TEMPORAL_API_KEY, $TEMPORAL_TLS_…"""
        try:
            settings = ClientConfig.load_client_connect_config()
            connecting = Client.connect(**settings, runtime=_quiet_runtime())
            client = await asyncio.wait_for(connecting, _PATIENCE.total_seconds())
            namespace = DescribeNamespaceRequest(namespace=client.namespace)
            await client.workflow_service.describe_namespace(namespace, timeout=_PATIENCE)
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise _failure(error) from None
        return cls(client)

    async def submit(self, ticket: JobRef, queue: str, seconds: float) -> None:
        """A second time does nothing, even after the first has ended."""
        with _reaching(), suppress(WorkflowAlreadyStartedError):
            await self.client.start_workflow(
                JobWorkflow.run,
                args=[ticket.model_dump_json(), seconds],
                id=_workflow_id(ticket.id),
                task_queue=queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                rpc_timeout=_PATIENCE,
            )

    async def outcome(self, id_: str) -> str:
        with _reaching():
            try:
                return str(await self.client.get_workflow_handle(_workflow_id(id_)).result())
            except WorkflowFailureError as error:
                ended = Result("lost", [], message=f"its workflow ended ({error.cause})")
                return RemoteResult(result=ended).model_dump_json()

    async def look(self, id_: str) -> Seen:
        with _reaching():
            handle = self.client.get_workflow_handle(_workflow_id(id_))
            described = await handle.describe(rpc_timeout=_PATIENCE)
        for pending in described.raw_description.pending_activities:
            if pending.state != PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED:
                for beat in await self.client.data_converter.decode(
                    pending.heartbeat_details.payloads
                ):
                    if (progress := Heartbeat.model_validate_json(beat)).attempt == pending.attempt:
                        return Seen(progress)
            if pending.last_failure.application_failure_info.type == DECLINED:
                return Seen(declined=pending.last_failure.message, attempt=pending.attempt)
        return Seen(ended=described.close_time is not None)

    async def cancel(self, id_: str) -> None:
        """Its worker stops, and hands back what has been done."""
        with _reaching(), _if_it_runs():
            await self.client.get_workflow_handle(_workflow_id(id_)).cancel(rpc_timeout=_PATIENCE)

    async def withdraw(self, id_: str) -> None:
        """Needs no worker. One that is at it stops, and hands back nothing."""
        with _reaching(), _if_it_runs():
            handle = self.client.get_workflow_handle(_workflow_id(id_))
            await handle.terminate(rpc_timeout=_PATIENCE)

    async def is_served(self, queue: str) -> bool:
        with _reaching(), suppress(WorkflowFailureError):
            await self.client.execute_workflow(
                Ping.run,
                id=f"council-ping-{uuid.uuid4().hex}",
                task_queue=queue,
                execution_timeout=_PATIENCE,
                rpc_timeout=_PATIENCE * 2,
            )
            return True
        return False


@cache
def _quiet_runtime() -> Runtime:
    """While the server is away, the usual one fills the terminal with its retries."""
    return Runtime(telemetry=TelemetryConfig(logging=None))


def _workflow_id(id_: str) -> str:
    return f"council-{id_}"


@contextmanager
def _if_it_runs() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        raise _failure(error) from None


def _failure(error: Exception) -> CouncilError:
    said = "it refuses connections" if "refused" in str(error) else str(error) or "no answer"
    if isinstance(error, RPCError):
        is_away = error.status in _AWAY
    else:
        is_away = isinstance(error, RuntimeError | TimeoutError)
    address, state = (
        os.getenv("TEMPORAL_ADDRESS"),
        "is unreachable" if is_away else "cannot be used",
    )
    return CouncilError(f"the Temporal server at {address} {state} ({said[:200].rstrip('.')})")
