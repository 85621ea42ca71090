"""Makes the record with which the splitting of a plan begins."""

from vault_council._calls.record import ProjectContext
from vault_council._core import actions as do
from vault_council._core.facts import PlanFacts, PlanForm
from vault_council._core.network import with_network
from vault_council._errors import CouncilError
from vault_council._executors.seat_model import as_seat
from vault_council._plans.prompt import plan_brief
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.lifecycle import steps_of
from vault_council._plans.rules.parse import MAX_PLAN_CHARACTERS, proposal_of_checklist
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.start import context_sources
from vault_kit.body import Body


def planning(
    vault: Vault, snapshot: Snapshot, plan: PlanFacts, start: do.StartPlan, now: float
) -> PlanRecord:
    """Returns the record of a new split. A checklist needs no model, so it is done at once."""
    project = with_network(snapshot.facts.projects[plan.project].settings, plan.note.network)
    context = ProjectContext(
        repo=snapshot.allowed.repos[plan.project], project=project, privacy=plan.privacy
    )
    run = PlanRecord(plan_id=plan.id, number=start.number, began=now, context=context)
    if plan.form is PlanForm.TOO_LONG:
        why = f"It is longer than {MAX_PLAN_CHARACTERS:,} characters; divide it into several plans."
        return run.replace(outcome="failed", why=why)
    if not start.planner:
        try:
            proposal = proposal_of_checklist(Body(vault.index.read(plan.page.path).body))
        except CouncilError as error:
            return run.replace(outcome="failed", why=str(error))
        why = ""
        if proposal.not_followed:
            why = f"{plan.id} split {start.number} names what the split left out."
        return run.replace(outcome="done", proposal=proposal, why=why)
    settings = as_seat(snapshot.facts.executors[start.planner])
    prompt, given, overlap = plan_brief(context_sources(vault, snapshot), plan, settings.privacy)
    return run.replace(
        context=context.replace(privacy=given.privacy),
        executor=start.planner,
        settings=settings,
        prompt=prompt,
        given=given,
        overlap=overlap,
        existing=tuple(steps_of(plan, snapshot.facts)),
    )
