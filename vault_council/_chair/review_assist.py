"""Has an executor summarise a task's diff, so that the chair need not read all of it."""

from functools import partial

from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.rules.caps import project_cap_reached, task_cap_reached
from vault_council._calls.rules.restriction import restriction_refusal
from vault_council._calls.wait_for_jobs import finish_step
from vault_council._core.facts import ExecutorFacts, Facts, TaskFacts
from vault_council._executors.cooldown_records import cool_down
from vault_council._executors.rules import routing
from vault_council._executors.seat_model import as_seat
from vault_council._knowledge.lookup.covered_notes import covered_notes
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.records import Records
from vault_council._tasks.report.write import add_opinion
from vault_council._tasks.rules.schedule import load_of
from vault_council._tasks.start import project_context
from vault_council._usage.commands import with_current_usage
from vault_kit import clock


def ensure_opinion(session: Session, task: TaskFacts, snapshot: Snapshot) -> str | None:
    """Adds a second opinion to the report unless it has one. Returns why there is none, if so."""
    assert task.latest
    report = task.latest.report
    if report.output_digest:
        return "the result is a note"
    if report.reviewer:
        return None if report.opinion else f"{report.reviewer} gave no opinion"
    facts = with_current_usage(session, snapshot).facts
    if isinstance(reviewer := _assistant(task, facts), str):
        return reviewer
    run = Records(session.home).runs.get(task.id)
    if not (run and run.brief.review):
        return "this machine has no brief for that attempt"
    prompt = run.brief.review + render("prompts/diff.md", findings=run.findings)
    notes = covered_notes(session.vault.index, snapshot.catalog, facts, task.project)
    key, job_runner = f"{task.id}-{run.number}-assist", session.job_runner.with_notes(notes)
    context = run.context.at_least_as_restricted_as(project_context(task, snapshot))
    calls = ReadOnlyCalls.with_brief(job_runner, context, run.findings.commit, run.brief.given)
    ask = partial(calls.ask, key, reviewer.name, as_seat(reviewer), prompt)
    reply = finish_step(job_runner.runner, ask)
    if reply.cooldown_until:
        cool_down(session.vault, reviewer, reply.cooldown_until, reply.why, reply.outage)
    add_opinion(session.vault, task.latest.page.path, reply)
    return None if reply.outcome == "done" else f"{reviewer.name} gave no opinion"


def _assistant(task: TaskFacts, facts: Facts) -> ExecutorFacts | str:
    """Returns the executor to ask, or why none can be asked now.

    Claude is asked only if the setting names it, since review-assist is meant to spare its quota.
    """
    setting, load = facts.projects[task.project].settings.review_assist, load_of(facts)
    if not isinstance(setting, str):
        able = routing.second_reviewers(task, task.author, facts, clock.now())
        free = (e for e in able if e.settings.adapter != "claude" and not routing.is_full(e, load))
        return next(free, None) or "no other executor is free to review, within the caps"
    if (name := routing.executor_named(setting, facts)) is None:
        return f"there is no executor {setting}"
    named, now = facts.executors[name], clock.now()
    if name == task.author:
        return f"{name} wrote this work"
    if why := restriction_refusal(task, name, facts):
        return f"{name} {why}"
    if routing.is_full(named, load):
        return f"{name} is busy"
    privacy = routing.privacy_of(task)
    if why := routing.ineligible_reason(named, privacy) or routing.unavailable_reason(
        named, facts, now, as_seat=True
    ):
        return f"{name} {why}"
    return project_cap_reached(task.project, facts, now) or task_cap_reached(task, facts) or named
