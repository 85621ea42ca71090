"""Replaces the daemon's process with a new one, to return its unused memory to the system.

Python frees a block of memory only when nothing in it is in use. Reading thousands of finished
tasks, as after an upgrade, leaves something in nearly every block. A new process loads their
summaries instead, and is half the size.
"""

import os
import sys
from math import inf
from typing import NoReturn

from vault_kit import clock

_RESTARTED_AT = "COUNCIL_RESTARTED_AT"
# If the summaries cannot be saved, each new process reads every task, and wants to restart again.
_PAUSE_SECONDS = 3600


class RestartWanted(Exception):
    """Ends the daemon without its usual clean-up of old files, so that `restart` can follow."""


def earliest_restart() -> float:
    """Returns the time from which this process may be replaced."""
    if sys.platform == "win32":  # there the new process would be cut off from the terminal
        return inf
    return float(os.environ.pop(_RESTARTED_AT, 0)) + _PAUSE_SECONDS


def restart() -> NoReturn:
    """Runs this process's command again in its place, with the same process id."""
    sys.stdout.flush()
    env = os.environ | {_RESTARTED_AT: str(clock.now())}
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], env)
