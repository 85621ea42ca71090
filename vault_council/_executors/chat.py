"""The tool loop as a program. The daemon imports this too, so the libraries load only on use."""

import os
import sys
from typing import Any

from vault_council._executors.chat_options import parse
from vault_council._executors.chat_output import Failure, tell_failure
from vault_council._notes.kinds import Executor


def probe_fields(executor: Executor) -> dict[str, Any]:
    from vault_council._executors.chat_models import probe

    return probe(executor)


def main() -> None:
    import asyncio

    from vault_council._executors.chat_server import Server
    from vault_council._executors.chat_target import settle

    try:
        server = Server(parse(sys.argv[1:], os.environ))
        target = settle(server)
        from vault_council._executors.chat_loop import converse  # a refusal need not wait for it

        asyncio.run(converse(server, target, sys.stdin.buffer.read().decode()))
    except Failure as failure:
        tell_failure(failure)
        sys.exit(1)


if __name__ == "__main__":
    main()
