"""What this machine's own records add to the facts of a task."""

from collections.abc import Callable
from dataclasses import replace

from vault_council._daemon.records import Records
from vault_council._rules import facts as f


def with_records(
    task: f.TaskFacts, records: Records, is_running: Callable[[str], bool]
) -> f.TaskFacts:
    if (run := records.runs.get(task.id)) is not None:
        running = all(map(is_running, run.jobs))
        under_way = f.Run(
            run.number,
            run.executor,
            run.scope,
            run.stage,
            running,
            bool(run.stop),
            run.reviewer,
        )
        racing = " and ".join(lane.executor for lane in run.rivals if lane.stage != "finished")
        doing = f"{racing or 'the judge'} at work, in a race" if run.rivals else ""
        sitting = run.stage == "gates" and "-panel" in run.job
        under_way = replace(under_way, doing="the panel is reviewing it" if sitting else doing)
        task = replace(task, last_run=run.number, run=None if run.closed else under_way)
    if (merge := records.merges.get(task.id)) is not None:
        landing = f.Landing(merge.commit, is_running(merge.job), merge.failure)
        task = replace(task, landing=landing)
    return task


def awaited_jobs(facts: f.Facts, records: Records) -> list[str]:
    """There is something to do as soon as any of these ends."""
    idle = [task for task in facts.tasks.values() if not task.busy]
    waited_on = [
        *(records.merges.get(t.id) for t in idle if t.landing and t.landing.job_running),
        *(
            records.plans.get(p.id)
            for p in facts.plans.values()
            if p.run and p.run.job_running and not p.busy
        ),
    ]
    jobs = [record.job for record in waited_on if record and record.job]
    for task in (each for each in idle if each.run and each.run.job_running):
        jobs += run.jobs if (run := records.runs.get(task.id)) else ()
    for id_, meeting in facts.meetings.items():
        if meeting.run and meeting.run.job_running and not meeting.busy:
            jobs += sitting.jobs if (sitting := records.meetings.get(id_)) else ()
    return jobs
