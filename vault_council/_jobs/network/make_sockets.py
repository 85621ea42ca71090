"""Runs first in a job's network namespace, and hands sockets of that namespace to the launcher.

A socket stays in the namespace in which it was made, whoever holds it. So the launcher can listen
in there from outside, and nothing of ours has to stay in the sandbox. The arguments are the
addresses to make sockets for, and file descriptor 3 leads to the launcher.
"""

import _socket  # `socket` takes several milliseconds more to import
import sys

assert sys.platform == "linux"


def main() -> None:
    """Sends a socket for each address, and fails unless the launcher then says that it listens."""
    launcher = _socket.socket(fileno=3)
    for address in sys.argv[1:]:
        try:
            made = _socket.socket(_socket.AF_INET6 if ":" in address else _socket.AF_INET)
        except OSError:  # this system has no IPv6
            launcher.send(b"-")
            continue
        descriptor = made.fileno().to_bytes(4, sys.byteorder)
        launcher.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
    sys.exit(0 if launcher.recv(1) else 1)


if __name__ == "__main__":
    main()
