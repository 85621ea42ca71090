"""Runs one step in its sandbox, and serves as that step's proxy until it ends.

It runs outside the sandbox, where the job can neither signal it nor read its environment. It is
one of the job's own processes, so it outlives the daemon as they do. The step waits for this
module's imports, so the proxy's are done on a thread, while the step's program starts.
"""

import _socket
import _thread
import os
import sys

assert sys.platform == "linux"

_CHANNEL = 3  # the file descriptor at which `make_sockets` expects us
_RESET_SIGNALS = (13, 25)  # SIGPIPE and SIGXFSZ, which Python ignores
_SET_PARENT_DEATH_SIGNAL, _KILL = 1, 9
_BACKLOG = 1024


def main(refusals: str, reach: str, entries: str, addresses: str, *sandboxed: str) -> None:
    """Runs the command `sandboxed`, and exits with its exit code.

    `refusals` is the file to list refused hosts in, `reach` is "local" or "any", and `entries` is
    the allow-list. `addresses` are those to listen on, as `host/port`, the proxy's own first.
    """
    parent = os.getppid()
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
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
        ours.send(b"+")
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


def _listen(channel: _socket.socket, addresses: list[str]) -> list[int]:
    """Listens on each address inside the namespace. Returns none if the sandbox did not start.

    A port below 1024 works too, since whoever makes a user namespace has every right in it.
    """
    listeners = []
    for host, _, port in (each.partition("/") for each in addresses):
        sent, attached, *_ = channel.recvmsg(1, _socket.CMSG_SPACE(4))
        if not sent:
            return []
        for *_, descriptor in attached:
            listener = _socket.socket(fileno=int.from_bytes(descriptor, sys.byteorder))
            try:
                listener.bind((host, int(port)))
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
        from vault_council._jobs.network.proxy import serve

        serve(listeners, entries, local_only, refusals)
    except Exception as error:
        print(f"vault-council's proxy has failed: {error!r}", file=sys.stderr, flush=True)
    os._exit(1)
