"""A task's work, laid out for a chair to judge."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from vault_council._calls.mask_secrets import known_secrets
from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.wait_for_jobs import finish_step
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._executors.cooldown_records import cool_down
from vault_council._executors.rules import routing
from vault_council._git.repository import repository
from vault_council._git.rules.scope import caseless_matcher, hidden_globs
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._resources import render
from vault_council._snapshot.records import Records
from vault_council._snapshot.session import Session, find_task
from vault_council._tasks.report import add_opinion
from vault_council._tasks.rules.lifecycle import is_running
from vault_council._tasks.rules.schedule import load_of
from vault_kit import clock

PAGE_CHARACTERS = 12_000
_SECTION_CHARACTERS = 3000
_SECTIONS = {
    "criteria": "Criteria",
    "flags": "Flags",
    "untrusted_gates": "Gates",
    "untrusted_summary": "Summary",
    "untrusted_second_opinion": "Second opinion",
}


def review(session: Session, name: str, page: int | None, clearance: Privacy) -> dict[str, object]:
    """Returns one page of a task's work for the chair.

    With review-assist, the first call gives another executor's summary in place of the diff.
    """
    snapshot = session.snapshot()
    task, facts = find_task(snapshot.facts, name), snapshot.facts
    if task.latest is None or is_running(task) or not task.latest.report.commit:
        raise CouncilError(f"{task.id} has nothing to review yet. Wait with council_status.")
    report, path = task.latest.report, task.latest.page.path
    project = facts.projects[task.project].settings
    assisted = project.review_assist and page is None and report.outcome == "done"
    if assisted and not report.reviewer:
        _ask_opinion(session, task, facts)
    gate = PrivacyFilter(session.vault.index, facts, clearance)
    sections = {key: gate.section(path, title) for key, title in _SECTIONS.items()}
    repo, secrets = snapshot.allowed.repos[task.project], known_secrets(session.home)
    pages = _pages(task, repo, project.never_share, secrets)
    if not 1 <= (page or 1) <= len(pages):
        raise CouncilError(f"The diff has {len(pages)} pages. Ask for one of those.")
    shown: dict[str, object] = {"task": task.id, "commit": report.commit, "outcome": report.outcome}
    if (page or 1) == 1:
        shown |= {key: text[:_SECTION_CHARACTERS] for key, text in sections.items() if text}
        decisions = (each for each in task.latest.decisions if gate.release(each))
        shown |= {"executor": task.author, "decisions": list(decisions)}
    if assisted and gate.section(path, "Second opinion").startswith("[!"):
        return shown | {"pages": len(pages), "hint": "For the diff itself, give page=1."}
    return shown | {
        "page": page or 1,
        "pages": len(pages),
        "untrusted_diff": pages[(page or 1) - 1],
    }


def _pages(
    task: TaskFacts, path: Path, never_share: Sequence[str], secrets: Collection[str]
) -> list[str]:
    """Returns the task's diff in pages, without secrets or files that are never shared."""
    assert task.latest
    repo, commit = repository(path), task.latest.report.commit
    if not (re.fullmatch("[0-9a-f]+", commit) and repo.has(commit)):
        raise CouncilError(f"The repo lacks the commit of {task.id}. Run it again with dispatch.")
    fork, hidden = repo.fork(task.id) or f"{commit}^", caseless_matcher(hidden_globs(never_share))
    # A commit by hand may hold what no executor could have changed.
    withheld = [each.path for each in repo.changes(fork, commit) if hidden(each.path)]
    patch = repo.patch(fork, commit, leave_out=withheld)
    pages = [""]
    for line in without_secrets(patch, secrets).splitlines(keepends=True):
        for start in range(0, len(line), PAGE_CHARACTERS):
            piece = line[start : start + PAGE_CHARACTERS]
            if len(pages[-1]) + len(piece) > PAGE_CHARACTERS:
                pages.append("")
            pages[-1] += piece
    return pages


def _ask_opinion(session: Session, task: TaskFacts, facts: Facts) -> None:
    """Adds a second opinion to the report, if a reviewer is free to give one now.

    Claude is never asked, since review-assist is meant to spare its quota.
    """
    assert task.latest
    run, load = Records(session.home).runs.get(task.id), load_of(facts)
    able = routing.second_reviewers(task, task.latest.report.executor, facts, clock.now())
    free = [e for e in able if e.settings.adapter != "claude" and not routing.is_full(e, load)]
    if not (run and run.brief.review and free):
        return
    prompt = run.brief.review + render("prompts/diff.md", findings=run.findings)
    key, reviewer, job_runner = f"{task.id}-{run.number}-assist", free[0], session.job_runner
    calls = ReadOnlyCalls.with_brief(job_runner, run.site, run.findings.commit, run.brief.given)
    ask = partial(calls.ask, key, reviewer.name, reviewer.settings, prompt)
    reply = finish_step(job_runner.runner, ask)
    if reply.cooldown_until:
        cool_down(session.vault, reviewer, reply.cooldown_until, reply.why, reply.outage)
    add_opinion(session.vault, task.latest.page.path, reply)
