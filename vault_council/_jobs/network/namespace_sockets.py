"""Makes sockets in a sandbox's network namespace, from outside the sandbox.

A socket stays in the namespace in which it was made, whoever holds it. So the launcher can listen
in there, and nothing of ours has to run in the sandbox. Entering a namespace cannot be undone, so
a short-lived child does that.
"""

import _socket  # `socket` takes several milliseconds more to import
import ctypes
import os
import sys

assert sys.platform == "linux"

_GET_OWNER = 0xB701  # NS_GET_USERNS
_INT_BYTES = 4


def make_sockets(pid: int, families: list[int]) -> list[_socket.socket | None]:
    """Returns a socket of each family in that process's namespace, or None for a missing IPv6.

    Raises OSError if the namespace cannot be entered. The caller must have only one thread.
    """
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    if (child := os.fork()) == 0:
        code = 1
        try:
            _enter_network_of(pid)
            for family in families:
                _send_socket(theirs, family)
            code = 0
        except OSError as error:
            code = error.errno or 1
        finally:
            os._exit(code)
    theirs.close()
    made = [_receive_socket(ours) for _ in families]
    ours.close()
    if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise OSError(code, os.strerror(code))
    return made


def _enter_network_of(pid: int) -> None:
    """Enters the user namespace that owns the network first, since that gives the right to.

    The process's own user namespace would not do, as bubblewrap may have put it in a second one.
    """
    libc = ctypes.CDLL(None, use_errno=True)
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    owner = libc.ioctl(network, _GET_OWNER)
    if owner < 0 or libc.setns(owner, 0) or libc.setns(network, 0):
        raise OSError(ctypes.get_errno(), "")


def _send_socket(channel: _socket.socket, family: int) -> None:
    try:
        made = _socket.socket(family)
    except OSError:
        if family != _socket.AF_INET6:
            raise
        channel.send(b"-")
        return
    descriptor = made.fileno().to_bytes(_INT_BYTES, sys.byteorder)
    channel.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])


def _receive_socket(channel: _socket.socket) -> _socket.socket | None:
    for *_, descriptor in channel.recvmsg(1, _socket.CMSG_SPACE(_INT_BYTES))[1]:
        return _socket.socket(fileno=int.from_bytes(descriptor, sys.byteorder))
    return None
