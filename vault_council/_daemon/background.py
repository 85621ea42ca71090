"""A daemon in the background, for front ends that have no terminal to keep one in."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vault_council._errors import CouncilError
from vault_council._jobs import processes
from vault_council._jobs.launching import DETACHED
from vault_council._state.home import VaultHome, council_home

_PATIENCE_SECONDS = 20


def ensure_running(home: VaultHome) -> None:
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
    _soon(lambda: home.daemon_is_running() or child.poll() is not None)
    if not home.daemon_is_running():
        raise CouncilError(
            "The daemon did not start. Run `council watch` in a terminal to see why."
        )


def stop(home: VaultHome) -> bool:
    """Stops the background daemon, if there is one. Its jobs go on."""
    alive: processes.Processes = {}
    for record in (home.root / "background").glob("*"):
        pid = int(record.name)
        with suppress(FileNotFoundError):
            if (found := processes.identity(pid)).get(pid) == record.read_text():
                alive |= found
            record.unlink()
    processes.send(alive, processes.TERM)
    if alive and not _soon(lambda: not home.daemon_is_running()):
        raise CouncilError("The daemon is still finishing a git command. Try again in a moment.")
    return bool(alive)


@contextmanager
def taking_over(home: VaultHome) -> Iterator[None]:
    """The person never started the background daemon, so it must not be in their way."""
    stopped = stop(home)
    try:
        yield
    finally:
        if stopped:
            ensure_running(home)


def _soon(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
