"""Tries a project's `setup` and gates on its base, just as a task's gates would run."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from uuid import uuid4

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.local_or_remote import Runners
from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import Wait, finish_step, try_step
from vault_council._git.repository import repository
from vault_council._jobs.job import Job, label_of
from vault_council._notes.fields import split_gate
from vault_council._project_commands.rules.likely_cause import LikelyCause, likely_cause
from vault_council._tasks.gates.passed_trees import PassedTree, PassedTrees, inputs_digest
from vault_council._tasks.gates.rerun import GatedCommit, Gates
from vault_council._tasks.rules.gates import flaky_flags
from vault_kit import clock

Tell = Callable[[str], None]

_NO_GATE = "true"
_POLL_SECONDS = 0.1
_REMINDER_SECONDS = 30
_SHOWN_LINES = 20


@dataclass(frozen=True)
class FailedCommand:
    """A setup command or a gate that failed twice on the base."""

    command: str  # as the project's note has it
    is_setup: bool
    output: str  # its last lines, with secrets masked
    cause: LikelyCause | None

    @property
    def advice(self) -> str:
        """Returns the likely cause, with what to do about it."""
        if self.cause:
            return self.cause.advice
        if self.is_setup:
            return "The output shows no known cause. Run the command in a fresh clone to compare."
        return (
            "The code on the base does not pass it, or it needs a file that is not committed. Fix"
            " the base or the gate, or name that file in the project's `gate_files`."
        )


class _RecordingRunners(Runners):
    """Remembers the commands of each job that it starts, which a job's folder does not keep."""

    def __init__(self, runners: Runners) -> None:
        super().__init__(runners.local, runners.remote)
        self.commands: dict[str, list[str]] = {}

    def start(self, job: Job) -> None:
        # The first line of each script is ours.
        self.commands[job.key] = [step.argv[-1].partition("\n")[2] for step in job.steps]
        super().start(job)


class CommandTrial:
    """One trial of a project's commands, which blocks while they run."""

    def __init__(self, job_runner: JobRunner, context: ProjectContext, tell: Tell) -> None:
        """`tell` is given a line of progress as each command starts, and while it runs."""
        self._job_runner = copy(job_runner)
        self._job_runner.runner = self._runners = _RecordingRunners(job_runner.runner)
        self._context = context
        self._tell = tell
        self._commit = repository(context.repo).require_tip(context.project.trunk)
        self._passed = PassedTrees(job_runner.home, context, inputs_digest(context))
        self._gates = {split_gate(gate)[1]: gate for gate in context.project.gates}
        self._started: dict[tuple[str, int], str] = {}  # commands, by their job and step
        self._told_at = 0.0

    def has_passed_before(self) -> bool:
        """Tells whether the base's files have passed these commands, with these settings."""
        return bool(self._passed.find(self._commit, self._commit, list(self._gates)))

    def failures(self) -> Iterator[FailedCommand]:
        """Yields each gate that fails. If a setup command fails, it yields that and stops."""
        setup = {label_of(command): command for command in self._context.project.setup}
        is_sandboxed = self._job_runner.sandbox_policy.of(self._context).access is not None
        commands = list(self._gates)
        # With no gate to run, setup would be skipped.
        while failure := (gated := self._run(commands or [_NO_GATE])).failure:
            output = "\n".join(failure.output.splitlines()[-_SHOWN_LINES:])
            cause = likely_cause(failure.output, sandboxed=is_sandboxed)
            gate = next((each for each in commands if label_of(each) == failure.command), None)
            if gate is None:
                yield FailedCommand(
                    setup.get(failure.command, failure.command), True, output, cause
                )
                return
            yield FailedCommand(self._gates[gate], False, output, cause)
            if gate == commands[-1]:
                return
            # The earlier gates run again, since a later one may need what they build.
            commands.remove(gate)
        flaky = flaky_flags(gated.checks)
        for flag in flaky:
            self._tell(flag)
        if commands == list(self._gates) and not flaky:
            checks = tuple(each for each in gated.checks if each.passed)
            self._passed.add(self._commit, self._commit, commands, PassedTree(checks=checks))

    def _run(self, commands: list[str]) -> GatedCommit:
        runner, key = self._runners, f"trial-{uuid4().hex[:8]}"
        gates = Gates(self._job_runner, key, key, self._commit, self._commit, self._context)
        try:
            while isinstance(result := try_step(runner, lambda: gates.run(commands)), Wait):
                self._follow([job.key for job in result.jobs])
        except BaseException:  # jobs are detached, so Ctrl-C would leave them running
            finish_step(runner, gates.wait_for_jobs, stop=True)
            finish_step(runner, gates.wind_up)
            raise
        return result

    def _follow(self, keys: list[str]) -> None:
        """Shows the progress of these jobs until they have ended."""
        is_running = True
        while is_running:
            clock.sleep(_POLL_SECONDS)
            is_running = any(map(self._runners.is_running, keys))
            for key in keys:
                self._tell_of_new_steps(key)
            if is_running and self._started and clock.now() > self._told_at + _REMINDER_SECONDS:
                self._tell("  still running")
                self._told_at = clock.now()

    def _tell_of_new_steps(self, key: str) -> None:
        for number, command in enumerate(map(label_of, self._runners.commands[key])):
            has_begun = self._runners.log(key, number).exists()
            if has_begun and (key, number) not in self._started:
                again = "  (again)" if command in self._started.values() else ""
                self._tell(f"$ {command}{again}")
                self._started[key, number], self._told_at = command, clock.now()
