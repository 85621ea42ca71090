"""What the executors used, as measured; and what that spared Claude, as an estimate."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from vault_council._rules.facts import Facts, TaskFacts
from vault_council._rules.ledger import Spend, spends
from vault_council._rules.trust import Event, events_of

# Claude tokens that a merged task would have taken: a fixed part, and a part per changed line.
_BY_ROLE = {
    "implement": (1500, 60),
    "docs": (800, 40),
    **dict.fromkeys(("assets", "3d"), (2500, 20)),
    **dict.fromkeys(("review", "chores", "data"), (600, 20)),
}
_BY_CALL = {"plan": 3000, "review": 800}


@dataclass(frozen=True)
class Merge:
    task_id: str
    role: str
    lines: int
    executor: str
    project: str


@dataclass(frozen=True)
class Figures:
    name: str
    calls: int  # failed attempts, reviews, plans and meetings included
    tokens: int
    uncounted: int  # calls that gave no token count
    usd: float
    unpriced: int  # calls whose cost is not known
    seconds: float
    merged: int
    reviewed: int  # pieces of work that had a first review
    first_pass: int
    estimated_tokens_spared: int


@dataclass(frozen=True)
class Savings:
    total: Figures
    outside_claude: Figures
    executors: list[Figures]
    projects: list[Figures]


def savings(facts: Facts, projects: Collection[str], backfilled: Iterable[Merge] = ()) -> Savings:
    tasks = [task for task in facts.tasks.values() if task.project in projects]
    calls = [
        s for s in spends(facts) if s.project in projects and s.outcome not in ("running", "error")
    ]
    events = [event for task in tasks for event in events_of(task)]
    merges = [merge for task in tasks for merge in _merges(task)]
    recorded = {merge.task_id for merge in merges}
    merges += [m for m in backfilled if m.project in projects and m.task_id not in recorded]
    names = sorted({*(call.executor for call in calls), *(merge.executor for merge in merges)})
    outside = [name for name in names if not _is_claude(name, facts)]

    def figures(name: str, of: Collection[str], within: Collection[str]) -> Figures:
        return _figures(
            name,
            [each for each in calls if each.executor in of and each.project in within],
            [each for each in events if each.executor in of and each.project in within],
            [each for each in merges if each.executor in of and each.project in within],
            outside,
        )

    return Savings(
        figures("All", names, projects),
        figures("Outside Claude", outside, projects),
        [figures(name, [name], projects) for name in names],
        [figures(project, names, [project]) for project in sorted(projects)],
    )


def _figures(
    name: str,
    calls: Sequence[Spend],
    events: Sequence[Event],
    merges: Sequence[Merge],
    outside: Collection[str],
) -> Figures:
    answered = (c for c in calls if c.outcome == "done" and c.executor in outside)
    spared = sum(_BY_CALL.get(call.kind, 0) for call in answered)
    for merge in (each for each in merges if each.executor in outside):
        fixed, per_line = _BY_ROLE.get(merge.role, _BY_ROLE["implement"])
        spared += fixed + per_line * merge.lines
    return Figures(
        name=name,
        calls=len(calls),
        tokens=sum(call.tokens or 0 for call in calls),
        uncounted=sum(call.tokens is None for call in calls),
        usd=round(sum(call.usd or 0 for call in calls), 6),
        unpriced=sum(call.usd is None for call in calls),
        seconds=round(sum(call.seconds for call in calls), 1),
        merged=len(merges),
        reviewed=sum(event.is_first_review for event in events),
        first_pass=sum(event.kind == "first-pass" for event in events),
        estimated_tokens_spared=spared,
    )


def _merges(task: TaskFacts) -> Iterator[Merge]:
    author = ""
    for report in (attempt.report for attempt in task.attempts):
        author = report.author or author
        if author and report.verdict == "merged":
            yield Merge(task.id, report.role, report.lines, author, task.project)


def _is_claude(name: str, facts: Facts) -> bool:
    """It spends the quota that the estimate is about. If its note is gone, the name tells."""
    executor = facts.executors.get(name)
    return executor.settings.adapter == "claude" if executor else name.lower().startswith("claude")
