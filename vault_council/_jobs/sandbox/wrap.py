"""Wraps a job's steps in bubblewrap on Linux, or in Seatbelt on macOS."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.network.command import ProxiedCommand
from vault_council._jobs.sandbox import bubblewrap, seatbelt
from vault_council._jobs.sandbox.layout import Mount, Places, expand, mounts
from vault_council._jobs.sandbox.private_home import prepare

_TRIAL_SECONDS = 60


class Sandbox:
    """Builds sandboxed commands. `protected` returns the vaults, repos and state to hide."""

    def __init__(self, homes: Path, caches: Path, protected: Callable[[], Sequence[Path]]) -> None:
        self._homes = homes
        self._caches = caches
        self._protected = protected

    def wrapper(
        self,
        access: Access,
        step: Step,
        workspace: Path,
        on_linux: Sequence[Mount] = (),
        refusals: Path | None = None,
    ) -> list[str]:
        """Prepares the job's private home, and returns the arguments that go before the step's.

        `on_linux` has further rules, for what only bubblewrap can do. A restricted step lists the
        hosts that it is refused in the file `refusals`, or else on stderr.
        """
        assert access.hosts is None or sys.platform == "linux", "only Linux can restrict a network"
        env = environment_for(step.env or (), os.environ)
        env["HOME"] = os.path.realpath(env.get("HOME") or Path.home())
        private_home = self._homes / workspace.name / access.user
        cache = self._caches / access.cache / access.user
        places = Places(workspace, private_home, cache, self._protected())
        links = {}
        if step.sign_in:
            # A record from an earlier version may still ask for the real file.
            access = replace(access, sign_in=(), read=(*access.read, str(step.sign_in.copy.parent)))
            links[expand(step.sign_in.template, env)] = step.sign_in.copy
        proxied = None if access.hosts is None else ProxiedCommand(access)
        layout = mounts(access, step, places, env)
        prepare(private_home, layout, access, env, links)
        for used in (cache, private_home.parent):  # `council gc` reads these times of last use
            os.utime(used)
        if sys.platform == "darwin":
            return seatbelt.wrapper(layout, places, env)
        command = bubblewrap.wrapper([*layout, *on_linux], workspace, env, proxied)
        return proxied.around(command, refusals) if proxied else command

    def failure_of(self, step: Step, *, restricted: bool = False) -> str | None:
        """Runs a short command in the sandbox, as a gate would run.

        Returns why it failed, or None.
        """
        with tempfile.TemporaryDirectory(".trial", dir=self._homes.parent) as folder:
            workspace = Path(folder, "workspace")
            workspace.mkdir()
            trial = self.with_homes_in(Path(folder, "homes"))
            access = Access("trial", hosts=() if restricted else None)
            return failure_of(step, workspace, trial.wrapper(access, step, workspace))

    def with_homes_in(self, homes: Path) -> "Sandbox":
        """Returns a Sandbox like this one that keeps its private homes in another folder."""
        return Sandbox(homes, self._caches, self._protected)


def sandbox_program() -> str:
    """Returns the program that provides the sandbox on this system."""
    return seatbelt.PROGRAM if sys.platform == "darwin" else "bwrap"


def failure_of(step: Step, folder: Path, wrapper: Sequence[str] = ()) -> str | None:
    """Runs a short command. Returns the last line of its errors if it fails, or else None."""
    try:
        done = subprocess.run(
            [*wrapper, *step.argv],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=folder,
            env=environment_for(step.env or (), os.environ),
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"it did not run: {type(error).__name__}"
    if done.returncode == 0:
        return None
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line[-200:] or f"exit code {done.returncode}"
