"""Holds the connection to the Temporal server, and checks whether a queue can take work."""

import asyncio
import time
from typing import TYPE_CHECKING

from vault_council._errors import CouncilError
from vault_council._remote.blob_store import BlobStore
from vault_council._remote.job_records import unconfigured

if TYPE_CHECKING:
    from vault_council._remote.temporal import TemporalClient

_FRESH_SECONDS = 3


def no_worker(queue: str) -> str:
    """Returns the reason that is given for a queue which no worker serves."""
    return f"the queue {queue} has no worker"


class Connection:
    """A shared connection to the Temporal server, which is opened when it is first needed."""

    def __init__(self) -> None:
        self._server: TemporalClient | None = None
        self._connecting = asyncio.Lock()
        self._checks: dict[str, tuple[float, asyncio.Task[str | None]]] = {}

    async def server(self) -> "TemporalClient":
        """Returns the connected client. Raises CouncilError if it cannot connect."""
        if lacking := unconfigured():
            raise CouncilError(lacking)
        from vault_council._remote.temporal import TemporalClient

        async with self._connecting:
            self._server = self._server or await TemporalClient.connect()
            return self._server

    async def unavailable_reason(self, queue: str) -> str | None:
        """Returns why the queue can take no work, or None. A check is reused for a few seconds."""
        began, check = self._checks.get(queue, (0, None))
        if not check or (check.done() and time.monotonic() > began + _FRESH_SECONDS):
            check = asyncio.create_task(self._check(queue))
            self._checks[queue] = time.monotonic(), check
        return await asyncio.shield(check)

    async def _check(self, queue: str) -> str | None:
        try:
            server = await self.server()
            await asyncio.to_thread(lambda: BlobStore().check())
            return None if await server.has_worker(queue) else no_worker(queue)
        except CouncilError as error:
            return str(error)


def queue_unavailable_reason(queue: str) -> str | None:
    """Returns why the queue can take no work, or None. It blocks for up to a few seconds."""
    return asyncio.run(Connection().unavailable_reason(queue))
