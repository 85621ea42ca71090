"""Adds to an attempt's findings what the person needs in order to decide on a wider scope."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._core.wording import some_of
from vault_council._git.repository import Repository
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.rules.scope import in_scope, matcher
from vault_council._notes.replies import GRANT_SCOPE
from vault_council._tasks.attempt_result import diffs_that_fit
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_council._tasks.rules.scope_requests import is_granted, read_request
from vault_kit.inert import printable


def with_scope_request(
    findings: AttemptResult, asked: Sequence[str], bounds: Bounds, secrets: Collection[str]
) -> AttemptResult:
    """Adds the executor's `needs_scope`. If it is blocked, its question offers that too."""
    written = [without_secrets(printable(each), secrets) for each in asked]
    request = read_request(written, bounds.scope, bounds.always_in_scope, bounds.hidden_globs)
    findings = _asking_for(findings.replace(refused_scope=request.refused), request.globs)
    if not (request.globs and findings.outcome == "blocked"):
        return findings
    globs = ", ".join(f"`{glob}`" for glob in request.globs)
    return findings.replace(
        question=f"{findings.question}\n\nIt asks to have its scope widened to {globs}.",
        options=(GRANT_SCOPE, *(each for each in findings.options if each != GRANT_SCOPE)),
    )


def _asking_for(findings: AttemptResult, globs: Sequence[str]) -> AttemptResult:
    if not globs:
        return findings
    flag = f"It asks for a wider scope: {some_of(globs)}."
    return findings.replace(needs_scope=tuple(globs)).with_flag(flag)


def with_edits_aside(
    findings: AttemptResult, repo: Repository, run: AttemptRecord, secrets: Collection[str]
) -> AttemptResult:
    """Adds the diff of the edits outside the scope. No never-shared file is among them."""
    if not findings.aside:
        return findings
    with_them, without = repo.all_edits(run.branch, run.number)
    files = [replace(f, path=printable(f.path)) for f in repo.changes(without, with_them)]
    diffs, _ = diffs_that_fit(repo.patch(without, with_them), secrets)
    return findings.replace(
        aside_files=tuple(files), aside_diffs=tuple(diffs), aside_commit=with_them
    )


def carried_over(findings: AttemptResult, last: AttemptResult, *, widens: bool) -> AttemptResult:
    """Adds the last attempt's requests to one in which only the gates run again."""
    kept = [each.path for each in last.aside_files] if widens else []
    still_wanted = [glob for glob in last.needs_scope if not any(map(matcher([glob]), kept))]
    return _asking_for(findings.replace(follow_ups=last.follow_ups), still_wanted)


def with_granted_edits(
    request: AttemptRequest, task: TaskFacts, last: AttemptRecord | None
) -> AttemptRequest:
    """Has the executor go on from its edits outside the scope, if all are allowed now."""
    if not (task.note and task.latest and request.needs_executor and is_granted(task)):
        return request
    aside = last.findings.aside_files if last and last.number == task.started else ()
    all_allowed = bool(aside) and all(in_scope(task.note.scope)(each.path) for each in aside)
    is_kept = all_allowed or task.latest.review.widen
    return replace(request, widens=task.started) if is_kept else request
