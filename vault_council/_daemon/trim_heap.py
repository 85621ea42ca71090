"""Has the C library give its freed memory back to the system."""

import ctypes
import sys
from contextlib import suppress


def trim_heap() -> None:
    """Releases what glibc has kept of large freed objects, as after a scan of the vault.

    It does nothing with another C library.
    """
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
