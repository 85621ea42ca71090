"""The questions by which each CLI is asked for its usage. None of them calls a model."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any

from vault_council import __version__
from vault_council._core.usage_windows import Window
from vault_council._usage.rules import vendor_replies
from vault_council._usage.rules.vendor_replies import Message

_MAX_MESSAGE_BYTES = 10_000_000


class UsageUnknown(Exception):
    """Says why usage could not be read, in our own words: a CLI's may hold a token."""


@dataclass
class Channel:
    """Exchanges JSON messages with a CLI, over its standard input and output."""

    to_cli: IO[bytes]
    from_cli: IO[bytes]
    token: str = ""  # the long-lived one that the CLI was started with, if any
    has_headers: bool = False  # each message follows its `Content-Length`, and is not one line

    def send(self, message: Message) -> None:
        body = json.dumps(message).encode()
        header = b"Content-Length: %d\r\n\r\n" % len(body)
        self.to_cli.write(header + body if self.has_headers else body + b"\n")
        self.to_cli.flush()

    def receive(self, is_wanted: Callable[[Message], bool]) -> Message:
        """Returns the first message that is wanted, and skips whatever else the CLI prints."""
        while line := self.from_cli.readline(_MAX_MESSAGE_BYTES):
            if self.has_headers and line.lower().startswith(b"content-length:"):
                self.from_cli.readline()
                line = self.from_cli.read(min(int(line.partition(b":")[2]), _MAX_MESSAGE_BYTES))
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if isinstance(message, dict) and is_wanted(message):
                return message
        raise UsageUnknown("its CLI ended without an answer")

    def call(self, method: str, params: Message | None) -> Any:
        """Makes a JSON-RPC call, and returns its result."""
        self.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        reply = self.receive(lambda each: each.get("id") == method and "method" not in each)
        if "error" in reply:
            raise UsageUnknown("its CLI could not get the figures")
        return reply["result"]


def _codex(channel: Channel) -> Iterable[Window]:
    channel.call("initialize", {"clientInfo": {"name": "vault-council", "version": __version__}})
    return vendor_replies.codex_windows(channel.call("account/rateLimits/read", None))


def _claude(channel: Channel) -> Iterable[Window]:
    # Without `skip_behaviors` it would read through the person's recent conversations.
    request = {"subtype": "get_usage", "skip_behaviors": True}
    channel.send({"type": "control_request", "request_id": "usage", "request": request})
    reply = channel.receive(lambda each: each.get("type") == "control_response")["response"]
    answer = reply.get("response") or {}
    if answer.get("rate_limits_available") is False:
        raise UsageUnknown("Claude Code gives none for this kind of sign-in")
    if not answer.get("rate_limits"):
        raise UsageUnknown("its CLI could not get the figures")
    return vendor_replies.claude_windows(answer)


def _grok(channel: Channel) -> Iterable[Window]:
    channel.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
    return vendor_replies.grok_windows(channel.call("_x.ai/billing", {}))


def _copilot(channel: Channel) -> Iterable[Window]:
    channel.has_headers = True
    # Unless the token is named again here, it answers from a cache on disk.
    quota = channel.call("account.getQuota", {"gitHubToken": channel.token})
    return vendor_replies.copilot_windows(quota, channel.call("account.getCurrentAuth", {}))


PROTOCOLS: Mapping[str, Callable[[Channel], Iterable[Window]]] = {
    "codex": _codex,
    "claude": _claude,
    "grok": _grok,
    "copilot": _copilot,
}
