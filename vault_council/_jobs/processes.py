"""Finds and ends a process tree. A pid is only ever used together with its start time."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

Processes = dict[int, str]  # pid -> start time


def descendants(known: Processes, root: int | None = None) -> Processes:
    """Those of `known` that still live, and all that descend from them or from `root`."""
    table = list(_table())
    found = {pid: started for pid, _, started in table if known.get(pid) == started}
    while children := {
        pid: started
        for pid, parent, started in table
        if pid not in found and (parent in found or parent == root)
    }:
        found |= children
    return found


def identity(pid: int) -> Processes:
    """Empty if no such process lives."""
    return {each: started for each, _, started in _table() if each == pid}


def send(processes: Processes, number: signal.Signals) -> None:
    for pid in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def kill_all(known: Processes, root: int | None = None) -> None:
    """Freezes the tree first, so that nothing forks out of reach while it is being killed."""
    frozen: Processes = {}
    while (found := descendants(known | frozen, root)).keys() - frozen.keys():
        send(found, signal.SIGSTOP)
        frozen |= found
    send(found, signal.SIGKILL)


def adopt_orphans() -> None:
    """On Linux, a descendant that detaches itself stays our descendant."""
    if sys.platform == "linux":
        import ctypes

        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def _table() -> Iterator[tuple[int, int, str]]:
    """The pid, parent and start time of every live process."""
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].decode().split()
                if fields[0] != "Z":
                    yield int(name), int(fields[1]), fields[19]
    else:
        argv = ["/bin/ps", "-A", "-o", "pid=,ppid=,stat=,lstart="]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, env={}) as ps:
            rows = [line.split(None, 3) for line in ps.communicate()[0].splitlines()]
        for pid, parent, state, started in rows:
            if not state.startswith("Z") and int(pid) != ps.pid:
                yield int(pid), int(parent), started
