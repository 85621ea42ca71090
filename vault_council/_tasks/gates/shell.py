"""Runs setup and teardown in a workspace, and reads the results of the project's commands."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._calls.job_runner import OUTPUT_BYTES, JobRunner
from vault_council._calls.mask_secrets import values_in_env
from vault_council._calls.record import ProjectContext
from vault_council._calls.restricted_network import likely_refusal
from vault_council._calls.wait_for_jobs import AwaitedJob, WaitReason
from vault_council._core.secrets import without_secrets
from vault_council._git.workspaces.workspace import Workspace
from vault_council._jobs.environment import named_variables, read_by
from vault_council._jobs.job import Job, NotStarted, Result, label_of, shell_steps
from vault_council._knowledge.rules.decisions_and_lessons import PRIVATE_CHECK
from vault_council._tasks.record import GateResult
from vault_kit.note import digest


class Shell:
    """Runs the project's commands in an executor's workspace. Each method may raise Waiting."""

    def __init__(
        self,
        job_runner: JobRunner,
        key: str,
        workspace: Workspace,
        tree: str,
        context: ProjectContext,
    ) -> None:
        self.key = key
        self.workspace = workspace
        self._job_runner = job_runner
        self._tree = tree
        self._context = context
        self._project = context.project

    def set_up(self, hide: Sequence[str]) -> list[GateResult]:
        """Checks out the tree, and runs setup if it is due. Returns the command that failed."""
        return self._set_up(self.key, hide, keep_ignored=True)

    def _set_up(self, stem: str, hide: Sequence[str], keep_ignored: bool) -> list[GateResult]:
        setup, workspace = self._project.setup, self.workspace
        for key in tries(f"{stem}-setup"):
            if not self._job_runner.has_started(key):
                workspace.check_out(self._tree, hide, keep_ignored=keep_ignored)
                self._add_files()
                is_due = workspace.needs_setup(self._setup_and_env())
                # Teardown may have undone whatever setup did outside the workspace.
                if not (is_due or (setup and self._project.teardown)):
                    return []
            result = self._run(key, setup)
            if result.ending != "lost":
                break
            self.tear_down(after=key)
        if result.succeeded:
            workspace.record_setup(self._setup_and_env())
        return [each for each in self._checks(key, setup, result) if not each.passed]

    def _setup_and_env(self) -> Sequence[str]:
        """Returns setup's commands and a digest of `env`, since a change to either makes it due."""
        setup, variables = self._project.setup, named_variables(self._project.env, os.environ)
        return (*setup, digest(json.dumps(variables))) if setup and variables else setup

    def tear_down(self, after: str = "") -> list[GateResult]:
        """Returns the commands that failed. One that fails does not keep the next from running."""
        failed, stem = [], f"{after}-lost" if after else self.key
        for number, command in enumerate(self._project.teardown):
            for again in ("", "-again"):
                key = f"{stem}-{number}{again}-teardown"
                if not self._job_runner.has_started(key):
                    self.workspace.reset_git()
                result = self._run(key, [command], is_teardown=True)
                if result.ending != "lost":
                    break
            failed += [each for each in self._checks(key, [command], result) if not each.passed]
        return failed

    def _teardown_has_begun(self) -> bool:
        return self._job_runner.has_started(f"{self.key}-0-teardown")

    def _add_files(self) -> None:
        """Adds files to a fresh checkout. An executor's workspace gets none."""

    def secrets(self) -> Collection[str]:
        """Returns the values to mask, since the output goes into a note and to an executor."""
        return values_in_env(self._project.env)

    def _job(self, key: str, commands: Sequence[str]) -> Job:
        access, workspace = self._job_runner.sandbox_policy.of(self._context).access, self.workspace
        steps = shell_steps(commands, self._project.env)
        return Job(key, workspace.name, self._tree, steps, access, workspace.slot)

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
        if self._project.gate_files or self._project.env or not result.succeeded:
            for step in range(last + 1) if (secrets := self.secrets()) else ():
                _redact(runner.log(key, step), secrets)
        if checks and not result.succeeded:
            output = runner.tail(key, last, "out", OUTPUT_BYTES)
            if commands[last].startswith(PRIVATE_CHECK):
                output = "Its output is private. `council logs` shows it."
            if not runner.remote.has(key):
                output = self._about_unset_variables() + output
            ending = "" if result.ending == "exited" else f"\n[{result.ending}] {result.message}"
            if refusal := likely_refusal(result, output, self._project):
                ending += f"\n{refusal}"
            checks[-1] = checks[-1].replace(
                passed=False,
                output=without_secrets(output + ending),
                cut_off=result.ending != "exited",
            )
            if result.message and not result.exit_codes and runner.remote.has(key):
                checks[-1] = checks[-1].replace(command=result.message)  # no gate has run
        if checks and result.caveat:
            checks[-1] = checks[-1].replace(caveat=result.caveat)
        return checks

    def _about_unset_variables(self) -> str:
        """Returns a line on the variables that `env` should pass on, but that we do not have."""
        unset = ", ".join(f"${name}" for name in sorted(read_by(self._project.env) - {*os.environ}))
        return unset and f"env names {unset}, which the daemon's environment does not have.\n"


def tries(key: str) -> tuple[str, str]:
    """Returns the keys of a job and of its one retry, for when it is lost, as in a reboot."""
    return key, f"{key}-again"


def _redact(log: Path, secrets: Collection[str]) -> None:
    with suppress(FileNotFoundError):
        text = log.read_text("utf-8", errors="replace")
        if (clean := without_secrets(text, secrets)) != text:
            log.write_text(clean, "utf-8")
