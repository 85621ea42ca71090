"""Opens the proxy's connections to the outside, directly or through the user's own proxy."""

import asyncio
import socket
import ssl
from functools import cache
from importlib import import_module

from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter, address_in
from vault_council._jobs.rules.upstream_proxy import UpstreamProxy

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CONNECT_SECONDS = 60
_NEXT_ADDRESS_SECONDS = 0.25  # after this long the next address is tried too, as browsers do


class HostRefused(Exception):
    """The allow-list does not cover the host, or any address that it has."""


class HostUnreachable(Exception):
    """An allowed host could not be reached. The job is shown the message."""


async def directly(wanted: Destination, allowed: HostFilter) -> Streams:
    """Connects to an allowed host, at the very addresses that were checked."""
    try:
        found = await _addresses_of(wanted)
        addresses = [
            each
            for each in found
            if (address := address_in(each)) and allowed.allows_address(wanted, address)
        ]
        if not addresses:
            raise HostRefused
        return await asyncio.wait_for(_first_to_answer(addresses, wanted.port), _CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise HostUnreachable(f"{wanted} could not be reached: {error!r}") from None


async def _addresses_of(wanted: Destination) -> list[str]:
    if wanted.loopback_addresses:
        return sorted(wanted.loopback_addresses, key=lambda each: each != wanted.host)
    loop = asyncio.get_running_loop()
    found = await loop.getaddrinfo(wanted.host, wanted.port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


async def _first_to_answer(addresses: list[str], port: int) -> Streams:
    """Tries the addresses in order, without waiting long for one, such as a broken IPv6 route."""
    untried, pending = list(addresses), set[asyncio.Task[Streams]]()
    try:
        while True:
            if untried:
                pending.add(asyncio.create_task(asyncio.open_connection(untried.pop(0), port)))
            done, pending = await asyncio.wait(
                pending,
                timeout=_NEXT_ADDRESS_SECONDS if untried else None,
                return_when=asyncio.FIRST_COMPLETED,
            )
            if connected := [each.result() for each in done if not each.exception()]:
                for _, spare in connected[1:]:
                    spare.close()
                return connected[0]
            if not (untried or pending):
                return done.pop().result()  # raises its error
    finally:
        for each in pending:
            each.cancel()


def load_tunnel_library() -> None:
    """Imports what `tunnel_through` needs, since an upgrade may replace it while a job runs."""
    import_module("python_socks.async_.asyncio.v2")


async def tunnel_through(upstream: UpstreamProxy, wanted: Destination) -> Streams:
    """Has the user's proxy look the host up and connect to it."""
    from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
    from python_socks.async_.asyncio.v2 import Proxy

    proxy = Proxy(
        {"socks4": ProxyType.SOCKS4, "socks5": ProxyType.SOCKS5}.get(
            upstream.scheme, ProxyType.HTTP
        ),
        upstream.host,
        upstream.port,
        upstream.user or None,
        upstream.password if upstream.user else None,
        rdns=True,
        proxy_ssl=_tls_for(upstream),
    )
    try:
        stream = await proxy.connect(wanted.host, wanted.port, timeout=_CONNECT_SECONDS)
    except ProxyError as error:  # its words are left out, since they might repeat the password
        code = f" (error {error.error_code})" if error.error_code else ""
        raise HostUnreachable(f"your own proxy did not connect to {wanted}{code}") from None
    except (OSError, EOFError, ProxyConnectionError, ProxyTimeoutError):
        raise HostUnreachable("your own proxy could not be reached") from None
    return stream.reader, stream.writer


async def to_proxy_itself(upstream: UpstreamProxy) -> Streams:
    """Connects to the user's HTTP proxy, to pass it a plain request. Many tunnel only to 443."""
    opening = asyncio.open_connection(upstream.host, upstream.port, ssl=_tls_for(upstream))
    try:
        return await asyncio.wait_for(opening, _CONNECT_SECONDS)
    except OSError:
        raise HostUnreachable("your own proxy could not be reached") from None


@cache
def _tls_for(upstream: UpstreamProxy) -> ssl.SSLContext | None:
    return ssl.create_default_context() if upstream.scheme == "https" else None
