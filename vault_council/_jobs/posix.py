"""Starts, tracks and ends the process tree of one step, on Linux and macOS."""

# ruff: noqa: SIM105 (the supervisor imports this, and cannot afford contextlib)

import os
import sys
import time

from vault_council._jobs import processes

assert sys.platform != "win32"
if sys.platform == "linux":
    import ctypes

_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ
_SET_CHILD_SUBREAPER = 36
_SYSTEM_BUS = "/run/dbus/system_bus_socket"
# Desktops obey only the `sleep` lock, which may be refused to a user with no local session.
_INHIBIT = """for what in idle:sleep idle; do
systemd-inhibit --what=$what --who=vault-council --why='A job is running' cat && break; done"""


class Tree:
    """A step's process and its descendants. `known` has those found so far, with start times."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, streams: list[int]) -> None:
        if sys.platform == "linux":  # a descendant that detaches itself stays our descendant
            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.chdir(cwd)
        self._pid = _spawn(argv, env, streams)
        self._others: processes.ProcessTable = {}
        self._awake: int | None = None
        self.known = processes.identity(self._pid)

    def wait(self) -> int:
        """Returns the first process's exit code when it ends, reaping any orphans meanwhile."""
        while True:
            pid, status = os.waitpid(-1 if sys.platform == "linux" else self._pid, 0)
            if pid == self._pid:
                return os.waitstatus_to_exitcode(status)

    def rescan(self) -> None:
        """Updates `known`. A process that was not ours cannot become ours, so it is not reread."""
        table = processes.read_table(self._others)
        self.known = processes.descendants(self.known, os.getpid(), table)
        self._others = {pid: row for pid, row in table.items() if pid not in self.known}

    def ask_to_stop(self) -> None:
        """Sends SIGTERM to every process in the tree."""
        self.known = processes.descendants(self.known, os.getpid())
        processes.send(self.known, processes.TERM)

    def kill(self) -> None:
        processes.kill_all(self.known, os.getpid())

    def close(self) -> None:
        """Kills any process that is left, such as a server. Call it after `wait` has returned."""
        if self._awake is not None:
            os.close(self._awake)
        # On Linux orphans become our children, so having no child proves that none is left.
        if sys.platform == "linux" and _childless(within=0.005):
            return
        try:
            os.killpg(self._pid, processes.KILL)
        except OSError:
            pass
        self.kill()
        _childless(within=2)

    def keep_awake(self) -> None:
        """Keeps the machine from idle sleep until `close`, if the system has a way to do that."""
        if not (argv := awake_helper()):
            return
        (theirs, self._awake), null = os.pipe(), os.open(os.devnull, os.O_WRONLY)
        # The workspace is our current folder, so no relative entry may find a program.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        try:
            _spawn(argv, {**os.environ, "PATH": path}, [theirs, null, null])
        except OSError:
            pass
        os.close(theirs)
        os.close(null)


def awake_helper() -> list[str]:
    """Returns a command that prevents idle sleep, or an empty list if this system has none.

    The command runs until its stdin closes, so it ends even if we are killed.
    """
    if sys.platform == "darwin":
        return ["caffeinate", "-i", "cat"]
    has_bus = "DBUS_SYSTEM_BUS_ADDRESS" in os.environ or os.path.exists(_SYSTEM_BUS)
    return ["sh", "-c", _INHIBIT] if has_bus else []


def _spawn(argv: list[str], env: dict[str, str], streams: list[int]) -> int:
    """Starts a program in a new process group, so that its `kill 0` spares the supervisor.

    A new session is not needed, since the supervisor's own has no terminal. Nor could we ask for
    one: a Python built for an old C library, as conda's are, lacks the `setsid` option.
    """
    program = argv[0]
    if "/" not in program:
        found = (os.path.join(folder, program) for folder in env.get("PATH", os.defpath).split(":"))
        program = next((p for p in found if os.access(p, os.X_OK) and os.path.isfile(p)), "")
    if not program:
        raise FileNotFoundError(2, os.strerror(2), argv[0])
    moves = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
    return os.posix_spawn(
        program, argv, env, file_actions=moves, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON
    )


def _childless(within: float) -> bool:
    """Reaps children for up to `within` seconds, and returns whether none is left."""
    deadline = time.monotonic() + within
    try:
        while (reaped := os.waitpid(-1, os.WNOHANG)[0]) or time.monotonic() < deadline:
            time.sleep(0 if reaped else 0.001)
    except ChildProcessError:
        return True
    return False
