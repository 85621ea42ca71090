"""What this machine's own records add to the facts of a task."""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from vault_council._calls.wait_for_jobs import WaitReason
from vault_council._core import facts as f
from vault_council._executors.rules.cooldowns import task_waits_until
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.scope import included, matching_nothing, may_name_a_new_file
from vault_council._remote.job_records import delay_of
from vault_council._snapshot.records import Records
from vault_council._tasks.record import AttemptRecord


def with_records(
    task: f.TaskFacts, records: Records, is_running: Callable[[str], bool]
) -> f.TaskFacts:
    """Adds the task's attempt, merge, proof and pull request, as this machine has them stored."""
    if (run := records.runs.get(task.id)) is not None:
        under_way = f.Run(
            run.number,
            run.executor,
            run.scope,
            run.stage,
            not run.closed and bool(run.jobs) and all(map(is_running, run.jobs)),
            bool(run.stop),
            run.reviewer,
            doing=_doing(run),
            turn=run.turn,
            stack=run.stack,
            began=run.began,
            other_executors=_other_executors(run),
            is_restricted=run.context.project.network == "restricted",
        )
        task = task.replace(last_run=run.number, run=None if run.closed else under_way)
        task = _with_retries(task, run)
    if (merge := records.merges.get(task.id)) is not None:
        batch = tuple((each.task_id, each.commit) for each in merge.batch)
        landing = f.Landing(merge.commit, is_running(merge.job), merge.failure, batch)
        task = task.replace(landing=landing)
    if (proof := records.proofs.get(task.id)) is not None:
        job_running = bool(proof.jobs) and all(map(is_running, proof.jobs))
        task = task.replace(
            proof=f.ProofRun(proof.attempt, job_running, proof.stopping, bool(proof.result))
        )
    if (seen := records.pulls.get(task.id)) and task.latest:
        is_current = seen.pull and seen.pull.commit == task.latest.report.commit
        task = task.replace(pull=seen.pull if is_current else None, remote_branch_taken=seen.taken)
    return (
        task.replace(looked_at=records.looked_at[task.id]) if task.id in records.looked_at else task
    )


def _doing(run: AttemptRecord) -> str:
    """Describes what the attempt is doing. Returns an empty string if its stage says enough."""
    if run.stage == f.AttemptStage.GATES and run.with_panel:
        return "the panel is reviewing it"
    if run.turn == f.GateTurn.WANTED:
        return "waiting for its turn at the gates"
    if run.entrants:
        racing = " and ".join(
            entrant.executor for entrant in run.entrants if entrant.stage != f.AttemptStage.FINISHED
        )
        return f"{racing or 'the judge'} at work, in a race"
    if full := [job.executor for job in run.awaited if job.reason == WaitReason.SLOT]:
        return f"waiting for {full[0]}, which is at its max_parallel"
    return ""


def _other_executors(run: AttemptRecord) -> tuple[str, ...]:
    """Returns the executors, besides its own, that the attempt is using or waiting for."""
    if run.stage == f.AttemptStage.OPINION:  # the reviewer is counted as its own
        return ()
    names = [
        entrant.executor for entrant in run.entrants if entrant.stage != f.AttemptStage.FINISHED
    ]
    names += [job.executor for job in run.awaited if job.executor]
    return tuple(name for name in dict.fromkeys(names) if name != run.executor)


def _with_retries(task: f.TaskFacts, run: AttemptRecord) -> f.TaskFacts:
    latest = task.latest
    if latest is None or latest.report.attempt != run.number:
        return task
    if latest.report.retries < run.retries:
        # A crash, or sync, has left the report of an earlier try. It has still to be written.
        running = latest.report.model_copy(update={"outcome": "running"})
        return task.replace(attempts=(*task.attempts[:-1], replace(latest, report=running)))
    if not (run.closed and run.findings.outage):
        return task
    reports = (each.report for each in reversed(task.attempts))
    tries = sum(1 + each.retries for each in takewhile(lambda r: r.outcome == "outage", reports))
    waits_until = task_waits_until(run.findings.outage, tries)
    return task.replace(can_repeat=bool(run.outage_report), waits_until=waits_until)


def with_delay(task: f.TaskFacts, records: Records) -> f.TaskFacts:
    """Adds the reason why no worker has taken the task's remote job, if there is one."""
    if task.proof and (proof := records.proofs.get(task.id)):
        waits = filter(None, (delay_of(records.home, job) for job in proof.jobs))
        task = task.replace(proof=replace(task.proof, stalled=any(each.stalled for each in waits)))
    run, merge = records.runs.get(task.id), records.merges.get(task.id)
    jobs = [*(run.jobs if run and task.run else ()), *([merge.job] if merge else ())]
    delays = [delay_of(records.home, job) for job in jobs]
    if not (delay := next(filter(None, delays), None)):
        return task
    stalled = all(each and each.stalled for each in delays)
    delayed = task.run and replace(task.run, doing=delay.why, stalled=stalled)
    return task.replace(run=delayed, delay=delay.why, stalled=stalled)


def with_untracked(
    task: f.TaskFacts, repo: Path | None, trunk: str, is_file: Callable[[str], bool]
) -> f.TaskFacts:
    """Adds the files that the task names, but that are not committed on the base.

    Git is asked only about files that exist, and asked again only when the base has moved.
    """
    if not (repo and task.note) or (task.started and task.note.status != "ready"):
        return task
    words = (*task.outline.paths, *task.note.scope)
    named = (posixpath.normpath(word.lstrip("/")) for word in words if ".." not in word)
    if present := tuple(dict.fromkeys(p for p in named if is_file(f"{repo}/{p}"))):
        with suppress(GitError):
            stamp = tuple(repository(repo).refs_stamp(trunk))
            return task.replace(untracked=_uncommitted(repo, trunk, present, stamp))
    return task


@lru_cache(maxsize=1024)
def _uncommitted(repo: Path, trunk: str, paths: tuple[str, ...], _: object) -> tuple[str, ...]:
    return tuple(repository(repo).uncommitted(trunk, paths))


def with_scope_checked(task: f.TaskFacts, repo: Path | None, base_tip: str | None) -> f.TaskFacts:
    """Adds whether a draft's scope looks mistaken. Earlier tasks may add the files for others."""
    note = task.note
    if not (repo and base_tip and note and note.scope) or note.status != "draft" or task.started:
        return task
    if note.depends_on or note.step or any(map(may_name_a_new_file, note.scope)):
        return task
    with suppress(GitError):
        return task.replace(scope_matches_nothing=_matches_nothing(repo, base_tip, note.scope))
    return task


@lru_cache(maxsize=1024)
def _matches_nothing(repo: Path, commit: str, scope: tuple[str, ...]) -> bool:
    unmatched = matching_nothing(scope, _paths(repo, commit))
    return bool(unmatched) and unmatched == included(scope)


@lru_cache(maxsize=1)
def _paths(repo: Path, commit: str) -> list[str]:
    return repository(repo).paths(commit)


def awaited_jobs(facts: f.Facts, records: Records) -> list[str]:
    """Returns the keys of the jobs whose end gives the daemon something to do."""
    idle = [task for task in facts.live.values() if not task.busy]
    merges = (records.merges.get(t.id) for t in idle if t.landing and t.landing.job_running)
    jobs = [merge.job for merge in merges if merge and merge.job]
    for id_, plan in facts.plans.items():
        if plan.run and plan.run.job_running and not plan.busy:
            jobs += split.jobs if (split := records.plans.get(id_)) else ()
    for task in (each for each in idle if each.run and each.run.job_running):
        jobs += run.jobs if (run := records.runs.get(task.id)) else ()
    for id_, proof in records.proofs.all().items():
        owner = facts.live.get(id_)
        if owner and owner.proof and owner.proof.job_running and not owner.proof_busy:
            jobs += proof.jobs
    for id_, repeat in facts.repeats.items():
        if repeat.condition and repeat.condition.job_running and not repeat.busy:
            jobs += condition.jobs if (condition := records.conditions.get(id_)) else ()
    for id_, meeting in facts.meetings.items():
        if meeting.run and meeting.run.job_running and not meeting.busy:
            jobs += record.jobs if (record := records.meetings.get(id_)) else ()
    return jobs
