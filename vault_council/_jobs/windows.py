"""Starts and ends the process tree of one step on Windows, using a job object."""

import ctypes
import subprocess
import sys
import time

from vault_council._jobs.start_process import runnable

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p

_SUSPENDED = 0x4
_ALL_ACCESS, _QUERY, _STILL_ACTIVE = 0x1F0FFF, 0x1000, 259
_ACCOUNTING, _EXTENDED_LIMITS, _KILL_ON_CLOSE = 1, 9, 0x2000
_CONTINUOUS, _SYSTEM_REQUIRED = 0x80000000, 0x1


class _JobObjectLimits(ctypes.Structure):
    """The Win32 structure JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class Tree:
    """A step's processes, in a job object that kills them when its last handle is closed."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str, streams: list[int]) -> None:
        self.known: dict[int, str] = {}
        self._job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
        limits = _JobObjectLimits(flags=_KILL_ON_CLOSE)
        sized = ctypes.byref(limits), ctypes.sizeof(limits)
        if not _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, *sized):
            raise ctypes.WinError(ctypes.get_last_error())
        # It starts suspended, so that it cannot start a child before it is in the job object.
        self._child = subprocess.Popen(
            runnable(argv, env),
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            cwd=cwd,
            env=env,
            creationflags=_SUSPENDED | subprocess.CREATE_NO_WINDOW,
        )
        handle = ctypes.c_void_p(_kernel.OpenProcess(_ALL_ACCESS, False, self._child.pid))
        try:
            if not _kernel.AssignProcessToJobObject(self._job, handle):
                error = ctypes.WinError(ctypes.get_last_error())
                self._child.kill()
                raise error
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
        finally:
            _kernel.CloseHandle(handle)

    def wait(self) -> int:
        return self._child.wait()

    def rescan(self) -> None:
        """Does nothing, because Windows tracks the processes of a job object itself."""

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)

    ask_to_stop = kill  # no signal reaches a process that has another console

    def close(self) -> None:
        """Kills what is left and waits for it, since files that are open cannot be removed."""
        self.kill()
        counts = (ctypes.c_uint32 * 12)()  # index 10 is the number of active processes
        for _ in range(200):
            asked = self._job, _ACCOUNTING, counts, ctypes.sizeof(counts), None
            if not _kernel.QueryInformationJobObject(*asked) or not counts[10]:
                break
            time.sleep(0.01)
        _kernel.CloseHandle(self._job)

    def keep_awake(self) -> None:
        set_awake(True)


def set_awake(on: bool) -> None:
    """Prevents or allows idle sleep. The setting lasts only as long as the calling thread."""
    flags = _CONTINUOUS | _SYSTEM_REQUIRED if on else _CONTINUOUS
    _kernel.SetThreadExecutionState(ctypes.c_uint32(flags))


def start_time(pid: int) -> str:
    """Returns a process's start time, or an empty string if there is no such process."""
    if not (handle := ctypes.c_void_p(_kernel.OpenProcess(_QUERY, False, pid))):
        return ""
    code, times = ctypes.c_uint32(), [ctypes.c_uint64() for _ in range(4)]
    _kernel.GetExitCodeProcess(handle, ctypes.byref(code))
    _kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
    _kernel.CloseHandle(handle)
    return str(times[0].value) if code.value == _STILL_ACTIVE else ""
