"""Runs the gates on the base plus only a change's test files. It writes to no note."""

from functools import cached_property

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.wait_for_jobs import Wait, Waiting, try_step
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._git.command import GitError
from vault_council._git.partial_change import changes_between, tree_with
from vault_council._git.repository import repository
from vault_council._jobs.job import NotStarted, label_of
from vault_council._snapshot.records import Records
from vault_council._tasks.gates.rerun import Gates
from vault_council._tasks.proof.record import ProofEnding, ProofRecord, ProofResult
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.gates import due, failure_in
from vault_council._tasks.rules.proof import expects_failure, is_test, known_without_running
from vault_kit.inert import printable
from vault_kit.note import digest

_WITH_TESTS, _BASE = "tests", "base"


def advance_proof(job_runner: JobRunner, records: Records, task_id: str) -> None:
    """Takes the proof on until it has to wait or has ended, and stores its record.

    A proof that was stopped is forgotten, and begins afresh if its report still awaits one.
    """
    record = records.proofs.get(task_id)
    assert record
    if not record.stopping:
        try:
            ended = try_step(job_runner.runner, _ProofRun(job_runner, record).result)
        except (CouncilError, NotStarted, OSError) as error:
            record = record.replace(stopping=True, error=printable(str(error) or repr(error)))
            records.proofs.put(task_id, record)
        else:
            if isinstance(ended, Wait):
                records.proofs.put(task_id, record.replace(awaited=ended.jobs))
            else:
                records.proofs.put(task_id, record.replace(awaited=(), result=ended))
            return
    waiting = try_step(job_runner.runner, _ProofRun(job_runner, record).wind_up, stop=True)
    if waiting:
        records.proofs.put(task_id, record.replace(awaited=waiting.jobs))
    elif record.error and not record.result:
        result = ProofResult(ending=ProofEnding.ERROR, output=record.error)
        records.proofs.put(task_id, record.replace(awaited=(), result=result))
    else:
        records.proofs.remove(task_id)


class _ProofRun:
    """The runs of the gates for one proof. Methods are safe to repeat, and may raise Waiting."""

    def __init__(self, job_runner: JobRunner, record: ProofRecord) -> None:
        self._job_runner = job_runner
        self._record = record
        self._repo = repository(record.context.repo)

    def result(self) -> ProofResult:
        """Runs the gates with the tests, and if they fail there, on the base alone too."""
        record, project = self._record, self._record.context.project
        if not record.fork:
            raise GitError("The repo has no record of where this work left the base.")
        files = self._repo.changes(record.fork, record.commit)
        changes = changes_between(self._repo, record.fork, record.commit)
        # Deleted tests go too, since a renamed one could otherwise be defined twice.
        of_tests = [each for each in changes if is_test(each.path)]
        tests = tuple(self._shown(each.path) for each in of_tests if not each.is_deletion)
        if not tests:
            return ProofResult(ending=ProofEnding.NO_TESTS)
        commands = due(project.gates, lambda: [each.path for each in files])
        if known := known_without_running(files, has_gates=bool(commands)):
            return known.replace(tests=tests)
        tree = tree_with(self._repo, record.fork, of_tests)
        commit = self._repo.commit(tree, [record.fork], "Only the tests\n", record.began)
        ending, failure = self._run_gates(commit, commands)
        return ProofResult(
            ending=ending,
            tests=tests,
            expects_failure=expects_failure(files, project.always_in_scope),
            command=self._shown(failure.command) if failure else "",
            output=self._shown(failure.output) if failure else "",
        )

    def wind_up(self) -> None:
        """Waits for the jobs that are running, and then tears down. It starts no gate."""
        is_running = self._job_runner.runner.is_running
        if running := [job for job in self._record.awaited if is_running(job.key)]:
            raise Waiting(*running)
        for name in (_WITH_TESTS, _BASE):
            gates = self._gates(name, self._record.commit)
            gates.wait_for_jobs()
            gates.wind_up()

    def _run_gates(self, commit: str, commands: list[str]) -> tuple[ProofEnding, GateResult | None]:
        """Returns the ending, and the failure behind it. A failure counts only if it repeats."""
        labels = [label_of(each) for each in commands]
        with_tests = self._gates(_WITH_TESTS, commit)
        if (failure := failure_in(with_tests.first_run(commands))) is None:
            return ProofEnding.PASSED, None
        if trouble := _trouble_in(failure, labels):
            return trouble, failure
        # Even a base that has passed before is run, as the fault may lie in a service that is down.
        so_far = commands[: labels.index(failure.command) + 1]
        if on_base := failure_in(self._gates(_BASE, self._record.fork).first_run(so_far)):
            return _trouble_in(on_base, labels) or ProofEnding.BASE_FAILED, on_base
        again = with_tests.run(so_far).failure
        if again and (trouble := _trouble_in(again, labels)):
            return trouble, again
        if again and again.command == failure.command:
            return ProofEnding.FAILED, again
        return ProofEnding.UNSTABLE, failure

    def _gates(self, name: str, commit: str) -> Gates:
        record = self._record
        key = f"{record.task_id}-{record.attempt}-proof-{digest(str(record.began))[:8]}-{name}"
        return Gates(self._job_runner, key, record.task_id, commit, record.fork, record.context)

    def _shown(self, text: str) -> str:
        return without_secrets(printable(text), self._secrets)

    @cached_property
    def _secrets(self) -> list[str]:
        return list(self._job_runner.secrets())


def _trouble_in(failure: GateResult, gates: list[str]) -> ProofEnding | None:
    """Returns the ending for a failure that says nothing about the tests."""
    if failure.cut_off:
        return ProofEnding.CUT_OFF
    return None if failure.command in gates else ProofEnding.SETUP_FAILED
