"""The entry point of the ACP driver.

The daemon imports this module too, so the ACP library is imported only when the driver runs.
"""

import sys
from typing import Any

from vault_council._executors import driver
from vault_council._executors.chat.command_line import Parser
from vault_council._executors.events.own_events import Failure, emit_failure
from vault_council._notes.kinds import Executor


def probe_fields(executor: Executor) -> dict[str, Any]:
    """Returns the fields of a `Probe` for an ACP executor.

    The agent is not started, because opening a session would run its hooks outside the sandbox.
    """
    if not executor.command:
        return {"installed": False, "fix": "Set `command` in the executor's note."}
    return {"installed": driver.unavailable(executor) is None, "signed_in": None}


def main() -> None:
    """Sends the prompt on stdin to the agent that the arguments name, and prints its events."""
    import asyncio

    from vault_council._executors.acp.client import AcpOptions
    from vault_council._executors.acp.session import converse

    parser = Parser()
    parser.add_argument("--no-web", type=bool, default=False)
    parser.add_argument("command", nargs="+")
    try:
        options = AcpOptions(**vars(parser.parse_args()))
        asyncio.run(converse(options, sys.stdin.buffer.read().decode()))
    except Failure as failure:
        emit_failure(failure)
        sys.exit(1)
