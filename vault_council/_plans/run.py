"""Takes one round of planning from its start to a checked proposal. It touches no note."""

from vault_council._calls.job_runner import Bench, Waiting
from vault_council._calls.read_only import consult
from vault_council._calls.record import Reply
from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.parse import read_proposal
from vault_council._resources import render
from vault_council._snapshot.records import Records
from vault_kit.inert import printable


def advance(bench: Bench, records: Records, plan_id: str, stop: bool) -> None:
    run = records.plans.get(plan_id)
    assert run
    run = run.but(stop=run.stop or stop)
    try:
        run = _split(bench, run)
    except Waiting as waiting:
        if run.stop:
            bench.runner.cancel(waiting.job)
        run = run.but(job=waiting.job)
    except CouncilError as error:
        run = run.but(outcome="error", why=printable(str(error)))
    records.plans.put(plan_id, run)


def _split(bench: Bench, run: PlanRecord) -> PlanRecord:
    """A proposal that fails its checks is sent back once, with what is wrong."""
    assert run.settings
    base = repository(run.site.repo).require_tip(run.site.project.trunk)
    prompt, replies = run.prompt, list[Reply]()
    for turn in ("plan", "replan"):
        key = f"{run.plan_id}-{run.number}-{turn}-{int(run.began)}"
        if run.stop and not bench.has_started(key):
            break
        reply = consult(bench, key, run.site, base, run.executor, run.settings, prompt, run.given)
        replies.append(reply)
        run = run.but(replies=tuple(replies), outcome=reply.outcome, why=reply.why)
        if reply.outcome != "done":
            break
        proposal, errors = read_proposal(
            reply.text, run.given.sources, run.existing, may_overlap=run.overlap
        )
        if not errors:
            run = run.but(proposal=proposal, outcome="blocked" if proposal.questions else "done")
            break
        run = run.but(outcome="failed", why=printable(f"Its split was invalid twice: {errors[0]}"))
        prompt = run.prompt + render("prompts/replan.md", reply=reply.text, errors=errors)
    return run.but(outcome="cancelled", why="It was cancelled.") if run.stop else run
