"""Chooses the next step of each proof. A proof gives way to all other work, and delays none."""

from typing import NamedTuple

from vault_council._core import actions as do
from vault_council._core.facts import AttemptFacts, ProjectFacts, TaskFacts
from vault_council._tasks.rules.gates import GateTurns


class ProofStep(NamedTuple):
    """An action on a proof, and when the person last typed in the note that it writes to."""

    action: do.ProofAction
    typed_at: float = 0


def awaits_proof(task: TaskFacts) -> bool:
    """Returns whether the task's latest report has yet to get its proof."""
    return task.latest is not None and task.latest.report.proof_due


def has_proof_to_finish(task: TaskFacts) -> bool:
    """Returns whether a proof of the task is under way, or a report of it awaits one."""
    return bool(task.proof or task.proof_busy) or any(a.report.proof_due for a in task.attempts)


def next_proof_step(task: TaskFacts, project: ProjectFacts, turns: GateTurns) -> ProofStep | None:
    """Returns the next step of the task's proof. All other work must have asked for its turn."""
    if task.proof_busy:
        return None
    due = [each for each in task.attempts if each.report.proof_due]
    if (proof := task.proof) is None:
        return None if project.problem else _first_step(task, due, turns)
    attempt = next((each for each in due if each.report.attempt == proof.attempt), None)
    if attempt and proof.has_ended:
        return _write(task, attempt)
    is_wanted = attempt is not None and _is_on_offer(task, attempt)
    stop = not is_wanted or turns.is_awaited(task.project)
    if proof.job_running and (proof.stopping or not stop):
        return None
    return ProofStep(do.AdvanceProof(task.id, proof.attempt, stop=stop))


def _first_step(task: TaskFacts, due: list[AttemptFacts], turns: GateTurns) -> ProofStep | None:
    on_offer = next((each for each in due if _is_on_offer(task, each)), None)
    if on_offer and turns.take_spare(task.project):
        return ProofStep(do.AdvanceProof(task.id, on_offer.report.attempt))
    return next((_write(task, each) for each in due if each is not on_offer), None)


def _write(task: TaskFacts, attempt: AttemptFacts) -> ProofStep:
    return ProofStep(do.WriteProof(task.id, attempt.report.attempt), attempt.page.typed_at)


def _is_on_offer(task: TaskFacts, attempt: AttemptFacts) -> bool:
    """Returns whether the commit has merged, or may yet."""
    report = attempt.report
    is_last = report.attempt == task.started and report.verdict in (None, "merged")
    return is_last and task.branch.offered.get(report.attempt) == report.commit
