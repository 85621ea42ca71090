"""Starts an ACP agent and takes it through one prompt."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from typing import cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from pydantic import ValidationError

from vault_council import __version__
from vault_council._core.call_outcome import Usage
from vault_council._executors.acp.client import AcpOptions, Client
from vault_council._executors.acp.settings import Opened, configure
from vault_council._executors.acp.usage_and_errors import failure_of, usage_of
from vault_council._executors.events.own_events import Failure, added, emit
from vault_council._jobs.start_process import runnable
from vault_council._resources import render

_GRACE_SECONDS = 1.0  # the supervisor waits two seconds after a cancel
_MAX_REFUSALS = 3
_NO_REPLY = ("", "Info: Operation cancelled by user")  # the latter is Copilot's
_TRANSPORT = {"stderr": None, "limit": 64 * 2**20, "shutdown_timeout": _GRACE_SECONDS / 2}


async def converse(options: AcpOptions, prompt: str) -> None:
    """Starts the agent, sends it the prompt, and emits its reply. Raises `Failure` on an error."""
    # The library logs a traceback for every notification that it does not know.
    logging.getLogger("acp").addHandler(logging.NullHandler())
    logging.getLogger("acp").propagate = False
    client = Client(options)
    with suppress(NotImplementedError):  # Windows has no signals
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, client.stop.set)
    command = runnable(options.command, os.environ)
    try:
        async with acp.spawn_agent_process(
            cast(acp.Client, client), *command, env=os.environ, transport_kwargs=_TRANSPORT
        ) as (agent, _):
            await _AcpSession(agent, client, options).run(prompt)
    except acp.RequestError as error:
        raise failure_of(error.code, str(error), error.data) from error
    except (OSError, ValidationError) as error:
        raise Failure(f"{options.command[0]} did not answer in ACP: {error}") from error
    finally:
        emit(message=client.message.strip(), out_of_turns=client.out_of_turns)


class _AcpSession:
    """One session with a running ACP agent."""

    def __init__(self, agent: ClientSideConnection, client: Client, options: AcpOptions) -> None:
        self._agent = agent
        self._client = client
        self._options = options
        self._id = ""
        self._reported = Usage()

    async def run(self, prompt: str) -> None:
        """Runs the prompt to its end, or cancels it when the client asks to stop."""
        work = asyncio.create_task(self._work(prompt))
        stop = asyncio.create_task(self._client.stop.wait())
        await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
        if not self._client.stop.is_set():
            return work.result()
        # If the agent is still alive, give it a moment to save its session and report usage.
        with suppress(OSError, acp.RequestError, Failure):
            if self._id:
                await self._agent.cancel(self._id)
        with suppress(OSError, acp.RequestError, Failure):
            await asyncio.wait_for(work, _GRACE_SECONDS)
        if not self._client.out_of_turns:
            raise Failure("Stopped.")
        return None

    async def _work(self, prompt: str) -> None:
        """Opens and configures the session, and sends the prompt."""
        self._id, opened = await self._open()
        emit(session=self._id, began=True)
        await configure(self._agent, self._id, opened, self._options)
        self._client.listening = True
        reason = await self._prompt(prompt)
        # Some agents end their turn without a reply when a tool call is refused.
        reminders = _MAX_REFUSALS if self._options.read_only else 0
        for _ in range(reminders):
            if self._client.refused and self._client.message.strip() in _NO_REPLY:
                reason = await self._prompt(render("prompts/read-only-refusal.md"))
        if reason == "max_turn_requests":
            self._client.out_of_turns = True
        elif reason != "end_turn":
            emit(truncated=reason == "max_tokens")
            raise Failure(f"The agent stopped early: {reason}.")

    async def _open(self) -> tuple[str, Opened]:
        """Opens a new session or loads the requested one, and returns its id and description."""
        client_info = schema.Implementation(name="vault-council", version=__version__)
        capabilities = (
            await self._agent.initialize(acp.PROTOCOL_VERSION, None, client_info)
        ).agent_capabilities
        if not (session := self._options.session):
            opened = await self._agent.new_session(os.getcwd())
            return opened.session_id, opened
        if not (capabilities and capabilities.load_session):
            raise Failure("The agent cannot load a conversation.")
        return session, await self._agent.load_session(os.getcwd(), session)

    async def _prompt(self, text: str) -> str:
        """Sends one prompt, records its usage, and returns the agent's reason for stopping."""
        if self._client.stop.is_set():
            return "cancelled"
        self._client.refused, self._client.message = False, ""
        reply = await self._agent.prompt(
            self._id, [schema.TextContentBlock(type="text", text=text)]
        )
        meta = (reply.field_meta or {}).get("usage")
        counts = reply.usage.model_dump(by_alias=True) if reply.usage else meta
        if isinstance(counts, dict) and (usage := usage_of(counts)) != Usage():
            self._reported = added(self._reported, usage)
            self._client.update_usage(
                **vars(self._reported) | {"cost_usd": self._client.usage.cost_usd}
            )
        return reply.stop_reason
