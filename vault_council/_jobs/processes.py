"""Finds and ends a process tree. Pids get reused, so each is paired with its start time."""

# ruff: noqa: SIM105 (the supervisor imports this, and cannot afford contextlib)

import os
import sys

Processes = dict[int, str]  # pid -> start time
ProcessTable = dict[int, tuple[int, str]]  # pid -> parent and start time

TERM, KILL = 15, 9
_STOP = 19 if sys.platform == "linux" else 17


def descendants(
    known: Processes, root: int | None = None, table: ProcessTable | None = None
) -> Processes:
    """Returns the live processes in `known`, and all descendants of those or of `root`."""
    rows = (read_table() if table is None else table).items()
    found = {pid: started for pid, (_, started) in rows if known.get(pid) == started}
    while children := {
        pid: started
        for pid, (parent, started) in rows
        if pid not in found and (parent in found or parent == root)
    }:
        found |= children
    return found


def identity(pid: int) -> Processes:
    """Returns the pid with its start time, or an empty mapping if there is no such process."""
    row = _row(pid)
    return {pid: row[1]} if row else {}


def send(processes: Processes, number: int) -> None:
    """Sends a signal to each process, ignoring those that have gone."""
    for pid in processes:
        try:
            os.kill(pid, number)
        except OSError:
            pass


def kill_all(known: Processes, root: int | None = None) -> None:
    """Kills a process tree, stopping it first so that no process can fork and escape."""
    frozen: Processes = {}
    while (found := descendants(known | frozen, root)).keys() - frozen.keys():
        send(found, _STOP)
        frozen |= found
    send(found, KILL)


if sys.platform == "linux":

    def read_table(earlier: ProcessTable | None = None) -> ProcessTable:
        """Returns every live process. Rows that are in the `earlier` table are not read again."""
        pids, known = (int(name) for name in os.listdir("/proc") if name.isdigit()), earlier or {}
        return {pid: row for pid in pids if (row := known.get(pid) or _row(pid))}

    def _row(pid: int) -> tuple[int, str] | None:
        """Returns a process's parent and start time, or None if it has ended."""
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read(4096).rpartition(b")")[2].split(None, 20)
            return None if fields[0] == b"Z" else (int(fields[1]), fields[19].decode())
        except (OSError, IndexError):
            return None

elif sys.platform == "win32":

    def read_table(earlier: ProcessTable | None = None) -> ProcessTable:
        return {}  # a job object ends the tree, even when its supervisor is killed

    def _row(pid: int) -> tuple[int, str] | None:
        from vault_council._jobs.windows import start_time

        return (0, started) if (started := start_time(pid)) else None

else:

    def read_table(earlier: ProcessTable | None = None) -> ProcessTable:
        return table_from_ps()

    def _row(pid: int) -> tuple[int, str] | None:
        return table_from_ps().get(pid)


def table_from_ps() -> ProcessTable:
    """Returns every live process by running `ps`, for systems that have no /proc."""
    import subprocess

    argv = ["/bin/ps", "-A", "-o", "pid=,ppid=,stat=,lstart="]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, env={"TZ": "UTC"}) as ps:
        rows = [line.split(None, 3) for line in ps.communicate()[0].splitlines()]
    return {
        int(pid): (int(parent), started.strip())
        for pid, parent, state, started in rows
        if not state.startswith("Z") and int(pid) != ps.pid
    }
