"""Carries out the actions on a proof."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._core import actions as do
from vault_council._git.repository import repository
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault
from vault_council._tasks.proof.record import ProofEnding, ProofRecord, ProofResult
from vault_council._tasks.proof.run import advance_proof
from vault_council._tasks.proof.write import add_proof
from vault_council._tasks.start import project_context


def prepare_step(
    job_runner: JobRunner, records: Records, action: do.AdvanceProof, snapshot: Snapshot, now: float
) -> Callable[[], None]:
    """Stores the proof's record, which it makes if need be, and returns the slow part."""
    task = snapshot.facts.tasks[action.task_id]
    current, record = project_context(task, snapshot), records.proofs.get(task.id)
    context = record.context if record else current
    # The gates must be those that the commit has passed, even if the project's have changed.
    if (run := records.runs.get(task.id)) and run.number == action.attempt:
        context = run.context
    context = context.replace(repo=current.repo)  # the repo may have moved
    context = context.at_least_as_restricted_as(current)
    if record is None:
        assert task.latest
        record = ProofRecord(
            task_id=task.id,
            attempt=action.attempt,
            commit=task.latest.report.commit,
            fork=repository(context.repo).fork(task.branch_name) or "",
            context=context,
            began=now,
        )
    record = record.replace(context=context, stopping=record.stopping or action.stop)
    records.proofs.put(task.id, record)
    return partial(advance_proof, job_runner, records, task.id)


def write_down(vault: Vault, records: Records, action: do.WriteProof, snapshot: Snapshot) -> None:
    """Writes the result in the report, and forgets the proof. With no result, it is outdated."""
    task = snapshot.facts.tasks[action.task_id]
    attempt = next(each for each in task.attempts if each.report.attempt == action.attempt)
    record = records.proofs.get(task.id)
    result = record.result if record and record.result else ProofResult(ending=ProofEnding.OUTDATED)
    add_proof(vault, attempt, snapshot.facts.projects[task.project].settings, result)
    records.proofs.remove(task.id)
