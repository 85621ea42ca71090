"""Makes the record with which the splitting of a plan begins."""

from vault_council._calls.record import Site
from vault_council._core import actions as do
from vault_council._core.facts import PlanFacts
from vault_council._plans.prompt import plan_brief
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.lifecycle import steps_of
from vault_council._plans.rules.parse import MAX_STEPS, proposal_of_checklist
from vault_council._snapshot.build import Survey
from vault_council._snapshot.vault import Vault
from vault_council._tasks.start import shelf_of
from vault_kit.body import Body


def planning(
    vault: Vault, survey: Survey, plan: PlanFacts, start: do.StartPlan, now: float
) -> PlanRecord:
    project = survey.facts.projects[plan.project].settings
    site = Site(repo=survey.allowed.repos[plan.project], project=project, privacy=plan.privacy)
    run = PlanRecord(plan_id=plan.id, number=start.number, began=now, site=site)
    if not start.planner:
        steps = proposal_of_checklist(Body(vault.index.read(plan.page.path).body))
        if len(steps.tasks) > MAX_STEPS:
            return run.but(outcome="failed", why=f"It has more than {MAX_STEPS} items; split it.")
        return run.but(outcome="done", proposal=steps)
    settings = survey.facts.executors[start.planner].settings
    prompt, given, overlap = plan_brief(shelf_of(vault, survey), plan, settings.privacy)
    return run.but(
        site=site.but(privacy=given.privacy),
        executor=start.planner,
        settings=settings,
        prompt=prompt,
        given=given,
        overlap=overlap,
        existing=tuple(steps_of(plan, survey.facts)),
    )
