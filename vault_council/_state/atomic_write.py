"""Replaces a file so that a reader, even after a kill, finds all of the old or all of the new.

Programs that run without `site` import this module, so it uses only the standard library.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

PRIVATE = 0o600
_WINDOWS_RETRIES, _WINDOWS_RETRY_SECONDS = 100, 0.01


def write_atomically(
    file: Path, data: bytes, *, mode: int = PRIVATE, fsync: bool = False, only_writer: bool = False
) -> None:
    """Writes `data` to a temporary file beside `file`, and renames it to `file`.

    With `fsync`, the data reaches the disk before the rename, so that a power cut cannot leave an
    empty file. With `only_writer`, the caller promises that nobody else writes `file` meanwhile.
    The temporary file then has a fixed name, so that the next write removes what a kill left.
    """
    if only_writer:
        temporary = file.with_name(f".{file.name}.tmp")
        temporary.unlink(missing_ok=True)
    else:
        temporary = file.with_name(f".council-{os.urandom(16).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=_open_private) as opened:
            opened.write(data)
            if fsync:
                opened.flush()
                os.fsync(opened.fileno())
        if mode != PRIVATE:
            temporary.chmod(mode)
        _replace(temporary, file)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, PRIVATE)


def _replace(temporary: Path, file: Path) -> None:
    if os.name == "nt":  # Windows refuses while another process reads the file
        for _ in range(_WINDOWS_RETRIES):
            with suppress(PermissionError):
                os.replace(temporary, file)
                return
            time.sleep(_WINDOWS_RETRY_SECONDS)
    os.replace(temporary, file)
