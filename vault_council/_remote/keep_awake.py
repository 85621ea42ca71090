"""Keeps the daemon's machine from idle sleep, so that it can collect remote jobs' results."""

import subprocess
import sys
import threading
from contextlib import suppress

from vault_council._jobs.start_process import DETACHED


class KeepAwake:
    """Prevents idle sleep for as long as it has at least one reason to. It is not thread-safe."""

    def __init__(self) -> None:
        self._reasons: set[object] = set()
        self._helper: subprocess.Popen[bytes] | None = None

    def set_reason(self, reason: object, applies: bool) -> None:
        """Adds the reason if `applies` is true, and otherwise removes it."""
        was_kept = bool(self._reasons)
        if applies:
            self._reasons.add(reason)
        else:
            self._reasons.discard(reason)
        if bool(self._reasons) != was_kept:
            self._switch(on=not was_kept)

    def _switch(self, on: bool) -> None:
        if sys.platform == "win32":
            from vault_council._jobs.windows import set_awake

            set_awake(on)
        else:
            from vault_council._jobs.posix import awake_helper

            if self._helper:
                threading.Thread(target=self._helper.communicate, daemon=True).start()
                self._helper = None
            if on and (argv := awake_helper()):
                with suppress(OSError):
                    pipe, null = subprocess.PIPE, subprocess.DEVNULL
                    self._helper = subprocess.Popen(argv, stdin=pipe, stderr=null, **DETACHED)
