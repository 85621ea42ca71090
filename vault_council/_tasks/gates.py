"""Runs the project's own commands: setup, gates and teardown. All of it is safe to repeat."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from vault_council._calls.job_runner import OUTPUT_BYTES, JobRunner
from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import AwaitedJob, Waiting, WaitReason
from vault_council._core.secrets import values_in, without_secrets
from vault_council._git.repository import repository
from vault_council._git.rules.scope import hidden_globs
from vault_council._git.workspaces.workspace import Workspace
from vault_council._jobs.job import Job, NotStarted, Result, label_of, shell_steps
from vault_council._knowledge.rules.decisions_and_lessons import PRIVATE_CHECK
from vault_council._remote.job_records import leaked_secrets
from vault_council._tasks.record import GateResult
from vault_kit.note import digest

_MAX_SECRET_FILE_BYTES = 1_000_000


class Shell:
    """Runs the project's commands in an executor's workspace. Each method may raise Waiting."""

    def __init__(
        self, job_runner: JobRunner, key: str, workspace: Workspace, tree: str, site: ProjectContext
    ) -> None:
        self._job_runner = job_runner
        self._key = key
        self._workspace = workspace
        self._tree = tree
        self._site = site
        self._project = site.project

    def set_up(self, hide: Sequence[str]) -> list[GateResult]:
        """Checks out the tree, and runs setup if it is due. Returns the command that failed."""
        return self._set_up(self._key, hide, keep_ignored=True)

    def _set_up(self, stem: str, hide: Sequence[str], keep_ignored: bool) -> list[GateResult]:
        setup, workspace = self._project.setup, self._workspace
        for key in _tries(f"{stem}-setup"):
            if not self._job_runner.has_started(key):
                workspace.check_out(self._tree, hide, keep_ignored=keep_ignored)
                self._add_files()
                # Teardown may have undone whatever setup did outside the workspace.
                if not (workspace.needs_setup(setup) or (setup and self._project.teardown)):
                    return []
            result = self._run(key, setup)
            if result.ending != "lost":
                break
            self.tear_down(after=key)
        if result.succeeded:
            workspace.record_setup(setup)
        return [each for each in self._checks(key, setup, result) if not each.passed]

    def tear_down(self, after: str = "") -> list[GateResult]:
        """Returns the commands that failed. One that fails does not keep the next from running."""
        failed, stem = [], f"{after}-lost" if after else self._key
        for number, command in enumerate(self._project.teardown):
            for again in ("", "-again"):
                key = f"{stem}-{number}{again}-teardown"
                result = self._run(key, [command], is_teardown=True)
                if result.ending != "lost":
                    break
            failed += [each for each in self._checks(key, [command], result) if not each.passed]
        return failed

    def _add_files(self) -> None:
        """Adds files to a fresh checkout. An executor's workspace gets none."""

    def _secrets(self) -> Collection[str]:
        return ()

    def _job(self, key: str, commands: Sequence[str]) -> Job:
        access, workspace = self._job_runner.sandbox_policy.of(self._site).access, self._workspace
        return Job(key, workspace.name, self._tree, shell_steps(commands), access, workspace.slot)

    def _run(self, key: str, commands: Sequence[str], *, is_teardown: bool = False) -> Result:
        runner = self._job_runner.runner
        if not isinstance(result := runner.poll(key), Result):
            runner.start(self._job(key, commands))
            reason = WaitReason.TEARDOWN if is_teardown else WaitReason.RESULT
            result = self._job_runner.result_of(AwaitedJob(key, reason=reason))
        # If not even the shell started, that says nothing about the command or the code.
        never_ran = result.ending == "unstartable" and not result.exit_codes
        if never_ran and not (is_teardown or runner.remote.has(key)):
            runner.forget(key)
            raise NotStarted(result.message)
        return result

    def _checks(self, key: str, commands: Sequence[str], result: Result) -> list[GateResult]:
        last, runner = max(len(result.exit_codes) - 1, 0), self._job_runner.runner
        checks = [
            GateResult(command=label_of(command), passed=True) for command in commands[: last + 1]
        ]
        if self._project.gate_files or not result.succeeded:
            for step in range(last + 1) if (secrets := self._secrets()) else ():
                _redact(runner.log(key, step), secrets)
        if checks and not result.succeeded:
            output = runner.tail(key, last, "out", OUTPUT_BYTES)
            if commands[last].startswith(PRIVATE_CHECK):
                output = "Its output is private. `council logs` shows it."
            ending = "" if result.ending == "exited" else f"\n[{result.ending}] {result.message}"
            checks[-1] = checks[-1].replace(passed=False, output=without_secrets(output + ending))
            if result.message and not result.exit_codes and runner.remote.has(key):
                checks[-1] = checks[-1].replace(command=result.message)  # no gate has run
        if checks and result.caveat:
            checks[-1] = checks[-1].replace(caveat=result.caveat)
        return checks


class Gates(Shell):
    """Runs gates in a clean copy of a commit, with the files that no executor is given."""

    def __init__(
        self, job_runner: JobRunner, key: str, task_id: str, commit: str, site: ProjectContext
    ) -> None:
        self._lease = f"{task_id}.{digest(key)[:6]}"
        workspace = job_runner.workspaces.open(
            self._lease, repository(site.repo), site.audience("gates")
        )
        super().__init__(job_runner, key, workspace, commit, site)
        self._queue = site.project.gates_queue
        if self._queue:  # the worker runs setup and teardown, and is lent nothing
            local = {"setup": (), "teardown": (), "gate_files": ()}
            self._project = site.project.model_copy(update=local)

    def run(self, commands: Sequence[str]) -> list[GateResult]:
        """Runs commands until one fails. A failed teardown is listed last, and fails nothing."""
        if not commands:
            return []
        hide = hidden_globs(self._project.never_share) if self._queue else ()
        for key in _tries(self._key):
            if not self._job_runner.has_started(key) and (checks := self._set_up(key, hide, False)):
                break
            result = self._run(key, commands)
            checks = self._checks(key, commands, result)
            if result.ending != "lost":
                break
            self.tear_down(after=key)
        if not checks[-1].passed and (missing := self._missing()):
            told = f"gate_files names {', '.join(missing)}, which your checkout does not have.\n"
            checks[-1] = checks[-1].replace(output=told + checks[-1].output)
        return checks + self.wind_up()

    def has_begun(self) -> bool:
        """True if the gates or their setup have been started."""
        return any(self._job_runner.has_started(self._key + each) for each in ("", "-setup"))

    def wait_for_jobs(self) -> None:
        """Raises Waiting while setup or the gates themselves are running. It starts nothing."""
        keys = [key for stem in _tries(self._key) for key in (stem, *_tries(f"{stem}-setup"))]
        if running := [key for key in keys if self._job_runner.runner.is_running(key)]:
            raise Waiting(*map(AwaitedJob, running))

    def wind_up(self) -> list[GateResult]:
        """Runs teardown and releases the workspace. Returns the teardown commands that failed."""
        failed = self.tear_down() if self.has_begun() else []
        self._job_runner.workspaces.release(self._lease)
        return [each.replace(teardown=True) for each in failed]

    @cached_property
    def _lent(self) -> Mapping[str, Path]:
        return {} if self._queue else lent_files(self._site)

    def _missing(self) -> list[str]:
        return [glob for glob in self._project.gate_files if not _matching(self._site.repo, glob)]

    def _add_files(self) -> None:
        if self._lent:
            self._workspace.lend(self._lent)

    def _secrets(self) -> Collection[str]:
        """Returns the values to mask, since the output goes into a note and to an executor."""
        small = (f for f in self._lent.values() if f.stat().st_size <= _MAX_SECRET_FILE_BYTES)
        lent = [file.read_text("utf-8-sig", errors="replace") for file in small]
        hidden = hidden_globs(self._project.never_share)
        values = values_in([*lent, *repository(self._site.repo).contents(self._tree, hidden)])
        return {
            *values,
            *leaked_secrets(self._job_runner.home),
        }  # any task's work may be in this commit

    def _job(self, key: str, commands: Sequence[str]) -> Job:
        if not self._queue:
            return super()._job(key, commands)
        job = Job(key, self._workspace.name, self._tree, shell_steps(commands))
        hide = hidden_globs(self._project.never_share)
        return self._job_runner.on_queue(job, self._site, hide, commands=commands)


def lent_files(site: ProjectContext) -> dict[str, Path]:
    """Returns the person's files that `gate_files` names, by their paths in the repo."""
    found = (file for glob in site.project.gate_files for file in _matching(site.repo, glob))
    return {file.relative_to(site.repo).as_posix(): file for file in found}


def failure_in(checks: Sequence[GateResult]) -> GateResult | None:
    """Returns the first gate that failed, not counting teardown."""
    return next((each for each in checks if not (each.passed or each.teardown)), None)


def _matching(root: Path, glob: str) -> list[Path]:
    found = root.glob(glob.strip("/"))
    return [f for each in found for f in (each, *each.rglob("*")) if f.is_file()]


def _redact(log: Path, secrets: Collection[str]) -> None:
    with suppress(FileNotFoundError):
        text = log.read_text("utf-8", errors="replace")
        if (clean := without_secrets(text, secrets)) != text:
            log.write_text(clean, "utf-8")


def _tries(key: str) -> tuple[str, str]:
    """Returns the keys of a job and of its one retry, for when it is lost, as in a reboot."""
    return key, f"{key}-again"
