"""Parses the tool loop's arguments, and works out the address of the model server."""

import argparse
import ipaddress
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import urlsplit

from vault_council._executors.events.own_events import Failure

KEY_NAMES = ("OPENAI_API_KEY", "OPENROUTER_API_KEY")
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Options:
    """The command-line options of the tool loop, with the server's address and API key."""

    server: str
    base: str  # the address of the OpenAI-compatible API, including its `/v1`
    model: str
    context: int | None
    effort: str
    session: str
    max_turns: int
    read_only: bool
    local_only: bool
    schema: dict[str, Any] | None  # of the reply
    key: str = field(repr=False)

    @property
    def root(self) -> str:
        """Returns the address without `/v1`, which is where a server's native API is."""
        return self.base.removesuffix("/v1")

    @property
    def shown_root(self) -> str:
        """Returns `root` without any user name and password, for use in messages."""
        return re.sub(r"(?<=://)[^/@]+@", "", self.root)

    @property
    def key_name(self) -> str:
        return _key_name(self.server)

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.base).hostname or ""
        address = _address(host)
        return address.is_loopback if address else host == "localhost"

    @property
    def on_this_network(self) -> bool:
        """Tells whether the host is a private address or a local name."""
        host = urlsplit(self.base).hostname or ""
        if address := _address(host):
            return not address.is_global
        return "." not in host or host.endswith((".local", ".internal", ".home.arpa"))


class Parser(argparse.ArgumentParser):
    """Parses the arguments that the ACP driver and the tool loop share."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        for name in ("--model", "--effort", "--session"):
            self.add_argument(name, default="")
        self.add_argument("--max-turns", type=int, default=30)
        self.add_argument("--read-only", type=bool, default=False)

    def error(self, message: str) -> NoReturn:
        raise Failure(f"Check the executor's note: {message}.")


def parse(argv: Sequence[str], environment: Mapping[str, str]) -> Options:
    """Returns the options.

    The address is `--endpoint`, or else OLLAMA_HOST (for Ollama), or else the adapter's default.
    """
    parser = Parser()
    for name in ("--server", "--endpoint", "--default-endpoint"):
        parser.add_argument(name, default="")
    parser.add_argument("--context", type=int)
    parser.add_argument("--schema", type=json.loads)
    parser.add_argument("--local-only", type=bool, default=False)
    given = vars(parser.parse_args(argv))
    endpoint, default = given.pop("endpoint"), given.pop("default_endpoint")
    host = environment.get("OLLAMA_HOST", "").strip() if given["server"] == "ollama" else ""
    try:
        base = _base(endpoint or (host and _ollama_url(host)) or default)
    except ValueError as error:
        parser.error(f"`endpoint` must be an http or https address ({error})")
    return Options(**given, base=base, key=environment.get(_key_name(given["server"]), "").strip())


def _key_name(server: str) -> str:
    return "OPENROUTER_API_KEY" if server == "openrouter" else "OPENAI_API_KEY"


def _base(endpoint: str) -> str:
    """Returns the endpoint as a full URL, adding `/v1` unless its path has a version."""
    url = urlsplit(endpoint if "://" in endpoint else f"http://{endpoint}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError(f"it is {endpoint or 'missing'}")
    path = url.path.rstrip("/")
    # Some providers put the version further up, as in /v1beta/openai.
    versioned = any(part[:1] == "v" and part[1:2].isdigit() for part in path.split("/"))
    return url._replace(path=path if versioned else f"{path}/v1").geturl()


def _ollama_url(host: str) -> str:
    """Completes OLLAMA_HOST to a URL.

    The variable is also the address to listen on, so it may lack a scheme, a host or a port.
    """
    url = urlsplit(host if "://" in host else f"//{host}")
    name = url.hostname if url.hostname not in (None, "0.0.0.0", "::") else "127.0.0.1"
    name = f"[{name}]" if name and ":" in name else name
    port = url.port or (None if url.scheme else _OLLAMA_PORT)
    return f"{url.scheme or 'http'}://{name}{f':{port}' if port else ''}{url.path}"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
