"""Has an executor split a plan into tasks, and checks its proposal. It touches no note."""

from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.wait_for_jobs import Wait, try_step
from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._knowledge.lookup.given_notes import GivenNotes
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.split_reply import split_form
from vault_council._snapshot.records import Records
from vault_kit.inert import printable


def advance(job_runner: JobRunner, records: Records, plan_id: str, stop: bool) -> None:
    """Takes the split as far as it can go without waiting, and stores its record."""
    run = records.plans.get(plan_id)
    assert run
    run = run.replace(stop=run.stop or stop)
    try:
        result = try_step(job_runner.runner, partial(_split, job_runner, run), stop=run.stop)
    except CouncilError as error:
        result = run.replace(outcome="error", why=printable(str(error)))
    if isinstance(result, Wait):
        first, *others = (job.key for job in result.jobs)
        result = run.replace(job=first, other_jobs=tuple(others))
    records.plans.put(plan_id, result)


def _split(job_runner: JobRunner, run: PlanRecord) -> PlanRecord:
    """Returns the finished record. An invalid proposal is sent back once, with its errors."""
    assert run.settings
    base = repository(run.context.repo).require_tip(run.context.project.trunk)
    shared = run.context.project.always_in_scope
    assert job_runner.notes
    form = split_form(
        run.given.sources,
        run.existing,
        may_overlap=run.overlap,
        always_in_scope=shared,
        look_up=GivenNotes(job_runner.notes, run.given).find,
    )
    stem, began = f"{run.plan_id}-{run.number}", int(run.began)
    keys = f"{stem}-plan-{began}", f"{stem}-replan-{began}"
    calls = ReadOnlyCalls.with_brief(job_runner, run.context, base, run.given)
    exchange = calls.ask_for(form, keys, run.executor, run.settings, run.prompt, stop=run.stop)
    ended = run.replace(replies=exchange.calls, why=exchange.why)
    if run.stop:
        return ended.replace(outcome="cancelled", why="It was cancelled.")
    if reading := exchange.reading:
        proposal = reading.value.proposal
        outcome = "blocked" if proposal.questions else "done"
        return ended.replace(proposal=proposal, remarks=reading.remarks, outcome=outcome)
    if not exchange.calls:
        return ended.replace(outcome="error")
    last = exchange.calls[-1].outcome
    return ended.replace(outcome="failed" if last == "done" else last)
