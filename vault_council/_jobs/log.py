"""Copies a step's output to its log, masking secrets and limiting the size, in constant memory."""

import _thread
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from io import FileIO

MAX_BYTES = 32 << 20  # past this the middle is cut out
HEAD_BYTES = 2 << 20  # the start is kept, because a CLI names its conversation there
TAIL_BYTES = 8 << 20  # the end is kept, because a CLI gives its result there
MAX_LINE_BYTES = 4 << 20
CUT = b"\n[The log passed its limit of %d MB, and its middle was cut.]\n" % (MAX_BYTES >> 20)
RETRY_SECONDS = 0.25
_CHUNK_BYTES = 1 << 16


class Log:
    """A pipe whose content a thread copies to a log file.

    The step writes to `write_end`. While the disk is full the step is made to wait, and no output
    is lost, for as long as `is_wanted` returns True.
    """

    def __init__(self, path: str, secrets: list[bytes], is_wanted: "Callable[[], bool]") -> None:
        self._file: FileIO = open(path, "w+b", buffering=0)  # noqa: SIM115
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._is_wanted = is_wanted
        self._size = 0
        self.received = 0
        self.is_stalled = False
        self._done = _thread.allocate_lock()
        self._done.acquire()
        source, self.write_end = os.pipe()
        _thread.start_new_thread(self._copy, (source,))

    def finish(self) -> None:
        """Waits for the last output, but only a few seconds if a stray process holds the pipe."""
        waits_left = 10
        while not self._done.acquire(timeout=0.5) and waits_left:
            if not self.is_stalled:
                waits_left -= 1

    def _copy(self, source: int) -> None:
        held = b""
        try:
            while chunk := os.read(source, _CHUNK_BYTES):
                self.received += len(chunk)
                ready, held = self._split(held + chunk)
                self._append(ready)
            self._append(self._masked(held))
        finally:
            os.close(source)
            self._file.close()
            self._done.release()

    def _split(self, data: bytes) -> tuple[bytes, bytes]:
        """Returns the masked bytes to write now, and the rest, in which a secret may be starting.

        No secret spans two lines, so complete lines can always be written.
        """
        if not self._secrets:
            return data, b""
        end = data.rfind(b"\n") + 1
        if len(data) - end < _CHUNK_BYTES:
            return self._masked(data[:end]), data[end:]
        data, end = self._masked(data), -len(self._secrets[0])
        return data[:end], data[end:]

    def _masked(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, b"[secret]")
        return data

    def _append(self, data: bytes) -> None:
        """Appends to the log, retrying while the write fails and the job is still wanted."""
        while True:
            try:
                if self._size + len(data) > MAX_BYTES:
                    self._cut()
                self._put(self._size, data)
                self._size += len(data)
                break
            except OSError:
                if not self._is_wanted():
                    break
                self.is_stalled = True
                time.sleep(RETRY_SECONDS)
        self.is_stalled = False

    def _cut(self) -> None:
        """Cuts the middle out of the log, in place so that it needs no disk space.

        The part after the cut begins with a whole line, unless that line is over the length limit.
        """
        at, to = self._size - TAIL_BYTES, HEAD_BYTES + len(CUT)
        self._put(HEAD_BYTES, CUT)
        self._file.seek(at)
        whole = False
        while chunk := self._file.read(_CHUNK_BYTES):
            at += len(chunk)
            if not whole and (whole := b"\n" in chunk):
                chunk = chunk.partition(b"\n")[2]
            if whole or self._size - at < TAIL_BYTES - MAX_LINE_BYTES:
                whole = True
                self._put(to, chunk)
                to += len(chunk)
            self._file.seek(at)
        self._size = self._file.truncate(to)

    def _put(self, at: int, data: bytes) -> None:
        self._file.seek(at)
        while data:
            data = data[self._file.write(data) :]
