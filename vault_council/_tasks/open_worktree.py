"""Implements `council open`: gives the person a worktree of a task's branch, ready to work in."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from vault_council._calls.record import ProjectContext
from vault_council._core.facts import TaskFacts
from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._git import branches
from vault_council._git.repository import repository
from vault_council._git.workspaces.files import make_parents
from vault_council._git.worktrees import Worktree, open_task_ids
from vault_council._jobs import ports
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, label_of, shell_steps
from vault_council._snapshot.command_session import Session, find_task
from vault_council._tasks.gates.clean_copy import lent_files
from vault_council._tasks.rules.lifecycle import is_merged, is_running
from vault_council._tasks.start import project_context

_SLOT = 0  # workspaces are numbered from 1, so none has this slot

Tell = Callable[[str], None]


def task_at(session: Session, name: str) -> tuple[TaskFacts, ProjectContext]:
    """Returns the named task and its project. Raises CouncilError if its repo is not here."""
    snapshot = session.snapshot()
    task = find_task(snapshot.facts, name)
    if task.project not in snapshot.allowed.repos or task.project not in snapshot.facts.projects:
        raise CouncilError(f"The repo of {task.id} is not on this machine. See `council init`.")
    return task, project_context(task, snapshot)


def open_task(session: Session, task: TaskFacts, context: ProjectContext, tell: Tell) -> Path:
    """Creates and sets up the task's worktree, and returns its path.

    It is safe to repeat: it overwrites nothing, and runs setup again only if setup failed or its
    inputs have changed. If the branch is checked out elsewhere, it returns that checkout.
    """
    worktree, repo, branch = Worktree(session.home, task.id), repository(context.repo), task.branch
    if is_running(task) and branch.tip:
        tell(
            f"{task.id} is running, and this is its branch as it was before. The executor's work"
            " will be merged with what you commit here."
        )
    if not worktree.exists():
        if task.note and task.note.output and not branch.tip:
            raise CouncilError(f"{task.id} writes a note, and has no branch. See its report.")
        if is_merged(task):
            raise CouncilError(f"{task.id} is merged, so its work is in {context.project.base}.")
        if not branch.tip and task.latest and task.latest.report.commit:
            fix = f"Fetch it from the machine on which {task.id} ran."
            raise CouncilError(f"This repo lacks {task.branch_name}. {fix}")
        if not branch.tip:
            hint = " `council cancel` stops it and keeps its edits." if is_running(task) else ""
            raise CouncilError(f"{task.id} has no branch until its first attempt ends.{hint}")
        if own := branches.check_movable(repo, task.branch_name, None, branch.tip):
            tell(f"You have {task.branch_name} checked out already, so nothing was set up.")
            return own
        worktree.add(repo, task.branch_name)
    for path, source in lent_files(context).items():
        if not os.path.lexists(worktree.path / path):
            shutil.copy(source, make_parents(worktree.path, path))
    done, wanted = worktree.own_file("council-setup"), worktree.setup_digest(context.project.setup)
    if not (done.exists() and done.read_text() == wanted):
        if failed := _run(session, context, worktree, context.project.setup, tell):
            tell(f"Setup failed: {failed}. Fix that, and open {task.id} again.")
        else:
            done.write_text(wanted)
        _warn_about_git(worktree, tell)
    return worktree.path


def close_task(session: Session, task: TaskFacts, context: ProjectContext, tell: Tell) -> None:
    """Runs teardown and removes the task's worktree, unless that could lose unsaved work."""
    if not (worktree := Worktree(session.home, task.id)).exists():
        raise CouncilError(f"{task.id} is not open.")
    worktree.check_saved()
    for command in context.project.teardown:
        if failed := _run(session, context, worktree, (command,), tell):
            tell(f"Teardown failed: {failed}.")
    worktree.remove()


def close_merged(session: Session, tell: Tell) -> int:
    """Closes the worktrees of merged tasks that have no unsaved work, and returns how many."""
    closed = 0
    for task_id in open_task_ids(session.home):
        with suppress(CouncilError):
            task, context = task_at(session, task_id)
            if is_merged(task):
                close_task(session, task, context, tell)
                closed += 1
    return closed


def _warn_about_git(worktree: Worktree, tell: Tell) -> None:
    """Warns if the person's own git could run a job's code here, outside the sandbox."""
    if settings := worktree.settings_that_run_its_code():
        tell(
            f"Your git has {', '.join(settings)}, which may run files that the executor or setup"
            " wrote here, outside the sandbox. Council ran none of that. Read those files before"
            " you use git here."
        )
    if repos := worktree.other_repos():
        tell(
            f"There is another git repo in {some_of(repos)}. A job may have written its settings,"
            " and git obeys them if you, your prompt or your editor run it there."
        )


def _run(
    session: Session,
    context: ProjectContext,
    worktree: Worktree,
    commands: tuple[str, ...],
    tell: Tell,
) -> str:
    """Runs the commands, and disables any repo that they plant in a submodule's place.

    Returns the command that failed, or an empty string.
    """
    if not commands:
        return ""
    with worktree.disabling_new_submodules() as renamed:
        failed = _run_sandboxed(session, context, worktree, commands, tell)
    for path in renamed:
        tell(f"A job put a repo of its own in a submodule's place. It is disabled, as {path}.")
    return failed


def _run_sandboxed(
    session: Session,
    context: ProjectContext,
    worktree: Worktree,
    commands: tuple[str, ...],
    tell: Tell,
) -> str:
    """Runs the commands until one fails, and returns that one or an empty string.

    They run the executor's code, so they get the project's sandbox.
    """
    sandbox_policy, folder = session.job_runner.sandbox_policy, worktree.path
    if (sandbox := sandbox_policy.of(context)).caveat:
        tell(sandbox.caveat)
    port, reservation = ports.reserve(_SLOT)
    given = {"COUNCIL_SLOT": str(_SLOT), "COUNCIL_PORT": str(port)}
    with closing(reservation), ExitStack() as stack:
        stand_in = worktree.stand_in_mounts(repository(context.repo), context.git_context())
        mounts = stack.enter_context(stand_in) if sandbox.access else []
        for command, step in zip(commands, shell_steps(commands, context.project.env), strict=True):
            tell(f"$ {label_of(command)}")
            wrapper = []
            if sandbox.access:
                access = _guarding_git(sandbox.access, worktree)
                wrapper = sandbox_policy.sandbox.wrapper(access, step, folder, mounts)
            if subprocess.call(
                [*wrapper, *step.argv],
                cwd=folder,
                env=environment_for(step.env or (), os.environ) | given,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
            ):
                return label_of(command)
    return ""


def _guarding_git(access: Access, worktree: Worktree) -> Access:
    """Returns the access with git's own files protected from the job.

    It is computed for each command, because the previous one may have created links. A folder that
    is listed as writable becomes a mount point, so it can be written in but not moved.
    """
    return replace(
        access,
        read=(*access.read, *map(str, worktree.git_control_paths())),
        write=(*access.write, *map(str, worktree.submodule_parents())),
    )
