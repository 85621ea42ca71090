"""Runs gates once more when one fails, so that a failure by chance is blamed on nobody."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext
from vault_council._tasks.gates.clean_copy import GateRun
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.gates import failure_in, with_earlier_runs


class GatedCommit(NamedTuple):
    """The result of the gates on one commit, after as many runs as that took."""

    commit: str
    checks: Sequence[GateResult]
    last_run: str  # the key of the run that decided it

    @property
    def failure(self) -> GateResult | None:
        return failure_in(self.checks)


class Gates:
    """The runs of the gates on one commit, each in a clean copy. Methods may raise Waiting."""

    def __init__(
        self,
        job_runner: JobRunner,
        key: str,
        task_id: str,
        commit: str,
        base: str,
        context: ProjectContext,
        before_teardown: Callable[[GateRun], None] | None = None,
    ) -> None:
        """`base` is the commit that the gates see as the base branch."""
        self._job_runner = job_runner
        self._key = key
        self._task_id = task_id
        self._commit = commit
        self._base = base
        self._context = context
        self._before_teardown = before_teardown

    def run(
        self,
        commands: Sequence[str],
        *,
        passed_before: Collection[str] = (),
        failed_before: Collection[str] = (),
    ) -> GatedCommit:
        """Runs the commands until all pass, or until one has failed twice.

        The first run leaves out those in `passed_before`. A later run has them all, because a
        command may need what an earlier one builds. `failed_before` names the commands that have
        had their first failure already.
        """
        failed, earlier = set(failed_before), list[GateResult]()
        wanted: Sequence[str] = [each for each in commands if each not in passed_before]
        # A worker's errors are reported in place of a command, and may differ every time.
        most_runs = len(commands) + len(self._context.project.setup) + 1
        for number, run in enumerate(self._runs(), 1):
            checks = run.run(wanted, self._before_teardown)
            failure = failure_in(checks)
            if failure is None or failure.command in failed or number == most_runs:
                break
            failed.add(failure.command)
            earlier += checks
            wanted = commands
        return GatedCommit(self._commit, with_earlier_runs(checks, earlier), run.key)

    def first_run(self, commands: Sequence[str]) -> list[GateResult]:
        """Makes only the first run. `run` can then make the others."""
        return next(self._runs()).run(commands)

    def fails_first_run(self, commands: Sequence[str]) -> bool:
        return failure_in(self.first_run(commands)) is not None

    def has_begun(self) -> bool:
        return next(self._runs()).has_begun()

    def wait_for_jobs(self) -> None:
        """Raises Waiting while setup or the gates themselves are running. It starts nothing."""
        for run in self._runs_so_far():
            run.wait_for_jobs()

    def wind_up(self) -> None:
        """Runs teardown for the runs that have begun, and releases their workspaces."""
        for run in self._runs_so_far():
            run.wind_up()

    def _runs_so_far(self) -> Iterator[GateRun]:
        """Yields the runs that have begun, and the next, which may have taken a workspace."""
        for run in self._runs():
            yield run
            if not run.has_begun():
                return

    def _runs(self) -> Iterator[GateRun]:
        for number in count(1):
            key = self._key if number == 1 else f"{self._key}-run{number}"
            yield GateRun(
                self._job_runner, key, self._task_id, self._commit, self._base, self._context
            )
