"""The tool loop as a program. The daemon imports this too, so the libraries load only on use."""

import os
import sys
from typing import Any

from vault_council._executors.chat.options import parse
from vault_council._executors.events.emit import Failure, tell_failure
from vault_council._notes.kinds import Executor


def probe_fields(executor: Executor) -> dict[str, Any]:
    from vault_council._executors.chat.models import probe

    return probe(executor)


def main() -> None:
    import asyncio

    from vault_council._executors.chat.choose_model import settle
    from vault_council._executors.chat.http_client import ModelServer

    try:
        server = ModelServer(parse(sys.argv[1:], os.environ))
        target = settle(server)
        from vault_council._executors.chat.tool_loop import (
            converse,  # a refusal need not wait for it
        )

        asyncio.run(converse(server, target, sys.stdin.buffer.read().decode()))
    except Failure as failure:
        tell_failure(failure)
        sys.exit(1)
