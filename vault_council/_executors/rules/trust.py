"""Works out each executor's track record from the reports, and which tasks may merge unreviewed.

An attempt that ends in a question or an outage never counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal, NamedTuple

from vault_council._core.facts import Facts, TaskFacts, TrackRecord
from vault_council._core.summaries import Plain, Tasks, TaskSummary
from vault_council._issues.rules.untrusted import is_untrusted
from vault_council._knowledge.rules.decisions_and_lessons import decisions_for
from vault_kit import inert

APPROVALS_TO_PROMOTE = 3
REJECTIONS_TO_DEMOTE = 2


class TrustEvent(NamedTuple):
    """An approval, rejection, defect or race result that counts towards an executor's record."""

    at: float
    kind: Literal["first-pass", "approved", "rejected", "defect", "won", "lost"]
    executor: str
    role: str
    project: str
    is_first_review: bool = False


def events_of(task: TaskFacts) -> Iterator[TrustEvent]:
    """Yields the events in a task's history that count for or against an executor."""
    reports = [attempt.report for attempt in task.attempts]
    author, rejected_before = "", False
    for report, following in zip(reports, [*reports[1:], None], strict=False):
        author = report.author or author  # after a commit by hand, the work is still the executor's
        # if the user picked a winner, only that pick counts
        if not (following and following.cause == "pick"):
            for place, (name, outcome, _) in enumerate(report.entries):
                if report.no_winner and outcome == "done":
                    continue
                if len(report.entries) > 1 and outcome in ("done", "failed", "gates-failed"):
                    kind: Literal["won", "lost"] = "lost" if place or outcome != "done" else "won"
                    yield TrustEvent(report.started or 0, kind, name, report.role, task.project)
        about = author, report.role, task.project
        if author and following and following.cause == "rejected" and report.outcome == "done":
            yield TrustEvent(following.started or 0, "rejected", *about, not rejected_before)
            rejected_before = True
        elif author and report.verdict == "merged":
            at = report.decided or report.started or 0
            yield TrustEvent(
                at, "approved" if rejected_before else "first-pass", *about, not rejected_before
            )
            yield from (
                TrustEvent(max(found, at + 0.001), "defect", *about) for found in report.defects
            )
            author, rejected_before = "", False


def record_of(events: Iterable[Plain]) -> TrackRecord:
    """Replays an executor's events in order of time, and returns its track record."""
    trusted, approvals, rejections = False, 0, 0
    good, bad = Counter[str](), Counter[str]()
    for _, kind, _, role, _, _ in sorted(events):
        # a race affects routing, but only the user's reviews earn trust
        if kind in ("won", "lost"):
            (good if kind == "won" else bad)[role] += 1
            continue
        if kind == "first-pass":
            approvals += 1
            good[role] += 1
        elif kind in ("rejected", "defect"):
            bad[role] += 1
        rejections = rejections + 1 if kind == "rejected" else 0
        if kind == "defect" or rejections >= REJECTIONS_TO_DEMOTE:
            trusted, approvals = False, 0
        if approvals >= APPROVALS_TO_PROMOTE:
            trusted = True
    return TrackRecord(trusted, good, bad)


def with_trust(facts: Facts) -> Facts:
    """Adds each executor's record to the facts, and marks the tasks that may merge unreviewed."""
    by_executor = defaultdict(list)
    for task in facts.live.values():
        for event in events_of(task) if task.attempts else ():
            by_executor[event.executor].append(event)

    def record(name: str) -> TrackRecord:
        def add_up(cached: list[TaskSummary]) -> TrackRecord:
            earlier = (event for task in cached for event in task.events if event[2] == name)
            return record_of([*earlier, *by_executor[name]])

        return facts.cached.total(("record", name, *by_executor[name]), add_up)

    executors = {name: replace(each, record=record(name)) for name, each in facts.executors.items()}
    # An executor with a defect that is not in the reports yet must not merge in the meantime.
    suspect = {e.executor for t in facts.live.values() if new_defect(t) for e in events_of(t)}
    trusted = {name for name, each in executors.items() if each.record.trusted} - suspect
    live = dict(facts.live)
    for task in facts.live.values():
        is_undecided = task.latest and task.latest.report.verdict not in ("merged", "cancelled")
        automatic = facts.projects[task.project].settings.merge == "auto"
        automatic = automatic and not is_untrusted(task, facts)
        if is_undecided and automatic and _all_by(task, trusted):
            decisions = decisions_for(task.project, task.note.scope if task.note else (), facts)
            checks_allowed = all(each.check == each.note.check for each in decisions)
            live[task.id] = replace(task, merges_itself=checks_allowed)
    tasks = facts.tasks.with_live(live) if isinstance(facts.tasks, Tasks) else live
    return replace(facts, executors=executors, tasks=tasks)


def new_defect(task: TaskFacts) -> str | None:
    """Returns the first entry in the note's `defect` that no merged report counts yet, or None."""
    merged = [each.report for each in task.attempts if each.report.verdict == "merged"]
    if not (task.note and task.note.defect and merged):
        return None
    defects = [each for each in task.note.defect if each.lower() not in ("false", "no")]
    for counted in (text for report in merged for text in report.defect_texts):
        # Each counted defect matches one entry, even if a typo in that entry was fixed since.
        shown = [inert.line(each) for each in defects]
        for same in get_close_matches(counted, shown, n=1, cutoff=0.75):
            del defects[shown.index(same)]
    return next(iter(defects), None)


def _all_by(task: TaskFacts, trusted: set[str]) -> bool:
    """Tells whether trusted executors alone wrote the task's work, and it is not outdated."""
    reports = [attempt.report for attempt in task.attempts]
    # A report that is missing, or that sync has set back to `running`, may hide another author.
    if len(reports) < task.started or any(each.outcome == "running" for each in reports[:-1]):
        return False
    by_hand = any(report.cause in ("hand", "check", "revert", "pick") for report in reports)
    authors = {report.executor for report in reports if report.lines or report is reports[-1]}
    return bool(authors) and authors <= trusted and not by_hand and not task.outdated
