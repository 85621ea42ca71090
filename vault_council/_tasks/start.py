"""Makes the record with which an attempt begins."""

import re
from contextlib import suppress
from dataclasses import replace

from vault_council._calls.record import ProjectContext
from vault_council._calls.rules.restriction import without_refused_executors
from vault_council._core import actions as do
from vault_council._core.facts import AttemptStage, Facts, TaskFacts
from vault_council._core.network import with_network_of
from vault_council._errors import CouncilError
from vault_council._executors.driver import Limits
from vault_council._executors.rules.routing import claude_coder, privacy_of, reviewers
from vault_council._executors.seat_model import as_seat
from vault_council._folders.rules.relink import with_bare_links
from vault_council._git.repository import repository
from vault_council._knowledge.brief import Brief, brief
from vault_council._knowledge.collect_notes import ContextSources
from vault_council._knowledge.rules.decisions_and_lessons import gates_of
from vault_council._meetings.filed import filed_prompt
from vault_council._meetings.seating import pick_panel, vendor_of
from vault_council._merging.rules.github_references import title_for_commits
from vault_council._notes.fields import PRIVACY_ORDER
from vault_council._notes.kinds import Project, Task
from vault_council._ranking.rank import Ranker
from vault_council._repeats.rules.unchanged import may_close_quietly
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord, AttemptResult, RaceEntry
from vault_council._tasks.rules.lifecycle import is_merged, panel_rounds
from vault_council._tasks.rules.races import race_entries
from vault_council._tasks.rules.review_flags import untracked_warning
from vault_council._tasks.rules.schedule import load_of
from vault_council._tasks.rules.stacking import Stack, stack_of
from vault_council._tasks.scope_findings import carried_over, with_granted_edits
from vault_council._tasks.second_round.begin import second_round, unsent_warning
from vault_council._tasks.second_round.widen import paths_kept_aside, with_scope_of
from vault_kit.body import Body, without_tick_marks
from vault_kit.inert import printable
from vault_kit.note import digest
from vault_kit.properties import NoteError


def context_sources(vault: Vault, snapshot: Snapshot) -> ContextSources:
    """Returns the sources from which a brief is collected."""
    ranker = Ranker(
        vault.index, vault.search, vault.history, snapshot.facts, snapshot.allowed.repos
    )
    return ContextSources(vault.index, vault.search, snapshot.catalog, snapshot.facts, ranker)


def project_context(task: TaskFacts, snapshot: Snapshot) -> ProjectContext:
    """Returns the task's settings. The checks of the decisions that bind it count as gates."""
    project = snapshot.facts.projects[task.project].settings
    own = {"gates": gates_of(task, snapshot.facts), "branch_prefix": task.branch_prefix}
    project = with_network_of([task], project.model_copy(update=own))
    project = _with_network_of_stack(project, stack_of(task), snapshot.facts)
    return ProjectContext(
        repo=snapshot.allowed.repos[task.project], project=project, privacy=privacy_of(task)
    )


def _with_network_of_stack(project: Project, stack: Stack, facts: Facts) -> Project:
    """Restricts work that is built on a restricted task's, whose code nobody has approved yet."""
    below = (facts.tasks[id_] for id_, _ in stack if id_ in facts.tasks)
    return with_network_of([each for each in below if not is_merged(each)], project)


def attempt(
    vault: Vault,
    snapshot: Snapshot,
    task: TaskFacts,
    start: do.Start,
    last: AttemptRecord | None,
    now: float,
) -> AttemptRecord:
    """Returns the record of a new attempt. `last` is that of the attempt before it."""
    start = replace(start, request=with_granted_edits(start.request, task, last))
    kept: tuple[str, ...] = ()
    if start.request.widens:
        repo = repository(snapshot.allowed.repos[task.project])
        kept = paths_kept_aside(repo, task.branch_name, start.request.widens)
        task = with_scope_of(task, kept)
    assert task.note
    run, name = _record(snapshot, task, start.number, start.request, now), start.route.executor
    flags = (untracked_warning(task.untracked),) if task.untracked else ()
    unsent = unsent_warning(task, start.request)
    review = second_round(task, start.request, last)
    run = run.replace(scope=task.note.scope, role=task.note.role, route=start.route)
    project = _with_network_of_stack(run.context.project, start.stack, snapshot.facts)
    run = run.replace(
        context=run.context.replace(project=project),
        stack=start.stack,
        stack_prefixes={
            id_: snapshot.facts.tasks[id_].branch_prefix
            for id_, _ in start.stack
            if id_ in snapshot.facts.tasks
        },
        same_stack=start.stack == stack_of(task),
        landed=task.latest.report.commit if task.latest and is_merged(task) else "",
        wording=wording_of(vault, task),
        untracked=task.untracked,
        closes_if_unchanged=may_close_quietly(task, start.request),
        findings=AttemptResult(flags=(*flags, *unsent), widened=kept, second_round=review),
    )
    if name:
        return _for_an_executor(vault, snapshot, task, run, last)
    undone = snapshot.facts.tasks.get(task.reverts or "")
    criteria = brief(
        context_sources(vault, snapshot), task, start.request, "", "local-only"
    ).criteria
    reverts = undone.latest.report.commit if undone and undone.latest else ""
    run = run.replace(brief=Brief(criteria=criteria), reverts=reverts, widens=task.started)
    if last and start.request.cause in ("recheck", "widen"):
        return _gated_again(run, last, has_panel=task.note.review == "panel")
    return _picked(run, task, last) if start.request.cause == "pick" else run


def repeated(
    vault: Vault,
    snapshot: Snapshot,
    task: TaskFacts,
    start: do.Start,
    last: AttemptRecord,
    now: float,
) -> AttemptRecord:
    """Takes up the attempt that met an outage, with the task and the settings as they are now."""
    as_it_began = task.replace(attempts=task.attempts[:-1], inherited=privacy_of(task))
    run = attempt(vault, snapshot, as_it_began, replace(start, request=last.request), last, now)
    so_far = last.findings
    return run.replace(
        retries=last.retries + 1,
        outage_report=last.outage_report,
        landed=last.landed,
        same_stack=start.stack == last.stack,
        findings=run.findings.replace(
            usage=so_far.usage,
            priced=so_far.priced,
            seconds=so_far.seconds,
            second_round=so_far.second_round,
        ),
    )


def _gated_again(run: AttemptRecord, last: AttemptRecord, *, has_panel: bool) -> AttemptRecord:
    """Carries over the last attempt's result, since only its gates run again."""
    flags = ("The panel has not reviewed this commit.",) if has_panel else ()
    findings = run.findings.replace(
        summary=last.findings.summary, flags=(*run.findings.flags, *flags)
    )
    if run.request.cause == "recheck":  # what was left out still is
        found, aside = last.findings, last.findings.aside and last.number == run.widens
        findings = findings.replace(
            flags=(*found.flags, *findings.flags),
            severe_flags=found.severe_flags,
            left_out=found.left_out,
            aside=aside,
        )
    findings = carried_over(findings, last.findings, widens=run.request.cause == "widen")
    return run.replace(conversation=last.conversation, findings=findings, wording=last.wording)


def _for_an_executor(
    vault: Vault,
    snapshot: Snapshot,
    task: TaskFacts,
    run: AttemptRecord,
    last: AttemptRecord | None,
) -> AttemptRecord:
    assert task.note
    name, now = run.executor, run.began
    executor, project = snapshot.facts.executors[name], run.context.project
    coder = executor.settings.adapter == "claude" and claude_coder(task, snapshot.facts)
    after_outage = run.request.cause == "fallback" and task.latest and task.latest.report.raced
    is_retry = last is not None and last.number == run.number
    racing = task.note.race > 1 and (run.request.cause == "ready" or after_outage) and not is_retry
    names = (
        race_entries(task, name, snapshot.facts, load_of(snapshot.facts), now) if racing else [name]
    )
    # Entrants share one brief, so it holds only what all of them may see.
    clearances = (snapshot.facts.executors[each].settings.privacy for each in names)
    clearance = min(clearances, key=PRIVACY_ORDER.index)
    sources = context_sources(vault, snapshot)
    told = brief(
        sources,
        task,
        run.request,
        name,
        clearance,
        _hidden_gate_output(last),
        is_retry=is_retry,
        left_out=_still_left_out(last, run.findings.widened),
        second_round=run.findings.second_round,
    )
    conversation = (
        last.conversation if last and (is_retry or run.request.cause != "ready") else None
    )
    own = conversation and (conversation.executor, conversation.adapter)
    run = run.replace(
        context=run.context.replace(privacy=told.given.privacy),
        settings=executor.settings.model_copy(update={"model": coder} if coder else {}),
        limits=Limits(
            task.note.max_minutes or project.max_minutes, task.note.max_turns or project.max_turns
        ),
        brief=told,
        conversation=conversation if own == (name, executor.settings.adapter) else None,
        wants_opinion=project.second_opinion and not executor.record.trusted,
    )
    facts = without_refused_executors(snapshot.facts, task)
    if racing:
        run = _with_entrants(run, names, task.note, facts, now)
    if task.note.review != "panel":
        return run
    folder = snapshot.catalog.folder_of(task.project)
    filed = filed_prompt(vault.index, snapshot.facts, folder, run.context.privacy)
    return _with_panel(run.replace(filed=filed), task, names, facts, now)


def wording_of(vault: Vault, task: TaskFacts) -> str:
    """Returns a digest of the task's text, without comments and what a tick or a move changes."""
    with suppress(OSError, NoteError):
        text = with_bare_links(Body(vault.index.read(task.page.path).body).without_comments())
        return digest(" ".join(re.sub(r"\[.\]", "", without_tick_marks(text)).split()))
    return ""


def _still_left_out(last: AttemptRecord | None, kept: tuple[str, ...]) -> list[str]:
    """Returns the last attempt's lines on what it could not commit, but for paths now kept."""
    openings = tuple(f"{printable(path)}: " for path in kept)
    lines = last.findings.left_out if last else ()
    return [line for line in lines if not line.startswith(openings)]


def _hidden_gate_output(last: AttemptRecord | None) -> str:
    """Returns the output of the last failed gates, if `diffs: off` kept it out of the report."""
    if last is None or last.context.project.diffs:
        return ""
    return "".join(f"\n\n{each.output}" for each in last.findings.checks if not each.passed)


def _with_entrants(
    run: AttemptRecord, names: list[str], note: Task, facts: Facts, now: float
) -> AttemptRecord:
    run = run.replace(wants_opinion=False)
    entrants = tuple(
        run.replace(
            race_letter=chr(ord("a") + place),
            route=replace(run.route, executor=name),
            settings=settings,
        )
        for place, name in enumerate(names)
        for settings in [facts.executors[name].settings if place else run.settings]
    )
    able = reviewers(run.context.privacy, facts, now, idle=note.is_idle)
    judges = {each.name: as_seat(each) for each in able}
    return run.replace(entrants=entrants, entrants_wanted=note.race, judges=judges)


def _with_panel(
    run: AttemptRecord, task: TaskFacts, working: list[str], facts: Facts, now: float
) -> AttemptRecord:
    assert task.note
    reviewing = reviewers(run.context.privacy, facts, now, idle=task.note.is_idle)
    able = {each.name: as_seat(each) for each in reviewing}
    authors = {*working, *(each.report.author for each in task.attempts)}
    seats = pick_panel({name: vendor_of(each) for name, each in able.items()}, authors)
    held = 0 if run.request.cause in ("ready", "rejected") else len(panel_rounds(task))
    few = f"Only {len(seats)} of three vendors could be reached, other than the work's authors."
    return run.replace(
        panel={name: able[name] for name in seats},
        panel_remarks=(few,) if len(seats) < 3 else (),
        rounds_left=max(0, task.note.review_rounds - held - 1),
        wants_opinion=False,
    )


def _picked(run: AttemptRecord, task: TaskFacts, last: AttemptRecord | None) -> AttemptRecord:
    """Returns the last race again, with the entry that the person picked first."""
    told = {each.executor: each for each in last.findings.race} if last else {}
    entries = [
        told.get(name) or RaceEntry(executor=name, outcome=outcome, commit=commit)
        for name, outcome, commit in (task.latest.report.entries if task.latest else [])
    ]
    entries.sort(key=lambda each: each.executor != run.request.answer)
    if not entries or entries[0].executor != run.request.answer or not entries[0].commit.isalnum():
        raise CouncilError(f"The race has no entry by {run.request.answer}. Clear that box.")
    panel = task.note and task.note.review == "panel"
    flags = ("The panel has not reviewed this entry.",) if panel else ()
    return run.replace(
        findings=AttemptResult(
            race=tuple(entries), summary=entries[0].summary, flags=(*run.findings.flags, *flags)
        )
    )


def recovered(
    snapshot: Snapshot, task: TaskFacts, run: AttemptRecord | None, now: float
) -> AttemptRecord:
    """Returns a record for an attempt whose report says `running`, though it is not."""
    assert task.latest
    report = task.latest.report
    if run and run.number == report.attempt:  # sync has brought back the unfinished report
        return run.replace(closed=False)
    if commit := task.branch.offered.get(report.attempt):
        why = "Done, and the gates passed. The rest of this report was lost."
        findings = AttemptResult(
            outcome="done", why=why, commit=commit, flags=("The diff is not shown. See it in git.",)
        )
    else:
        why = "This machine has no record of how the attempt ended."
        findings = AttemptResult(outcome="interrupted", why=why, commit=task.branch.tip or "")
    run = _record(snapshot, task, report.attempt, do.AttemptRequest(report.cause), now)
    return run.replace(
        route=do.Route(report.executor),
        stage=AttemptStage.FINISHED,
        findings=findings,
        stack=report.stack,
    )


def _record(
    snapshot: Snapshot, task: TaskFacts, number: int, request: do.AttemptRequest, now: float
) -> AttemptRecord:
    title, context = task.title, project_context(task, snapshot)
    title = title_for_commits(title, task, context.project)
    return AttemptRecord(
        task_id=task.id, number=number, title=title, request=request, began=now, context=context
    )
