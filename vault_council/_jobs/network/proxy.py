"""Serves a restricted job: an HTTP proxy that filters by host, and its allowed loopback ports.

HTTPS passes through as a tunnel, and is never decrypted.
"""

import asyncio
import base64
import os
import re
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import h11

from vault_council._jobs.network import connect
from vault_council._jobs.network.connect import HostRefused, HostUnreachable, Streams
from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter
from vault_council._jobs.rules.upstream_proxy import UpstreamProxy, upstream_for

_CHUNK_BYTES = 256 * 1024
_MAX_REFUSALS = 100
_PLAIN_URL = re.compile(r"http://([^/?#]*)/?(.*)", re.IGNORECASE)
_NOT_PASSED_ON = (b"host", b"connection", b"keep-alive", b"upgrade")
# Once a job has closed its half of a connection, asyncio itself holds the task only weakly.
_HANDLING: set[object] = set()


class FilteringProxy:
    """Answers a job's connections. `refusals` is the file to list refused hosts in, if any."""

    def __init__(self, allowed: HostFilter, refusals: str) -> None:
        self._allowed = allowed
        self._refusals = refusals
        self._refused: set[str] = set()

    async def forward_port(self, job: Streams) -> None:
        """Joins a connection to the same address and port outside the namespace."""
        wanted = Destination(*job[1].get_extra_info("sockname")[:2])
        with suppress(HostUnreachable):
            await _join(job, await connect.directly(wanted, self._allowed))

    async def answer(self, job: Streams) -> None:
        """Serves one request, which either opens a tunnel or is plain HTTP."""
        parser = h11.Connection(h11.SERVER)
        request = await _next_event(parser, job[0])
        if not isinstance(request, h11.Request):
            return None
        if (wanted := _destination_of(request)) is None:
            return _reply(job, 400, "this proxy takes CONNECT, or a request for an http:// address")
        try:
            if not self._allowed.allows(wanted):
                raise HostRefused
            if request.method == b"CONNECT":
                outside = await self._open(wanted, self._upstream(wanted, "https"))
                job[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                outside[1].write(parser.trailing_data[0])
                await _join(job, outside)
            else:
                await self._pass_on(request, wanted, parser, job)
        except HostRefused:
            self._record(wanted)
            _reply(job, 403, f"the network is restricted, and {wanted.entry} is not allowed")
        except HostUnreachable as error:
            _reply(job, 502, str(error))

    def _upstream(self, wanted: Destination, scheme: str) -> UpstreamProxy | None:
        if self._allowed.local_only:  # a proxy would carry a private prompt off the machine
            return None
        try:
            return upstream_for(wanted, scheme, os.environ)
        except ValueError as error:
            raise HostUnreachable(str(error)) from None

    async def _open(self, wanted: Destination, upstream: UpstreamProxy | None) -> Streams:
        if upstream:
            return await connect.tunnel_through(upstream, wanted)
        return await connect.directly(wanted, self._allowed)

    async def _pass_on(
        self, request: h11.Request, wanted: Destination, parser: h11.Connection, job: Streams
    ) -> None:
        """Passes on one plain request and its response.

        Nothing after that request is passed on, since it could name another host.
        """
        upstream = self._upstream(wanted, "http")
        if upstream and upstream.scheme.startswith("http"):
            head, outside = (
                _head(request, wanted, upstream),
                await connect.to_proxy_itself(upstream),
            )
        else:
            head, outside = _head(request, wanted, None), await self._open(wanted, upstream)
        sending = asyncio.create_task(_send_request(head, parser, job[0], outside[1]))
        try:
            await _copy(outside[0], job[1])
        finally:
            sending.cancel()
            outside[1].close()

    def _record(self, wanted: Destination) -> None:
        """Lists a refused host once. This comes before the reply, on which the step may end."""
        if wanted.entry in self._refused or len(self._refused) >= _MAX_REFUSALS:
            return
        self._refused.add(wanted.entry)
        if not self._refusals:
            print(f"Refused, since it is not in network_allow: {wanted.entry}", file=sys.stderr)
            return
        with suppress(OSError), open(self._refusals, "a", encoding="ascii") as file:
            file.write(f"{wanted.entry}\n")


def _destination_of(request: h11.Request) -> Destination | None:
    target = request.target.decode("ascii")
    if request.method == b"CONNECT":
        return Destination.parse(target, 443)
    # The user's proxy would answer TRACE with the request that it got, password included.
    url = request.method.upper() != b"TRACE" and _PLAIN_URL.fullmatch(target)
    return Destination.parse(url[1], 80) if url else None


def _head(request: h11.Request, wanted: Destination, upstream: UpstreamProxy | None) -> h11.Request:
    """Returns the request as it is sent on. It names only the host that was checked."""
    url = _PLAIN_URL.fullmatch(request.target.decode("ascii"))
    assert url
    host, path = str(wanted).removesuffix(":80"), f"/{url[2]}"
    # A body with two lengths could be read as two requests.
    is_chunked = any(name == b"transfer-encoding" for name, _ in request.headers)
    dropped = (*_NOT_PASSED_ON, b"content-length") if is_chunked else _NOT_PASSED_ON
    headers = [(b"Host", host.encode()), (b"Connection", b"close")]
    headers += [
        (name, value)
        for name, value in request.headers.raw_items()
        if name.lower() not in dropped and not name.lower().startswith(b"proxy-")
    ]
    if upstream and upstream.user:
        sign_in = base64.b64encode(f"{upstream.user}:{upstream.password}".encode())
        headers.append((b"Proxy-Authorization", b"Basic " + sign_in))
    target = f"http://{host}{path}" if upstream else path
    return h11.Request(method=request.method, target=target, headers=headers)


async def _send_request(
    head: h11.Request, parser: h11.Connection, job: asyncio.StreamReader, to: asyncio.StreamWriter
) -> None:
    """Sends the head and then the job's body, and hangs up if the job does."""
    client = h11.Connection(h11.CLIENT)
    with suppress(OSError, h11.ProtocolError):
        to.write(client.send(head))
        while isinstance(event := await _next_event(parser, job), h11.Data):
            to.write(client.send(event))
            await to.drain()
        to.write(client.send(h11.EndOfMessage()))
        while await job.read(_CHUNK_BYTES):
            pass
    to.close()


async def _next_event(parser: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := parser.next_event()) is h11.NEED_DATA:
        parser.receive_data(await reader.read(_CHUNK_BYTES))
    return event


def _reply(job: Streams, status: int, why: str) -> None:
    """Answers in our own name. For a tunnel, most programs show only the status line."""
    text = f"vault-council: {why}".encode("ascii", "replace")
    headers = [("Content-Length", str(len(text) + 1)), ("Connection", "close")]
    server = h11.Connection(h11.SERVER)
    job[1].write(server.send(h11.Response(status_code=status, reason=text, headers=headers)))
    job[1].write(text + b"\n")


async def _join(job: Streams, outside: Streams) -> None:
    """Copies both ways until both have ended, or one has failed."""
    try:
        async with asyncio.TaskGroup() as both:
            both.create_task(_copy(job[0], outside[1]))
            both.create_task(_copy(outside[0], job[1]))
    except* OSError:
        pass
    finally:
        outside[1].close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copies until the end, and passes that on, since the other side may still have to answer."""
    while data := await reader.read(_CHUNK_BYTES):
        writer.write(data)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()
    else:
        writer.close()


async def _handle(
    handler: Callable[[Streams], Awaitable[None]],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    task = asyncio.current_task()
    _HANDLING.add(task)
    try:
        await handler((reader, writer))
    except h11.ProtocolError:
        _reply((reader, writer), 400, "that is not a valid HTTP request")
    except OSError:  # one side has hung up
        pass
    finally:
        writer.close()
        _HANDLING.discard(task)


def serve(
    listeners: Sequence[int], entries: Sequence[str], local_only: bool, refusals: str
) -> None:
    """Serves for ever. The first listening socket is the proxy's, and the others are ports."""
    proxy = FilteringProxy(HostFilter(entries, local_only), refusals)
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        connect.load_tunnel_library()

    async def serve_all() -> None:
        servers = list[asyncio.Server]()
        for listener in listeners:
            handle = partial(_handle, proxy.forward_port if servers else proxy.answer)
            sock = socket.socket(fileno=listener)
            servers.append(await asyncio.start_server(handle, sock=sock, backlog=socket.SOMAXCONN))
        await asyncio.gather(*(each.serve_forever() for each in servers))

    asyncio.run(serve_all())
