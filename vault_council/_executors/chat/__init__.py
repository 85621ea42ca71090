"""The entry point of the tool loop.

The daemon imports this module too, so the libraries are imported only when they are used.
"""

import os
import sys
from typing import Any

from vault_council._executors.chat.command_line import parse
from vault_council._executors.events.own_events import Failure, emit_failure
from vault_council._notes.kinds import Executor


def probe_fields(executor: Executor) -> dict[str, Any]:
    """Returns the fields of a `Probe`, by asking the executor's model server."""
    from vault_council._executors.chat.models import probe

    return probe(executor)


def main() -> None:
    """Runs the tool loop on the prompt on stdin, and prints its events."""
    import asyncio

    from vault_council._executors.chat.choose_model import choose_target
    from vault_council._executors.chat.http_client import ModelServer

    try:
        server = ModelServer(parse(sys.argv[1:], os.environ))
        target = choose_target(server)
        # This import is slow, so it comes after the checks that may refuse the call.
        from vault_council._executors.chat.tool_loop import converse

        asyncio.run(converse(server, target, sys.stdin.buffer.read().decode()))
    except Failure as failure:
        emit_failure(failure)
        sys.exit(1)
