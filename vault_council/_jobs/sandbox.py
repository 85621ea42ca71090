"""Wraps a job's steps in bubblewrap on Linux, or in Seatbelt on macOS."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from vault_council._jobs import bubblewrap, seatbelt
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.layout import Places, mounts
from vault_council._jobs.private_home import prepare

_SELF_TEST_SECONDS = 60


class Sandbox:
    def __init__(self, homes: Path, caches: Path, protected: Callable[[], Sequence[Path]]) -> None:
        self._homes = homes
        self._caches = caches
        self._protected = protected

    def wrapper(self, access: Access, step: Step, workspace: Path) -> list[str]:
        """The arguments that go before the step's own."""
        env = environment_for(step.env or (), os.environ)
        env["HOME"] = os.path.realpath(env.get("HOME") or Path.home())
        private_home = self._homes / workspace.name / access.user
        cache = self._caches / access.cache / access.user
        places = Places(workspace, private_home, cache, self._protected())
        layout = mounts(access, step, places, env)
        prepare(private_home, layout, access, env)
        for used in (cache, private_home.parent):  # `council gc` goes by these
            os.utime(used)
        if sys.platform == "darwin":
            return seatbelt.wrapper(layout, private_home, env)
        return bubblewrap.wrapper(layout, workspace, env)

    def self_test(self, access: Access, step: Step) -> str | None:
        """Why this step does not succeed in the sandbox, if it does not."""
        if sys.platform == "win32":
            return "Windows has none"
        tool = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
        if not shutil.which(tool):
            return f"{tool} is not installed"
        with tempfile.TemporaryDirectory(".trial", dir=self._homes.parent) as folder:
            trial = Sandbox(Path(folder, "homes"), self._caches, self._protected)
            workspace = Path(folder, "workspace")
            workspace.mkdir()
            try:
                done = subprocess.run(
                    [*trial.wrapper(access, step, workspace), *step.argv],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    cwd=workspace,
                    env=environment_for(step.env or (), os.environ),
                    timeout=_SELF_TEST_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return f"{step.argv[0]} did not run in it ({type(error).__name__})"
        said = " ".join(done.stderr.decode(errors="replace").split())[-200:]
        return (
            f"{step.argv[0]} fails in it ({said or 'with no message'})" if done.returncode else None
        )
