"""Runs one step in its sandbox, and serves as that step's proxy until it ends.

It runs outside the sandbox, where the job can neither signal it nor read its environment. It is
one of the job's own processes, so it outlives the daemon as they do. The step waits for the
imports at the top. So ctypes is imported while bubblewrap starts, and the proxy on a thread, once
the step's program has started.
"""

import _socket
import _thread
import os
import sys

assert sys.platform == "linux"

_CHANNEL = 3  # the file descriptor on which the sandbox's first command reports, and then waits
_CREDENTIALS_BYTES = 12  # the sender's process id, user and group
_RESET_SIGNALS = (13, 25)  # SIGPIPE and SIGXFSZ, which Python ignores
_SET_PARENT_DEATH_SIGNAL, _KILL = 1, 9
_BACKLOG = 1024
_HEAD_START_SECONDS = 0.03  # for the step, which loading the proxy would slow; a connection ends it


def main(refusals: str, reach: str, entries: str, addresses: str, *sandboxed: str) -> None:
    """Runs the command `sandboxed`, and exits with its exit code.

    `refusals` is the file to list refused hosts in, `reach` is "local" or "any", and `entries` is
    the allow-list. `addresses` are those to listen on, as `host/port`, the proxy's own first.
    """
    parent = os.getppid()
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    ours.setsockopt(_socket.SOL_SOCKET, _socket.SO_PASSCRED, 1)
    child = os.posix_spawn(
        sandboxed[0],
        sandboxed,
        _environment_without_proxies(),
        file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), _CHANNEL)],
        setsigdef=_RESET_SIGNALS,
    )
    theirs.close()
    _die_with(parent)
    if listeners := _listen(ours, addresses.split()):
        ours.send(b"\n")
        _thread.start_new_thread(_serve, (listeners, entries.split(), reach == "local", refusals))
    ours.close()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(code if code >= 0 else 128 - code)


def _environment_without_proxies() -> dict[bytes, bytes]:
    """Returns our environment without the user's proxy settings, which may hold a password.

    `os.environ` is not used, since Python may have added a locale to it.
    """
    with open("/proc/self/environ", "rb") as file:
        pairs = [each.partition(b"=") for each in file.read().split(b"\0")]
    return {
        name: value
        for name, _, value in pairs
        if name and not (name.lower().endswith(b"_proxy") and _is_proxy_setting(name, value))
    }


def _is_proxy_setting(name: bytes, value: bytes) -> bool:
    """Tells HTTPS_PROXY, or an address with a password, from a flag such as TRUST_PROXY=1."""
    return b"@" in value or name.lower().removesuffix(b"_proxy") in b"http https all no".split()


def _die_with(parent: int) -> None:
    """Has this process killed when its parent dies. The sandbox in turn dies with this one."""
    import ctypes

    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, _KILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def _waiting_process(channel: _socket.socket) -> int | None:
    """Returns the id of the shell that waits in the sandbox, or None if that did not start."""
    sent, attached, *_ = channel.recvmsg(1, _socket.CMSG_SPACE(_CREDENTIALS_BYTES))
    return int.from_bytes(attached[0][2][:4], sys.byteorder) if sent else None


def _listen(channel: _socket.socket, addresses: list[str]) -> list[int]:
    """Listens on each address inside the namespace. Returns none if the sandbox did not start.

    A port below 1024 works too, since whoever makes a user namespace has every right in it.
    """
    from vault_council._jobs.network.namespace_sockets import make_sockets

    if (pid := _waiting_process(channel)) is None:
        return []
    places = [(host, int(port)) for host, port in (each.split("/") for each in addresses)]
    families = [_socket.AF_INET6 if ":" in host else _socket.AF_INET for host, _ in places]
    try:
        sockets = make_sockets(pid, families)
    except OSError as error:
        sys.exit(f"vault-council cannot enter the sandbox's network: {error}")
    listeners = []
    for (host, port), listener in zip(places, sockets, strict=True):
        if listener is None:
            continue
        try:
            listener.bind((host, port))
        except OSError as error:
            if ":" in host:  # IPv6 is turned off
                continue
            sys.exit(f"vault-council cannot open port {port} in the sandbox: {error}")
        listener.listen(_BACKLOG)
        listeners.append(listener.detach())
    return listeners


def _serve(listeners: list[int], entries: list[str], local_only: bool, refusals: str) -> None:
    """Runs the proxy. If that fails the step is ended, or its connections would hang."""
    try:
        import select

        select.select(listeners, [], [], _HEAD_START_SECONDS)
        from vault_council._jobs.network.proxy import serve

        serve(listeners, entries, local_only, refusals)
    except Exception as error:
        print(f"vault-council's proxy has failed: {error!r}", file=sys.stderr, flush=True)
    os._exit(1)
