"""Makes the record with which an attempt, or a round of planning, begins."""

from vault_council._daemon.gather import Survey
from vault_council._daemon.records import Findings, PlanRecord, RunRecord, Site
from vault_council._daemon.vault import Vault
from vault_council._executors.driver import Limits
from vault_council._knowledge.brief import Brief, brief
from vault_council._knowledge.library import Shelf
from vault_council._knowledge.plan_brief import plan_brief
from vault_council._rules import actions as do
from vault_council._rules.facts import PlanFacts, TaskFacts
from vault_council._rules.knowledge import gates_of
from vault_council._rules.plans import steps_of
from vault_council._rules.routing import claude_coder, privacy_of
from vault_council._rules.splitting import MAX_STEPS, proposal_of_checklist
from vault_kit._body import Body
from vault_kit._links import title_of


def shelf_of(vault: Vault, survey: Survey) -> Shelf:
    return Shelf(vault.index, vault.search, survey.catalog, survey.facts)


def site_of(task: TaskFacts, survey: Survey) -> Site:
    """Its project's gates are followed by the checks of the decisions that bind it."""
    project = survey.facts.projects[task.project].settings
    project = project.model_copy(update={"gates": gates_of(task, survey.facts)})
    return Site(repo=survey.allowed.repos[task.project], project=project, privacy=privacy_of(task))


def attempt(
    vault: Vault,
    survey: Survey,
    task: TaskFacts,
    start: do.Start,
    last: RunRecord | None,
    now: float,
) -> RunRecord:
    assert task.note
    run, name = _record(survey, task, start.number, start.wish, now), start.route.executor
    run = run.but(scope=task.note.scope, role=task.note.role, route=start.route)
    if not name:
        undone = survey.facts.tasks.get(task.reverts or "")
        criteria = brief(shelf_of(vault, survey), task, start.wish, "", "local-only").criteria
        reverts = undone.latest.report.commit if undone and undone.latest else ""
        return run.but(brief=Brief(criteria=criteria), reverts=reverts)
    executor, project = survey.facts.executors[name], run.site.project
    coder = executor.settings.adapter == "claude" and claude_coder(task, survey.facts)
    told = brief(shelf_of(vault, survey), task, start.wish, name, executor.settings.privacy)
    conversation = last.conversation if last and start.wish.cause != "ready" else None
    own = conversation and (conversation.executor, conversation.adapter)
    return run.but(
        site=run.site.but(privacy=told.given.privacy),
        settings=executor.settings.model_copy(update={"model": coder} if coder else {}),
        limits=Limits(
            task.note.max_minutes or project.max_minutes, task.note.max_turns or project.max_turns
        ),
        brief=told,
        conversation=conversation if own == (name, executor.settings.adapter) else None,
        wants_opinion=project.second_opinion and not executor.record.trusted,
    )


def recovered(survey: Survey, task: TaskFacts, run: RunRecord | None, now: float) -> RunRecord:
    assert task.latest
    report = task.latest.report
    if run and run.number == report.attempt:  # sync has brought back the unfinished report
        return run.but(closed=False)
    if commit := task.branch.offered.get(report.attempt):
        why = "Done, and the gates passed. The rest of this report was lost."
        findings = Findings(outcome="done", why=why, commit=commit, flags=("See the diff in git.",))
    else:
        why = "This machine has no record of how the attempt ended."
        findings = Findings(outcome="interrupted", why=why, commit=task.branch.tip or "")
    run = _record(survey, task, report.attempt, do.Wish(report.cause), now)
    return run.but(route=do.Route(report.executor), stage="finished", findings=findings)


def planning(
    vault: Vault, survey: Survey, plan: PlanFacts, start: do.StartPlan, now: float
) -> PlanRecord:
    project = survey.facts.projects[plan.project].settings
    site = Site(repo=survey.allowed.repos[plan.project], project=project, privacy=plan.privacy)
    run = PlanRecord(plan_id=plan.id, number=start.number, began=now, site=site)
    if not start.planner:
        proposal = proposal_of_checklist(Body(vault.index.read(plan.page.path).body))
        if len(proposal.tasks) > MAX_STEPS:
            return run.but(outcome="failed", why=f"It has more than {MAX_STEPS} items; split it.")
        return run.but(outcome="done", proposal=proposal)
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


def _record(survey: Survey, task: TaskFacts, number: int, wish: do.Wish, now: float) -> RunRecord:
    title, site = title_of(task.page.path), site_of(task, survey)
    return RunRecord(task_id=task.id, number=number, title=title, wish=wish, began=now, site=site)
