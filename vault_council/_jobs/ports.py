"""A free TCP port for each job, which no other live job on this machine is given."""

import _socket  # `socket` takes several milliseconds more to import
import errno

# Below the ports that systems lend to outgoing connections, one of which could take ours.
_PORTS = range(21000, 31000, 2)


def reserve(slot: int) -> tuple[int, _socket.socket]:
    """The port, and the socket that reserves it until it is closed or its process dies.

    The port itself must stay unbound, so the reservation is the UDP port above it.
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
