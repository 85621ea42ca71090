"""A task's work, laid out for a chair to judge: its whole report and its diff, in pages."""

import re
from itertools import pairwise

from vault_council._calls.mask_secrets import known_secrets
from vault_council._chair.review_assist import ensure_opinion
from vault_council._chair.rules import paging
from vault_council._core.facts import TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._git.repository import Repository, repository
from vault_council._git.rules.scope import caseless_matcher, hidden_globs
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.diff_comments import without_diffs
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Report
from vault_council._notes.replies import GRANT_SCOPE, WIDEN, pick_label
from vault_council._outputs.review import diff_for_review
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session, find_task
from vault_council._tasks.rules.lifecycle import is_running
from vault_kit.body import Body
from vault_kit.inert import restore, without_gaps
from vault_kit.links import fold

_DIFF = "untrusted_diff"
_FIELDS_WITHOUT_PREFIX = ("criteria", "flags")  # as released
_REPORT_FIGURES = {
    *("verdict", "lines", "flagged", "opinion", "reviewer", "scores", "raced"),
    *("problems", "warnings", "proof", "proof_due"),
}


def review(
    session: Session, name: str, page: int | None, clearance: Privacy, entry: str = ""
) -> dict[str, object]:
    """Returns a page of a task's report, beside that page of its diff or of a race entry's.

    With review-assist and no `page`, another executor's summary takes the place of the diff.
    """
    snapshot = session.snapshot()
    task, facts = find_task(snapshot.facts, name), snapshot.facts
    if task.latest is None or is_running(task):
        raise CouncilError(f"{task.id} has nothing to review yet. Wait with council_status.")
    report, number = task.latest.report, 1 if page is None else page
    if entry:
        author, outcome, commit = race_entry(report, entry)
        shown = {"task": task.id, "entry": author, "commit": commit, "outcome": outcome}
        diff = _diff(session, snapshot, task, commit)
        return shown | paging.one_page(_DIFF, diff, number, "council_review")
    assisted = facts.projects[task.project].settings.review_assist
    assisted = assisted and page is None and report.outcome == "done"
    why_unassisted = ensure_opinion(session, task, snapshot) if assisted else None
    privacy_filter = PrivacyFilter(session.vault.index, facts, clearance)
    if (released := privacy_filter.release(task.latest.page.path)) is None:
        raise CouncilError(f"The report of {task.id} is local-only, or cannot be read.")
    fields = _sections(released.body) | {"untrusted_comments": task.latest.review.comments_text}
    if released.body.checkbox(WIDEN) and not facts.projects[task.project].settings.diffs:
        fields["untrusted_diff_outside_scope"] = _diff_outside_scope(session, snapshot, task)
    report_pages = paging.pages_of(fields)
    diff_pages = paging.pages_of({_DIFF: _diff(session, snapshot, task, report.commit)})
    count = max(len(report_pages), len(diff_pages))
    if not 1 <= number <= count:
        raise CouncilError(f"The review has {count} pages. Ask for one of those.")
    reply: dict[str, object] = {
        "task": task.id,
        "commit": report.revision,
        "outcome": report.outcome,
    }
    if number == 1:
        decisions = [each for each in task.latest.decisions if privacy_filter.may_release(each)]
        reply |= {"executor": task.author, "decisions": decisions}
        reply |= report.model_dump(mode="json", include=_REPORT_FIGURES, exclude_unset=True)
        reply |= _choices(report, released.body)
    reply |= paging.page_at(report_pages, number)
    if assisted and not why_unassisted:
        rest = "the diff and the rest of the report" if report_pages[1:] else "the diff itself"
        return reply | {"pages": count, "hint": f"For {rest}, give page=1 and so on."}
    if why_unassisted:
        reply["review_assist"] = f"Here is the diff itself, since {why_unassisted}."
    reply |= {_DIFF: "", **paging.page_at(diff_pages, number)}
    return reply | paging.position(number, count, "council_review")


def race_entry(report: Report, name: str) -> tuple[str, str, str]:
    """Returns the executor, outcome and commit of the race entry that this executor made."""
    for author, outcome, commit in report.entries:
        if fold(without_gaps(author)) == fold(name.strip()):
            return author, outcome, commit if commit.isalnum() else ""
    if not report.entries:
        raise CouncilError(f"{report.task_id} was not a race, so leave out `entry`.")
    names = ", ".join(author for author, _, _ in report.entries)
    raise CouncilError(f"`entry` must be one of {names}.")


def repo_with(snapshot: Snapshot, task: TaskFacts, commit: str) -> Repository:
    """Returns the task's repo, or raises an error if it lacks the commit that a report names."""
    project = snapshot.facts.projects[task.project]
    if task.project in snapshot.allowed.repos or not project.foreign:
        repo = repository(snapshot.allowed.repo_of(task.project))
        if re.fullmatch("[0-9a-f]+", commit) and repo.has(commit):
            return repo
    if project.foreign:
        where = project.settings.host or "the project's host"
        instead = f"Read its report with council_obsidian: {task.id} attempt {task.started}."
        raise CouncilError(f"The commit of {task.id} is on {where}. {instead}")
    raise CouncilError(f"The repo lacks the commit of {task.id}. Run it again with dispatch.")


def _sections(report: Body) -> dict[str, str]:
    """Returns all the report's text but its diffs, in a field for each heading."""
    body, fields = Body(without_diffs(report)), dict[str, str]()
    headings = [
        number
        for number, line in enumerate(body.lines)
        if line.startswith("## ") and not body.is_code(number)
    ]
    for heading, end in pairwise([-1, *headings, len(body.lines)]):
        title = body.lines[heading] if heading >= 0 else "headline"
        word = "_".join(re.findall(r"\w+", title.lower()))
        field = word if word in _FIELDS_WITHOUT_PREFIX else f"untrusted_{word}"
        text = restore(body.text_of(range(heading + 1, end)))
        fields[field] = f"{fields.get(field, '')}\n\n{text}".strip()
    return fields


def _choices(report: Report, body: Body) -> dict[str, object]:
    """Returns what the report offers besides Approve and Reject, and how to choose it."""
    choices: dict[str, object] = {}
    if report.verdict is None and body.checkbox(WIDEN):
        choices["can_widen"] = 'verdict="widen" keeps the edits outside the scope.'
    if report.verdict is None and body.checkbox(GRANT_SCOPE):
        choices["untrusted_needs_scope"] = report.needs_scope
        choices["can_grant"] = 'verdict="grant" adds those to its scope, and the executor goes on.'
    entries = [author for author, _, _ in report.entries if body.checkbox(pick_label(author))]
    if report.verdict is None and entries:
        choices["can_pick"] = entries
        choices["how_to_pick"] = 'Give `entry` to read its diff, and then with verdict="pick".'
    return choices


def _diff_outside_scope(session: Session, snapshot: Snapshot, task: TaskFacts) -> str:
    """Returns the edits that were kept aside, which `diffs: off` leaves out of the report."""
    repo = repository(snapshot.allowed.repo_of(task.project))
    with_them, without = repo.all_edits(task.branch_name, task.started)
    return without_secrets(repo.patch(without, with_them), known_secrets(session.home))


def _diff(session: Session, snapshot: Snapshot, task: TaskFacts, commit: str) -> str:
    """Returns a commit's diff, with secrets masked. Files that are never shared are counted."""
    if not commit:
        return diff_for_review(session, task)
    repo, project = repo_with(snapshot, task, commit), snapshot.facts.projects[task.project]
    fork = repo.fork(task.branch_name) or f"{commit}^"
    hidden = caseless_matcher(hidden_globs(project.settings.never_share))
    # A commit by hand may hold what no executor could have changed.
    withheld = [each.path for each in repo.changes(fork, commit) if hidden(each.path)]
    patch = without_secrets(repo.patch(fork, commit, withheld), known_secrets(session.home))
    if withheld:
        return f"Changed files that are never shared, and not shown: {len(withheld)}\n{patch}"
    return patch
