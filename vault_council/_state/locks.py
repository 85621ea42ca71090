"""Provides file locks that a child can inherit, and that end however their holders die."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from vault_kit import clock

_RETRY_SECONDS = 0.005

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    # A byte-range lock is not inherited, but a handle that shares its file with no other is.
    _READ, _WRITE, _SHARE_READ, _OPEN_EXISTING, _OPEN_ALWAYS = 0x80000000, 0x40000000, 1, 3, 4
    _SHARING_VIOLATION = 32
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = ctypes.c_ssize_t

    def _open(path: Path, exclusive: bool, wait: bool = False) -> BinaryIO | None:
        how = (_WRITE, 0, _OPEN_ALWAYS) if exclusive else (_READ, _SHARE_READ, _OPEN_EXISTING)
        access, share, creation = map(wintypes.DWORD, how)
        while (handle := _create_file(str(path), access, share, None, creation, 0, None)) == -1:
            if (error := ctypes.get_last_error()) != _SHARING_VIOLATION:
                raise ctypes.WinError(error)
            if not wait:
                return None
            clock.sleep(10 * _RETRY_SECONDS)
        descriptor = msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
        return open(descriptor, "ab") if exclusive else open(descriptor, "rb")

else:
    import fcntl

    def _open(path: Path, exclusive: bool, wait: bool = False) -> BinaryIO | None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT if exclusive else os.O_RDONLY
        file = open(os.open(path, flags, 0o600), "ab" if exclusive else "rb")  # noqa: SIM115
        try:
            kind = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
            fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file


def try_lock(path: Path, *, wait_seconds: float = 0) -> BinaryIO | None:
    """Returns the file, which is locked until it is closed, or None if another keeps the lock."""
    deadline = clock.monotonic() + wait_seconds
    while (file := _open(path, exclusive=True)) is None:
        # A process that was only checking the lock, in `is_locked`, does not count as holding it.
        if clock.monotonic() >= deadline and is_locked(path):
            return None
        clock.sleep(_RETRY_SECONDS)
    return file


def lock(path: Path) -> BinaryIO:
    """Waits for the lock, and returns the file, which is locked until it is closed."""
    file = _open(path, exclusive=True, wait=True)
    assert file
    return file


def unlock(file: BinaryIO) -> None:
    """Releases the lock even if a process that inherited it is still alive."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_UN)


def is_locked(path: Path, *, wait: bool = False) -> bool:
    """Returns whether anyone holds the lock. With `wait`, it waits until nobody does."""
    try:
        file = _open(path, exclusive=False, wait=wait)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if file:
        file.close()
    return file is None
