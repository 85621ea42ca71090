"""A real MCP client on the real `council mcp` process, with calls that block."""

import json
import os
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Chair:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def request(self, method, *arguments, **options):
        return self._portal.call(lambda: getattr(self._client, method)(*arguments, **options))

    def text(self, tool, ok=True, progress=None, **arguments):
        reply = self.request("call_tool", f"council_{tool}", arguments, progress_callback=progress)
        assert reply.is_error != ok, reply.content[0].text
        return reply.content[0].text

    def __call__(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments))

    def until(self, **statuses):
        """Follows the board as a chair would, until the counts are these."""
        board = self("status")
        for _ in range(20):
            if board["counts"] == statuses:
                return board
            board = self("status", since=board["cursor"], wait=10)
        raise AssertionError(board)


@contextmanager
def chairing(*options, server=None, env=None, **client_options):
    server = server or StdioServerParameters(
        command=sys.executable,
        args=["-m", "vault_council", "mcp", *options],
        env=os.environ | (env or {}),
        cwd=os.environ["HOME"],
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **client_options)) as client,
    ):
        yield Chair(portal, client)
