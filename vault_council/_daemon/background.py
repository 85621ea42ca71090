"""Starts and stops a background daemon, for front ends that have no terminal to run one in."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vault_council._errors import CouncilError
from vault_council._jobs import processes
from vault_council._jobs.start_process import DETACHED
from vault_council._state.home import VaultHome, council_home
from vault_kit import clock

_TIMEOUT_SECONDS = 20


def ensure_running(home: VaultHome) -> None:
    """Starts a background daemon unless one is running, and waits until it has the lock."""
    if home.daemon_is_running():
        return
    home.create()
    (home.root / "background").mkdir(exist_ok=True)
    with (home.root / "watch.log").open("a") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "vault_council", "watch", "--background"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=home.root,
            env=os.environ
            | {"COUNCIL_OBSIDIAN_VAULT": str(home.vault), "COUNCIL_HOME": str(council_home())},
            **DETACHED,
        )
    (home.root / "background" / str(child.pid)).write_text(
        processes.identity(child.pid).get(child.pid, "")
    )
    # It may lose the race to another front end's daemon, which is as good.
    _wait_until(lambda: home.daemon_is_running() or child.poll() is not None)
    if not home.daemon_is_running():
        raise CouncilError(
            "The daemon did not start. Run `council watch` in a terminal to see why."
        )


def stop(home: VaultHome) -> bool:
    """Stops the background daemon, and returns whether there was one. Its jobs keep running."""
    alive: processes.Processes = {}
    for record in (home.root / "background").glob("*"):
        pid = int(record.name)
        with suppress(FileNotFoundError):
            if (found := processes.identity(pid)).get(pid) == record.read_text():
                alive |= found
            record.unlink()
    processes.send(alive, processes.TERM)
    if alive and not _wait_until(lambda: not home.daemon_is_running()):
        raise CouncilError("The daemon is still finishing a git command. Try again in a moment.")
    return bool(alive)


@contextmanager
def taking_over(home: VaultHome) -> Iterator[None]:
    """Stops the background daemon during the block, and starts it again afterwards.

    The user did not start that daemon, so it must not keep them from running their own.
    """
    stopped = stop(home)
    try:
        yield
    finally:
        if stopped:
            ensure_running(home)


def _wait_until(condition: Callable[[], bool]) -> bool:
    """Returns whether the condition became true before the timeout."""
    deadline = clock.monotonic() + _TIMEOUT_SECONDS
    while not condition():
        if clock.monotonic() > deadline:
            return False
        clock.sleep(0.02)
    return True
