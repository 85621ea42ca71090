"""Makes one run of the gates in a clean copy of a commit, with its setup and teardown."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import AwaitedJob, Waiting
from vault_council._core.secrets import values_in
from vault_council._git.repository import repository
from vault_council._git.rules.scope import hidden_globs
from vault_council._jobs.job import Job, shell_steps
from vault_council._remote.job_records import leaked_secrets
from vault_council._tasks.gates.shell import Shell, tries
from vault_council._tasks.record import GateResult
from vault_kit.note import digest

_MAX_SECRET_FILE_BYTES = 1_000_000


class GateRun(Shell):
    """Runs gates in a clean copy of a commit, with the files that no executor is given."""

    def __init__(
        self,
        job_runner: JobRunner,
        key: str,
        task_id: str,
        commit: str,
        base: str,
        context: ProjectContext,
    ) -> None:
        """`base` is the commit that the gates see as the base branch."""
        self.commit = commit
        self._lease = f"{task_id}.{digest(key)[:6]}"
        repo = repository(context.repo)
        git = context.git_context(context.project.branch_prefix + task_id, base)
        workspace = job_runner.workspaces.open(self._lease, repo, context.audience("gates"), git)
        super().__init__(job_runner, key, workspace, commit, context)
        self._queue = context.project.gates_queue
        if self._queue:  # the worker runs setup and teardown, and is lent nothing
            local = {"setup": (), "teardown": (), "gate_files": ()}
            self._project = context.project.model_copy(update=local)

    def run(
        self, commands: Sequence[str], before_teardown: Callable[["GateRun"], None] | None = None
    ) -> list[GateResult]:
        """Runs commands until one fails. A failed teardown is listed last, and fails nothing.

        `before_teardown` can look at the files as the gates left them. It is not called if a gate
        was cut off, which may leave a file half written.
        """
        if not commands:
            return []
        hide, has_exited = hidden_globs(self._project.never_share) if self._queue else (), False
        for key in tries(self.key):
            if not self._job_runner.has_started(key) and (checks := self._set_up(key, hide, False)):
                break
            result = self._run(key, commands)
            checks = self._checks(key, commands, result)
            has_exited = result.ending == "exited"
            if result.ending != "lost":
                break
            self.tear_down(after=key)
        if before_teardown and has_exited and not self._teardown_has_begun():
            before_teardown(self)
        if not checks[-1].passed and (missing := self._missing()):
            told = f"gate_files names {', '.join(missing)}, which your checkout does not have.\n"
            checks[-1] = checks[-1].replace(output=told + checks[-1].output)
        return checks + self.wind_up()

    def has_begun(self) -> bool:
        """True if the gates or their setup have been started."""
        return any(self._job_runner.has_started(self.key + each) for each in ("", "-setup"))

    def wait_for_jobs(self) -> None:
        """Raises Waiting while setup or the gates themselves are running. It starts nothing."""
        keys = [key for stem in tries(self.key) for key in (stem, *tries(f"{stem}-setup"))]
        if running := [key for key in keys if self._job_runner.runner.is_running(key)]:
            raise Waiting(*map(AwaitedJob, running))

    def wind_up(self) -> list[GateResult]:
        """Runs teardown and releases the workspace. Returns the teardown commands that failed."""
        failed = self.tear_down() if self.has_begun() else []
        self._job_runner.workspaces.release(self._lease)
        return [each.replace(teardown=True) for each in failed]

    @cached_property
    def lent(self) -> Mapping[str, Path]:
        """Returns the person's files that are copied in, by their paths in the repo."""
        return {} if self._queue else lent_files(self._context)

    def _missing(self) -> list[str]:
        return [
            glob for glob in self._project.gate_files if not _matching(self._context.repo, glob)
        ]

    def _add_files(self) -> None:
        if not self._queue:
            self.workspace.lend_lfs_content()
        if self.lent:
            self.workspace.lend(self.lent)

    def secrets(self) -> Collection[str]:
        small = (f for f in self.lent.values() if f.stat().st_size <= _MAX_SECRET_FILE_BYTES)
        lent = [file.read_text("utf-8-sig", errors="replace") for file in small]
        hidden = hidden_globs(self._project.never_share)
        values = values_in([*lent, *repository(self._context.repo).contents(self.commit, hidden)])
        leaked = leaked_secrets(self._job_runner.home)  # any task's work may be in this commit
        return {*values, *leaked, *super().secrets(), *self._job_runner.secrets()}

    def _job(self, key: str, commands: Sequence[str]) -> Job:
        if not self._queue:
            return super()._job(key, commands)
        job = Job(key, self.workspace.name, self.commit, shell_steps(commands))
        hide = hidden_globs(self._project.never_share)
        return self._job_runner.on_queue(job, self._context, hide, commands=commands)


def lent_files(context: ProjectContext) -> dict[str, Path]:
    """Returns the person's files that `gate_files` names, by their paths in the repo."""
    found = (file for glob in context.project.gate_files for file in _matching(context.repo, glob))
    return {file.relative_to(context.repo).as_posix(): file for file in found}


def _matching(root: Path, glob: str) -> list[Path]:
    found = root.glob(glob.strip("/"))
    return [f for each in found for f in (each, *each.rglob("*")) if f.is_file()]
