"""Builds the prompt that asks an executor to split a plan."""

from vault_council._core.facts import PlanFacts
from vault_council._errors import CouncilError
from vault_council._knowledge.brief import BriefSources
from vault_council._knowledge.collect_notes import ContextCollector, ContextSources
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import ROLES
from vault_council._plans import playbooks
from vault_council._plans.rules.lifecycle import steps_of
from vault_council._resources import render
from vault_kit.body import Body
from vault_kit.inert import without_gaps
from vault_kit.links import title_of


def plan_brief(
    sources: ContextSources, plan: PlanFacts, clearance: Privacy
) -> tuple[str, BriefSources, bool]:
    """Returns the prompt, the notes that it quotes, and whether the tasks' scopes may overlap."""
    notes = PrivacyFilter(sources.index, sources.facts, clearance)
    released, found = (
        notes.release(plan.page.path),
        playbooks.find(sources.index, sources.facts.council_folder, plan.note.playbook),
    )
    if not (released and found):
        raise CouncilError(f"{plan.id} or its playbook cannot be read.")
    playbook, source = found
    if isinstance(source, str):
        own = notes.release(source)
        method = own.body.text if own else ""
    else:
        method = Body(source.body).without_comments()
    knowledge = ContextCollector(sources, notes, plan.project, plan.privacy).for_plan(
        plan, released.body
    )
    existing = [
        (key, title_of(task.page.path), task)
        for key, task in steps_of(plan, sources.facts).items()
        if notes.release(task.page.path)
    ]
    prompt = render(
        "prompts/plan.md",
        title=without_gaps(title_of(plan.page.path)),
        body=without_gaps(released.body.text).strip(),
        roles=ROLES,
        method=without_gaps(method).strip(),
        overlap=playbook.overlap,
        knowledge=knowledge,
        superseded=[d.page.path for d in sources.facts.decisions if d.status == "superseded"],
        existing=existing,
        may_ask=not (plan.splits and plan.splits[-1][1].outcome == "blocked"),
    )
    return prompt, BriefSources.of(knowledge, plan.privacy), playbook.overlap
