"""Implements `council open --chat`: lets the person continue an executor's conversation."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vault_council._core.facts import TaskFacts
from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._executors.manifest import Manifest, fill, manifest_of, manifests
from vault_council._git.repository import repository
from vault_council._git.rules.scope import caseless_matcher
from vault_council._git.workspaces.pool import pool_of
from vault_council._jobs.environment import environment_for
from vault_council._jobs.sandbox.layout import expand
from vault_council._sign_ins.lending import SignIn
from vault_council._sign_ins.renewer import lending_to_a_command
from vault_council._snapshot.records import Records
from vault_council._state.home import VaultHome
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.lifecycle import is_running


@dataclass(frozen=True)
class Chat:
    """The command that resumes a conversation in the person's own CLI, outside the sandbox."""

    argv: list[str]
    env: Mapping[str, str]
    # Transcripts in the job's private home -> where the CLI expects them.
    copies: Mapping[Path, Path]
    sign_in: SignIn | None = None

    def hold(self, folder: Path) -> int:
        """Runs the CLI interactively in the folder, and returns its exit code."""
        for source, target in self.copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
        with lending_to_a_command(self.sign_in, self.env) as moved:
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the CLI
            env = {**self.env, **moved, "PWD": str(folder)}
            return subprocess.call(self.argv, cwd=folder, env=env)


def chat_of(home: VaultHome, task: TaskFacts) -> Chat:
    """Returns the Chat for the task's conversation, or raises CouncilError if there is none."""
    if is_running(task):
        raise CouncilError(f"{task.id} is running. Wait for it, or redirect it with `feedback`.")
    run = Records(home).runs.get(task.id)
    if not (run and run.settings and run.conversation):
        raise CouncilError(f"This machine has no conversation of {task.id}. Leave out --chat.")
    settings, session = run.settings, run.conversation.session
    manifest = manifest_of(settings)
    if not manifest.chat:
        supported = " and ".join(name for name, each in manifests().items() if each.chat)
        raise CouncilError(
            f"{settings.adapter} cannot take a conversation to another folder; {supported} can."
            " Leave out --chat."
        )
    if not re.fullmatch(r"\w[\w-]*", session):  # it comes from the executor's output
        raise CouncilError(f"The conversation of {task.id} has no usable name. Leave out --chat.")
    if not (program := driver.locate(settings)):
        raise CouncilError(f"{run.executor} {driver.unavailable(settings)}.")
    _check_hooks(task, run, manifest)
    account = account_of(settings)
    inherited = {name: value for name, value in os.environ.items() if name not in account.withheld}
    if account.withheld:  # withhold the endpoint of a withheld key too
        for name in set(manifest.sign_in.endpoints) - set(account.variables):
            inherited.pop(name, None)
    env = inherited | environment_for(driver.env_settings(settings, account), os.environ)
    values: dict[str, str | tuple[str, ...]]
    values = {"session": session, "model": settings.model, "args": settings.args}
    copies = _transcripts(home, run, manifest, session, env) if manifest.conversation else {}
    argv = [program, *driver.command_start(settings, account)[1:], *fill(manifest.chat, values)]
    return Chat(argv, env, copies, account.sign_in)


def _check_hooks(task: TaskFacts, run: AttemptRecord, manifest: Manifest) -> None:
    """Raises CouncilError if the task changed files, such as hooks, that the CLI would obey.

    The CLI may trust the worktree because the person trusts the repo.
    """
    repo = repository(run.context.repo)
    is_obeyed = caseless_matcher([*manifest.repo_hooks, *manifest.repo_setup])
    base = repo.require_tip(run.context.project.trunk)
    tip = task.branch.tip or base
    # We compare with the base, because a stacked task's fork point has other unreviewed work.
    paths = (each.path for each in repo.changes(repo.git("merge-base", base, tip).line, tip))
    if found := [path for path in paths if is_obeyed(path) or is_obeyed(f"{path}/")]:
        raise CouncilError(
            f"{task.id} changes {some_of(found)}, which {manifest.program} would obey outside the"
            " sandbox. Leave out --chat, and read that first."
        )


def _transcripts(
    home: VaultHome, run: AttemptRecord, manifest: Manifest, session: str, env: Mapping[str, str]
) -> dict[Path, Path]:
    """Returns the conversation's files, each with the path to copy it to.

    Nothing else is copied from the private home, since the executor may have put anything there.
    """
    pool, real_home = pool_of(home), Path.home().resolve()
    env = {**env, "HOME": str(real_home)}
    pattern = expand(manifest.conversation.replace("{session}", session), env)
    homes = [home.homes / place.name] if (place := pool.find(run.lease)) else []
    homes.append(pool.conversations / run.lease)
    for number, state in enumerate(expand(name, env) for name in manifest.files.state):
        if not pattern.is_relative_to(state):
            continue
        glob = str(pattern.relative_to(state))
        is_at_home = state.is_relative_to(real_home)
        inner = state.relative_to(real_home) if is_at_home else f".state-{number}"
        for root in (
            user / inner for private_home in homes for user in private_home.glob("executor-*")
        ):
            if found := [each for each in root.glob(glob) if _is_plain_file(each)]:
                return {each: state / each.relative_to(root) for each in found}
        if any(state.glob(glob)):  # it ran outside the sandbox
            return {}
    raise CouncilError(f"The conversation of {run.task_id} is not here any more. Leave out --chat.")


def _is_plain_file(path: Path) -> bool:
    """Returns whether the path is a regular file that is not reached through a link."""
    return path.is_file() and os.path.realpath(path) == str(path)
