"""Lands a batch of approved work: builds the merges, gates them, and only then moves the base."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import (
    AwaitedJob,
    Wait,
    Waiting,
    WaitReason,
    finish_step,
    try_step,
)
from vault_council._errors import CouncilError
from vault_council._git import branches
from vault_council._git.merge_commits import Approved, CannotMerge, build_merge
from vault_council._git.repository import repository
from vault_council._jobs.job import label_of
from vault_council._merging.record import FlakyGatesRecord, MergeRecord
from vault_council._snapshot.records import Records
from vault_council._tasks.gates.passed_trees import PassedTree, PassedTrees, inputs_digest
from vault_council._tasks.gates.rerun import Gates
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.gates import due, failure_in, flaky_flags
from vault_kit import clock
from vault_kit.inert import printable
from vault_kit.note import digest

_RED_SECONDS = 600  # a red base is tried again, since the fault may lie outside the repo
_RAN_ALONE = (
    "Its first run was without the gates, which had passed before. If it needs what they build, "
    "add that step to after_merge."
)


def land(
    job_runner: JobRunner, records: Records, context: ProjectContext, batch: Sequence[Approved]
) -> None:
    """Takes the batch's merge as far as it can go. Its record is filed under the first task."""
    repo, project, head = repository(context.repo), context.project, batch[0]
    base = repo.require_tip(project.base)
    if repo.has_landed(head.branch, head.attempt, base):
        abandon(job_runner, records, head.task_id)
        return
    wanted = MergeRecord(commit=head.commit, base=base, context=context, batch=tuple(batch))
    merge = records.merges.get(head.task_id)
    if merge is None or not merge.is_of(wanted) or clock.now() > (merge.stale_at or inf):
        abandon(job_runner, records, head.task_id)
        merge = _with_earlier_pass(job_runner, _built(wanted.replace(began=clock.now())))
        records.merges.put(head.task_id, merge)
    if merge.results:
        result = try_step(job_runner.runner, _BatchMerge(job_runner, records, merge).go_on)
        if isinstance(result, Wait):
            records.merges.put(head.task_id, merge.replace(job=result.jobs[0].key))


def abandon(job_runner: JobRunner, records: Records, task_id: str) -> None:
    """Stops a merge, and blocks until its gates are torn down, as the next may need their place."""
    merge = records.merges.get(task_id)
    if merge and merge.job:
        finish_step(job_runner.runner, _BatchMerge(job_runner, records, merge).wind_up, stop=True)
    records.merges.remove(task_id)


def _built(merge: MergeRecord) -> MergeRecord:
    """Adds a merge commit for each task, up to the first that has to wait or does not fit."""
    repo, project = repository(merge.context.repo), merge.context.project
    results, sign = list[str](), repo.signs_commits()
    for work in merge.batch:
        try:
            onto = results[-1] if results else merge.base
            results.append(build_merge(repo, onto, work, project, merge.began, sign=sign))
        except CannotMerge as misfit:
            if not results:
                return merge.replace(failure=printable(str(misfit)))
            break
    while True:  # before gates are spent
        try:
            branches.check_movable(repo, project.base, merge.base, results[-1])
            return merge.replace(results=tuple(results))
        except branches.BranchBlocked:
            if not (results := results[: len(results) // 2]):
                raise


def _with_earlier_pass(job_runner: JobRunner, merge: MergeRecord) -> MergeRecord:
    """Notes whether the merged files have passed the gates before, as on a base that is unmoved."""
    if not (merge.results and (gates := _gates_due(merge, len(merge.results)))):
        return merge
    inputs = inputs_digest(merge.context)
    passed = PassedTrees(job_runner.home, merge.context, inputs)
    found = passed.find(merge.results[-1], merge.base, gates)
    return merge.replace(gate_inputs=inputs, has_passed_gates=found is not None)


def _gates_due(merge: MergeRecord, step: int) -> list[str]:
    """Returns the gates of the batch's first `step` tasks, without `after_merge`."""
    return _due(merge, step, [gate for work in merge.batch[:step] for gate in work.gates])


def _due(merge: MergeRecord, step: int, gates: Sequence[str]) -> list[str]:
    repo, commit = repository(merge.context.repo), merge.results[step - 1]
    return due(gates, lambda: [each.path for each in repo.changes(merge.base, commit)])


class _BatchMerge:
    """Gates and lands one batch. Step n is the base with the first n tasks merged."""

    def __init__(self, job_runner: JobRunner, records: Records, merge: MergeRecord) -> None:
        self._job_runner = job_runner
        self._records = records
        self._merge = merge
        self._repo = repository(merge.context.repo)
        self._head = merge.batch[0].task_id
        self._commits = (merge.base, *merge.results)
        self._flaky: dict[str, GateResult] = {}

    def go_on(self) -> None:
        """Gates the whole batch, and moves the base. If a gate fails, bisects to find the cause."""
        merge, last = self._merge, len(self._merge.results)
        if not self._failed(last):
            self._move_to(last)
            self._records.merges.remove(self._head)
            return
        culprit = self._first_failing_step()
        failed = self._failed(culprit)
        assert failed
        if culprit == 1:
            self._raise_if_base_fails(failed)
        elif not self._move_to(culprit - 1):
            return
        elif failed.command not in map(label_of, self._commands(culprit - 1)):
            self._records.merges.remove(self._head)  # it may fail without the culprit too
            return
        work, base = merge.batch[culprit - 1], merge.context.project.base
        failure = f"Merged with {base} as it is now, it fails a gate."
        sent_back = merge.replace(commit=work.commit, batch=(work,), results=(), job="")
        self._records.merges.put(work.task_id, sent_back.replace(failure=failure, checks=(failed,)))
        if culprit > 1:
            self._records.merges.remove(self._head)

    def wind_up(self) -> None:
        """Waits for the gates that have begun, and tears them down. It starts no gate."""
        every_step = map(self._gates, range(len(self._commits)))
        begun = [gates for gates in every_step if gates.has_begun()]
        for gates in begun:
            gates.wait_for_jobs()
        if self._job_runner.runner.is_running(self._merge.job):  # what is left is a teardown
            raise Waiting(AwaitedJob(self._merge.job, reason=WaitReason.TEARDOWN))
        for gates in begun:
            gates.wind_up()

    def _first_failing_step(self) -> int:
        """Bisects, given that the last step fails. The step before the answer is seen to pass.

        Each step is run once. Only one that is about to be blamed is run again, and if it then
        passes, the search goes on.
        """
        last = len(self._merge.results)
        run_again = {last}

        def fails(step: int) -> bool:
            if step in run_again:
                return self._failed(step) is not None
            return self._gates(step).fails_first_run(self._commands(step))

        while (suspect := bisect_left(range(last), True, lo=1, key=fails)) not in run_again:
            run_again.add(suspect)
        return suspect

    def _failed(self, step: int) -> GateResult | None:
        """Gates a step, and returns the gate that has failed twice, if any."""
        merge, passed_before = self._merge, set[str]()
        # In a search for the culprit, an earlier pass could hide a fault outside the repo.
        is_last = step == len(merge.results)
        if is_last and merge.has_passed_gates:
            passed_before = {*_gates_due(merge, step)} - {*self._after_merge(step)}
        checks = self._gates(step).run(self._commands(step), passed_before=passed_before).checks
        for flaky in (each for each in checks if each.flaky):
            ran_alone = passed_before and flaky.command not in map(label_of, passed_before)
            caveat = _RAN_ALONE if ran_alone else ""
            self._flaky[flaky.command] = flaky.replace(output="", caveat=caveat)
        failure = failure_in(checks)
        if is_last and not (failure or merge.has_passed_gates):
            self._remember_pass(step, checks)
        return failure

    def _remember_pass(self, step: int, checks: Sequence[GateResult]) -> None:
        merge = self._merge
        if gates := _gates_due(merge, step):
            labels = set(map(label_of, gates))
            own = tuple(each for each in checks if each.passed and each.command in labels)
            passed = PassedTree(checks=own, flags=tuple(flaky_flags(own)))
            trees = PassedTrees(self._job_runner.home, merge.context, merge.gate_inputs)
            trees.add(self._commits[step], merge.base, gates, passed)

    def _raise_if_base_fails(self, failed: GateResult) -> None:
        merge, base = self._merge, self._merge.context.project.base
        on_base = self._gates(0).run(self._commands(1)).failure
        if on_base and on_base.command == failed.command:
            stale_at = merge.stale_at or clock.now() + _RED_SECONDS
            self._records.merges.put(self._head, merge.replace(stale_at=stale_at))
            raise CouncilError(f"Waiting for {base}, which itself fails the gate {failed.command}.")

    def _commands(self, step: int) -> list[str]:
        return list(dict.fromkeys([*_gates_due(self._merge, step), *self._after_merge(step)]))

    def _after_merge(self, step: int) -> list[str]:
        return _due(self._merge, step, self._merge.context.project.after_merge)

    def _gates(self, step: int) -> Gates:
        merge = self._merge
        key = f"{self._head}-merge-{digest(str(merge.began))[:8]}-{step}"
        return Gates(
            self._job_runner, key, self._head, self._commits[step], merge.base, merge.context
        )

    def _move_to(self, step: int) -> bool:
        """Moves the base to this step. Returns False if someone else has moved it meanwhile."""
        merge, project = self._merge, self._merge.context.project
        if self._repo.tip(project.base) != merge.base:
            return False
        for work in merge.batch[:step] if self._flaky else ():
            flaky = FlakyGatesRecord(commit=work.commit, checks=tuple(self._flaky.values()))
            self._records.flaky_gates.put(work.task_id, flaky)
        if project.merge_style == "squash":
            for work, result in zip(merge.batch[:step], merge.results, strict=False):
                self._repo.mark_landed(work.branch, work.attempt, result)
        branches.move(self._repo, project.base, merge.base, self._commits[step])
        return True
