"""Reserves for each job a free TCP port that no other running job on this machine is given."""

import _socket  # `socket` takes several milliseconds more to import
import errno

# These are below the range used for outgoing connections, one of which could take our port.
_PORTS = range(21000, 31000, 2)


def reserve(slot: int) -> tuple[int, _socket.socket]:
    """Returns a free port, and a socket that reserves it until it is closed or its process dies.

    The port itself must stay unbound for the job to use, so the socket binds the UDP port above it.
    """
    for turn in range(len(_PORTS)):
        port = _PORTS[(slot + turn) % len(_PORTS)]
        reservation, trial = _socket.socket(type=_socket.SOCK_DGRAM), _socket.socket()
        try:
            reservation.bind(("127.0.0.1", port + 1))
            trial.bind(("", port))
        except OSError as error:
            reservation.close()
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
        else:
            return port, reservation
        finally:
            trial.close()
    raise OSError(f"No port from {_PORTS.start} to {_PORTS.stop} is free.")
