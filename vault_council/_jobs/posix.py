"""One step's process tree, on Linux and macOS."""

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
# Desktops heed only `sleep`, which a user without a seat may be refused.
_INHIBIT = """for what in idle:sleep idle; do
systemd-inhibit --what=$what --who=vault-council --why='A job is running' cat && break; done"""


class Tree:
    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, streams: list[int]) -> None:
        if sys.platform == "linux":  # a descendant that detaches itself stays our descendant
            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.chdir(cwd)
        self._pid = _spawn(argv, env, streams)
        self._others: processes.ProcessTable = {}
        self._awake: int | None = None
        self.known = processes.identity(self._pid)

    def wait(self) -> int:
        """For the first process. Orphans that end meanwhile are reaped too."""
        while (ended := os.waitpid(-1 if sys.platform == "linux" else self._pid, 0))[
            0
        ] != self._pid:
            pass
        return os.waitstatus_to_exitcode(ended[1])

    def census(self) -> None:
        """Brings `known` up to date. What was not ours cannot become so, and is not read again."""
        table = processes.read_table(self._others)
        self.known = processes.descendants(self.known, os.getpid(), table)
        self._others = {pid: row for pid, row in table.items() if pid not in self.known}

    def ask_to_stop(self) -> None:
        self.known = processes.descendants(self.known, os.getpid())
        processes.send(self.known, processes.TERM)

    def kill(self) -> None:
        processes.kill_all(self.known, os.getpid())

    def close(self) -> None:
        """After `wait`: ends what is left, such as a server."""
        if self._awake is not None:
            os.close(self._awake)
        # Where orphans come to us, having no child proves that none is left, without a scan.
        if sys.platform == "linux" and _childless(within=0.005):
            return
        try:
            os.killpg(self._pid, processes.KILL)
        except OSError:
            pass
        self.kill()
        _childless(within=2)

    def keep_awake(self) -> None:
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
    """Holds off idle sleep until its stdin closes, and so ends even if we are killed."""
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
    deadline = time.monotonic() + within
    try:
        while (reaped := os.waitpid(-1, os.WNOHANG)[0]) or time.monotonic() < deadline:
            time.sleep(0 if reaped else 0.001)
    except ChildProcessError:
        return True
    return False
