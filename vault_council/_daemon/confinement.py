"""Decides whether a job runs in the sandbox, and what it may reach there."""

import os
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vault_council._daemon.records import Site
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.acp_agents import owner_of
from vault_council._executors.manifest import manifests
from vault_council._home import VaultHome, council_home, this_machine
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox import Sandbox
from vault_council._notes.allowed import load_allowed
from vault_council._notes.kinds import Executor
from vault_council._remote.store import store_folder
from vault_council._repo.repository import repository
from vault_kit._note import digest
from vault_kit._obsidian import known_vaults

if TYPE_CHECKING:
    from vault_council._remote.yard import Yard

_RETEST_SECONDS = 300  # after a failure


class NoSandbox(CouncilError):
    """The project requires one."""


@dataclass(frozen=True)
class Confined:
    access: Access | None
    caveat: str = ""  # for the report, if it should have been in the sandbox and is not


class Confinement:
    def __init__(self, home: "VaultHome | Yard") -> None:
        self.sandbox = Sandbox(home.homes, home.caches, lambda: _protected(home))
        self._tested: dict[str, tuple[float, str | None]] = {}
        self._lock = threading.Lock()

    def of(
        self,
        site: Site,
        name: str = "",
        executor: Executor | None = None,
        *,
        read_only: bool = False,
        own_setup: bool = False,
    ) -> Confined:
        """For that executor; or, given none, for setup and gates."""
        project = site.project
        if project.sandbox == "off" or (executor and executor.queue):  # a worker has its own
            return Confined(None)
        # Local-only work gets a cache of its own, which no cloud executor reads.
        cache = digest(f"{site.repo} {site.privacy == 'local-only'}")
        own = owner_of(executor).own_setup if executor and own_setup else ()
        access = replace(
            _access(name, executor),
            cache=cache,
            read_only=read_only,
            read=(*project.sandbox_read, *own),
            write=project.sandbox_write,
        )
        if (failure := self.failure(name, executor)) is None:
            return Confined(access)
        if project.sandbox == "required":
            raise NoSandbox(f"The project requires the sandbox, and {failure}.")
        who = f"{name} ran with only its own protection" if executor else "Setup and gates run bare"
        return Confined(None, f"{who}, outside the sandbox, since {failure}.")

    def failure(self, name: str = "", executor: Executor | None = None) -> str | None:
        """Why the sandbox does not work here, or that executor's CLI does not start in it."""
        step = _trial(executor)
        key = repr(step) + _stamp(step)
        with self._lock:
            tested_at, failure = self._tested.get(key, (0, None))
            if not tested_at or (failure and time.time() > tested_at + _RETEST_SECONDS):
                access = _access(name, executor) if len(step.argv) > 1 else _access("", None)
                failure = self.sandbox.self_test(access, step)
                self._tested[key] = time.time(), failure
            return failure


def _access(name: str, executor: Executor | None) -> Access:
    everyones = [each.files for each in manifests().values()]
    foreign = [
        path for files in everyones for path in (*files.state, *files.sign_in, *files.copied)
    ]
    if executor is None:
        return Access("trial", foreign=foreign)
    own = owner_of(executor).files.model_dump()
    return Access("trial", f"executor-{digest(name)}", foreign=foreign, **own)


def _trial(executor: Executor | None) -> Step:
    """A `command` cannot be tried without running it, so for that only the sandbox is."""
    manifest = executor and driver.manifest_of(executor)
    if not (executor and manifest and manifest.program):
        return Step(["true"])
    return Step([manifest.program, "--version"], env=driver.env_settings(executor))


def _stamp(step: Step) -> str:
    path = environment_for(step.env or (), os.environ).get("PATH")
    with suppress(OSError):
        return str(os.stat(shutil.which(step.argv[0], path=path) or "").st_ctime_ns)
    return ""


def _protected(home: "VaultHome | Yard") -> Sequence[Path]:
    vaults = list(dict.fromkeys(filter(None, [home.vault, *this_machine().vaults])))
    repos = [repo for vault in vaults for repo in load_allowed(VaultHome(vault)).repos.values()]
    ours = filter(None, [council_home(), store_folder()])
    return [*ours, *vaults, *known_vaults(), *(p for r in repos for p in _parts_of(r))]


def _parts_of(repo: Path) -> list[Path]:
    """The repo, its history and its other checkouts, which may all lie apart."""
    parts = [repo]
    with suppress(OSError, CouncilError):
        history = repository(repo).git_folder
        links = [Path(file.read_text().strip()) for file in history.glob("worktrees/*/gitdir")]
        parts += [history, *(link.parent for link in (history, *links) if link.name == ".git")]
    return parts
