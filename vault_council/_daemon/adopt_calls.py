"""Gives the calls that a new daemon finds running their `max_parallel` slots."""

from collections.abc import Iterator

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.max_parallel import adopt
from vault_council._core.facts import AttemptStage
from vault_council._snapshot.records import Records
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.races import judge_assignments


def adopt_calls(job_runner: JobRunner, records: Records) -> None:
    """Must run before the first round. Release 0.1.0 started its jobs without slots."""
    calls = [call for run in records.runs.all().values() for call in _calls_of(run)]
    calls += [(run.job, run.executor) for run in records.plans.all().values() if run.job]
    calls += [call for run in records.meetings.all().values() for call in run.jobs.items()]
    for key, executor in calls:
        adopt(job_runner, key, executor)


def _calls_of(run: AttemptRecord) -> Iterator[tuple[str, str]]:
    """Yields the key and the executor of each call that an attempt is waiting for."""
    for entrant in run.entrants:
        yield from _calls_of(entrant)
    for job in run.awaited:
        names = [job.executor] if job.executor else _executors_at_work(run)
        yield from ((job.key, name) for name in names)


def _executors_at_work(run: AttemptRecord) -> list[str]:
    """Returns whom an attempt is calling, going by its stage.

    The release stored one job for a whole panel, or for all of a race's judges. That job holds a
    slot for each of them. When it ends, the step runs again and the others get their own.
    """
    if run.stage == AttemptStage.OPINION:
        return [run.reviewer]
    if run.stage == AttemptStage.GATES and run.with_panel:
        return list(run.panel or ())
    if run.stage != AttemptStage.WORK:
        return []
    if not run.entrants:
        return [run.executor]
    if any(entrant.stage != AttemptStage.FINISHED for entrant in run.entrants):
        return []
    survivors = [entrant.executor for entrant in run.entrants if entrant.findings.outcome == "done"]
    return list(judge_assignments(survivors, list(run.judges), seed=""))
