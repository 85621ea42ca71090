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
from vault_council._merging.record import MergeRecord
from vault_council._snapshot.records import Records
from vault_council._tasks import gates as task_gates
from vault_council._tasks.record import GateResult
from vault_council._tasks.rules.gates import due
from vault_kit import clock
from vault_kit.inert import printable
from vault_kit.note import digest

_RED_SECONDS = 600  # a red base is tried again, since the fault may lie outside the repo


def land(
    job_runner: JobRunner, records: Records, site: ProjectContext, batch: Sequence[Approved]
) -> None:
    """Takes the batch's merge as far as it can go. Its record is filed under the first task."""
    repo, project, head = repository(site.repo), site.project, batch[0]
    base = repo.require_tip(project.base)
    if repo.has_landed(head.task_id, head.attempt, base):
        abandon(job_runner, records, head.task_id)
        return
    wanted = MergeRecord(commit=head.commit, base=base, site=site, batch=tuple(batch))
    merge = records.merges.get(head.task_id)
    if merge is None or not merge.is_of(wanted) or clock.now() > (merge.stale_at or inf):
        abandon(job_runner, records, head.task_id)
        records.merges.put(head.task_id, merge := _built(wanted.replace(began=clock.now())))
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
    repo, project = repository(merge.site.repo), merge.site.project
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


class _BatchMerge:
    """Gates and lands one batch. Step n is the base with the first n tasks merged."""

    def __init__(self, job_runner: JobRunner, records: Records, merge: MergeRecord) -> None:
        self._job_runner = job_runner
        self._records = records
        self._merge = merge
        self._repo = repository(merge.site.repo)
        self._head = merge.batch[0].task_id
        self._commits = (merge.base, *merge.results)

    def go_on(self) -> None:
        """Gates the whole batch, and moves the base. If a gate fails, bisects to find the cause."""
        merge, last = self._merge, len(self._merge.results)
        if not self._failed(last):
            self._move_to(last)
            self._records.merges.remove(self._head)
            return
        # The step before the culprit is one that the search has seen pass.
        culprit = bisect_left(range(last), True, lo=1, key=lambda n: bool(self._failed(n)))
        failed = self._failed(culprit)
        assert failed
        if culprit == 1:
            self._raise_if_base_fails(failed)
        elif not self._move_to(culprit - 1):
            return
        elif failed.command not in map(label_of, self._commands(culprit - 1)):
            self._records.merges.remove(self._head)  # it may fail without the culprit too
            return
        work, base = merge.batch[culprit - 1], merge.site.project.base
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

    def _failed(self, step: int) -> GateResult | None:
        return task_gates.failure_in(self._gates(step).run(self._commands(step)))

    def _raise_if_base_fails(self, failed: GateResult) -> None:
        merge, base = self._merge, self._merge.site.project.base
        on_base = task_gates.failure_in(self._gates(0).run(self._commands(1)))
        if on_base and on_base.command == failed.command:
            stale_at = merge.stale_at or clock.now() + _RED_SECONDS
            self._records.merges.put(self._head, merge.replace(stale_at=stale_at))
            raise CouncilError(f"Waiting for {base}, which itself fails the gate {failed.command}.")

    def _commands(self, step: int) -> list[str]:
        merge = self._merge
        gates = [gate for work in merge.batch[:step] for gate in work.gates]
        return due(
            [*gates, *merge.site.project.after_merge],
            lambda: [each.path for each in self._repo.changes(merge.base, self._commits[step])],
        )

    def _gates(self, step: int) -> task_gates.Gates:
        key = f"{self._head}-merge-{digest(str(self._merge.began))[:8]}-{step}"
        return task_gates.Gates(
            self._job_runner, key, self._head, self._commits[step], self._merge.site
        )

    def _move_to(self, step: int) -> bool:
        """Moves the base to this step. Returns False if someone else has moved it meanwhile."""
        merge, project = self._merge, self._merge.site.project
        if self._repo.tip(project.base) != merge.base:
            return False
        if project.merge_style == "squash":
            for work, result in zip(merge.batch[:step], merge.results, strict=False):
                self._repo.mark_landed(work.task_id, work.attempt, result)
        branches.move(self._repo, project.base, merge.base, self._commits[step])
        return True
