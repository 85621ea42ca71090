"""Decides whether a job runs in the sandbox, and what it may reach there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from vault_council._calls.record import ProjectContext
from vault_council._calls.restricted_network import with_allowed_hosts
from vault_council._calls.sandbox_trials import TrialResult, Trials
from vault_council._errors import CouncilError
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.manifest import manifest_of, manifests
from vault_council._executors.rules.protection import PROTECTION_WORDS, Protection
from vault_council._git.repository import repository
from vault_council._jobs.job import Access
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._notes.allowed_settings import load_allowed
from vault_council._notes.kinds import Executor, Project
from vault_council._remote.blob_store import store_folder
from vault_council._state.home import VaultHome, council_home, this_machine
from vault_kit.note import digest
from vault_kit.obsidian import known_vaults


class JobFolders(Protocol):
    """Where a daemon, or a worker, keeps the folders of its jobs."""

    root: Path
    homes: Path
    caches: Path

    @property
    def vault(self) -> Path | None: ...


class NoSandbox(CouncilError):
    """The project, or a restricted network, requires the sandbox, and the job cannot run in it."""


@dataclass(frozen=True)
class SandboxChoice:
    """How one job is sandboxed. With no `access`, it runs outside the sandbox."""

    access: Access | None
    caveat: str = ""  # for the report, if it should have been in the sandbox and is not
    protection: str = ""  # for the report, to follow "It ran"


class SandboxPolicy:
    """Chooses the sandbox of each job, from its project's settings and this machine's trials."""

    def __init__(self, home: JobFolders) -> None:
        self.sandbox = Sandbox(home.homes, home.caches, lambda: _protected(home))
        self.trials = Trials(self.sandbox, home.root)

    def of(
        self,
        context: ProjectContext,
        name: str = "",
        executor: Executor | None = None,
        *,
        read_only: bool = False,
        own_setup: bool = False,
    ) -> SandboxChoice:
        """Returns the sandbox for an executor's job or, given no executor, for setup and gates."""
        project = context.project
        is_restricted = project.network == "restricted"
        if executor and executor.queue:  # a worker decides for itself
            return SandboxChoice(None)
        if is_restricted and (why := self.cannot_restrict(project)):
            raise NoSandbox(f"The network cannot be restricted, since {why}.")
        if project.sandbox == "off":
            return SandboxChoice(
                None, protection="outside our sandbox, which the project turns off"
            )
        verdict = self.verdict(project, name, executor)
        if verdict.protection is Protection.OWN:
            if is_restricted:
                why = f"{name} cannot run in the sandbox: {verdict.reason}"
                raise NoSandbox(f"The network cannot be restricted, since {why}.")
            if project.sandbox == "required":
                raise NoSandbox(f"The project requires the sandbox, and {verdict.reason}.")
            who = (
                f"{name} ran with only its own protection"
                if executor
                else "Setup and gates run with your rights"
            )
            caveat = f"{who}, outside the sandbox, since {verdict.reason}."
            return SandboxChoice(None, caveat, PROTECTION_WORDS[verdict.protection])
        access = _access(project, name, executor)
        own_sandbox_off = verdict.protection is Protection.OURS
        # Local-only work gets a cache of its own, which no cloud executor reads.
        cache = f"{context.repo} {context.privacy == 'local-only'}"
        protection = PROTECTION_WORDS[verdict.protection]
        if is_restricted:
            access = with_allowed_hosts(access, context, executor)
            cache += " restricted"  # or it could leave code for a job that has an open network
            protection += ", on a restricted network"
        if read_only:
            access = replace(access, read=(*access.read, *access.write), write=())
        if read_only and own_sandbox_off:  # its commands could write what a later task builds on
            cache += " read-only"
        own = owner_of(executor).own_setup if executor and own_setup else ()
        access = replace(
            access,
            cache=digest(cache),
            read_only=read_only,
            read=(*access.read, *own),
            own_sandbox_off=own_sandbox_off,
        )
        return SandboxChoice(access, protection=protection)

    def cannot_restrict(self, project: Project) -> str | None:
        """Returns why none of the project's jobs can be restricted here, to follow "since"."""
        if project.sandbox == "off":
            return "that needs the sandbox, which the project turns off"
        return self.trials.network_failure()

    def try_executors(self, project: Project, executors: Mapping[str, Executor]) -> None:
        """Runs the trials that `known_verdict` lacks."""
        for name, executor in executors.items():
            self.verdict(project, name, executor)

    def known_verdict(self, project: Project, name: str, executor: Executor) -> TrialResult | None:
        """Returns what `verdict` would, or None if that would take a trial of the CLI."""
        if self.failure() or not manifest_of(executor).program:
            return self.verdict(project, name, executor)
        return self.trials.known_verdict(executor, _access(project, name, executor))

    def failure(self) -> str | None:
        """Returns why gates cannot use the sandbox on this machine, if they cannot."""
        return self.trials.sandbox_failure()

    def verdict(
        self, project: Project, name: str, executor: Executor | None, *, anew: bool = False
    ) -> TrialResult:
        """Returns the strongest protection that works. Only an adapter's own CLI is ever tried."""
        if failure := self.failure():
            return TrialResult(protection=Protection.OWN, reason=failure)
        if executor is None or not manifest_of(executor).program:
            return TrialResult(protection=Protection.BOTH)
        return self.trials.verdict(executor, _access(project, name, executor), anew=anew)

    def forget_trial(self, context: ProjectContext, name: str, executor: Executor | None) -> None:
        """Has the CLI tried again before its next job, since the machine may have changed."""
        if executor and manifest_of(executor).program:
            self.trials.forget(executor, _access(context.project, name, executor))


def _access(project: Project, name: str, executor: Executor | None) -> Access:
    everyones = [each.files for each in manifests().values()]
    foreign = [
        path for files in everyones for path in (*files.state, *files.sign_in, *files.copied)
    ]
    access = Access(
        "trial", read=project.sandbox_read, write=project.sandbox_write, foreign=foreign
    )
    if executor is None:
        return access
    return replace(access, user=f"executor-{digest(name)}", **owner_of(executor).files.model_dump())


def _protected(home: JobFolders) -> Sequence[Path]:
    """Returns the folders that the sandbox hides: our state, the vaults and the repos."""
    vaults = list(dict.fromkeys(filter(None, [home.vault, *this_machine().vaults])))
    repos = [repo for vault in vaults for repo in load_allowed(VaultHome(vault)).repos.values()]
    ours = filter(None, [council_home(), store_folder()])
    return [*ours, *vaults, *known_vaults(), *(p for r in repos for p in _parts_of(r))]


def _parts_of(repo: Path) -> list[Path]:
    """Returns the repo, its git folder and its other worktrees, which may be in other places."""
    parts = [repo]
    with suppress(OSError, CouncilError):
        history = repository(repo).git_folder
        links = [Path(file.read_text().strip()) for file in history.glob("worktrees/*/gitdir")]
        parts += [history, *(link.parent for link in (history, *links) if link.name == ".git")]
    return parts
