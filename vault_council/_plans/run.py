"""Takes one round of planning from its start to a checked proposal. It touches no note."""

from vault_council._calls.job_runner import JobRunner, Waiting
from vault_council._calls.read_only import consult
from vault_council._calls.record import Reply
from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.parse import read_proposal
from vault_council._resources import render
from vault_council._snapshot.records import Records
from vault_kit.inert import printable


def advance(job_runner: JobRunner, records: Records, plan_id: str, stop: bool) -> None:
    run = records.plans.get(plan_id)
    assert run
    run = run.replace(stop=run.stop or stop)
    try:
        run = _split(job_runner, run)
    except Waiting as waiting:
        if run.stop:
            job_runner.runner.cancel(waiting.job)
        run = run.replace(job=waiting.job)
    except CouncilError as error:
        run = run.replace(outcome="error", why=printable(str(error)))
    records.plans.put(plan_id, run)


def _split(job_runner: JobRunner, run: PlanRecord) -> PlanRecord:
    """A proposal that fails its checks is sent back once, with what is wrong."""
    assert run.settings
    base = repository(run.site.repo).require_tip(run.site.project.trunk)
    prompt, replies = run.prompt, list[Reply]()
    for turn in ("plan", "replan"):
        key = f"{run.plan_id}-{run.number}-{turn}-{int(run.began)}"
        if run.stop and not job_runner.has_started(key):
            break
        reply = consult(
            job_runner, key, run.site, base, run.executor, run.settings, prompt, run.given
        )
        replies.append(reply)
        run = run.replace(replies=tuple(replies), outcome=reply.outcome, why=reply.why)
        if reply.outcome != "done":
            break
        proposal, errors = read_proposal(
            reply.text, run.given.sources, run.existing, may_overlap=run.overlap
        )
        if not errors:
            run = run.replace(
                proposal=proposal, outcome="blocked" if proposal.questions else "done"
            )
            break
        run = run.replace(
            outcome="failed", why=printable(f"Its split was invalid twice: {errors[0]}")
        )
        prompt = run.prompt + render("prompts/replan.md", reply=reply.text, errors=errors)
    return run.replace(outcome="cancelled", why="It was cancelled.") if run.stop else run
