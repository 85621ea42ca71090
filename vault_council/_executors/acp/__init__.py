"""The ACP driver as a program. The daemon imports this too, so the library loads only on use."""

import sys
from typing import Any

from vault_council._executors import driver
from vault_council._executors.chat.options import Parser
from vault_council._executors.events.emit import Failure, tell_failure
from vault_council._notes.kinds import Executor


def probe_fields(executor: Executor) -> dict[str, Any]:
    """The agent is not started: outside the sandbox, opening a session would run its hooks."""
    if not executor.command:
        return {"installed": False, "mend": "Set `command` in the executor's note."}
    return {"installed": driver.unavailable(executor) is None, "signed_in": None}


def main() -> None:
    import asyncio

    from vault_council._executors.acp.client import Wishes
    from vault_council._executors.acp.session import converse

    parser = Parser()
    parser.add_argument("--no-web", type=bool, default=False)
    parser.add_argument("command", nargs="+")
    try:
        wishes = Wishes(**vars(parser.parse_args()))
        asyncio.run(converse(wishes, sys.stdin.buffer.read().decode()))
    except Failure as failure:
        tell_failure(failure)
        sys.exit(1)
