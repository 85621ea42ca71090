"""Adds up what the executors used, and estimates the Claude tokens that this saved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vault_council._calls.rules.usage import Spend, live_spends
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.summaries import TaskSummary
from vault_council._executors.rules.trust import TrustEvent, events_of

# Claude tokens that a merged task would have taken: a fixed part, and a part per changed line.
_BY_ROLE = {
    "implement": (1500, 60),
    "docs": (800, 40),
    **dict.fromkeys(("assets", "3d"), (2500, 20)),
    **dict.fromkeys(("review", "chores", "data"), (600, 20)),
}
_BY_CALL = {"plan": 3000, "review": 800}


class Merge(NamedTuple):
    """A merged task, with its author and the number of lines that it changed."""

    task_id: str
    role: str
    lines: int
    executor: str
    project: str


@dataclass(frozen=True)
class Figures:
    """The totals for one executor, one project, or a group of them."""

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
    """The figures in total, for executors other than Claude, by executor and by project."""

    total: Figures
    outside_claude: Figures
    executors: list[Figures]
    projects: list[Figures]


Sums = dict[tuple[str, str], defaultdict[str, float]]  # by executor and project


def savings(facts: Facts, projects: Collection[str], backfilled: Iterable[Merge] = ()) -> Savings:
    """Returns the figures for these projects.

    A backfilled merge counts only if no report has it.
    """
    merges = [merge for task in facts.live.values() for merge in merges_of(task)]
    recorded = {merge.task_id for merge in merges}
    for merge in backfilled:
        summary = facts.cached.tasks.get(merge.task_id)
        if merge.task_id not in recorded and not (summary and summary.merges):
            merges.append(merge)
    events = (event for task in facts.live.values() for event in events_of(task))
    parts = [
        (executor, project, sums)
        for part in (
            _sums(live_spends(facts), events, merges),
            facts.cached.total("sums", _sums_of_summaries),
        )
        for (executor, project), sums in part.items()
        if project in projects
    ]
    names = sorted({name for name, _, sums in parts if sums["calls"] or sums["merged"]})
    outside = [name for name in names if not _is_claude(name, facts)]

    def figures(name: str, of: Collection[str], within: Collection[str]) -> Figures:
        """Adds up the executors in `of` over the projects in `within`."""

        def total(key: str, among: Collection[str] = of) -> float:
            return sum(s[key] for e, p, s in parts if e in of and e in among and p in within)

        counts = ("calls", "tokens", "uncounted", "unpriced", "merged", "reviewed", "first_pass")
        return Figures(
            name=name,
            usd=round(total("usd"), 6),
            seconds=round(total("seconds"), 1),
            estimated_tokens_spared=int(total("spared", outside)),
            **{key: int(total(key)) for key in counts},
        )

    return Savings(
        figures("All", names, projects),
        figures("Outside Claude", outside, projects),
        [figures(name, [name], projects) for name in names],
        [figures(project, names, [project]) for project in sorted(projects)],
    )


def _sums_of_summaries(cached: list[TaskSummary]) -> Sums:
    return _sums(
        (Spend._make(each) for task in cached for each in task.spends),
        (TrustEvent._make(each) for task in cached for each in task.events),
        (Merge._make(each) for task in cached for each in task.merges),
    )


def _sums(calls: Iterable[Spend], events: Iterable[TrustEvent], merges: Iterable[Merge]) -> Sums:
    """Adds up calls, reviews and merges, by executor and project."""
    found: Sums = defaultdict(lambda: defaultdict(int))
    for call in (each for each in calls if each.outcome not in ("running", "error")):
        sums = found[call.executor, call.project]
        sums["calls"] += 1
        sums["tokens"] += call.tokens or 0
        if call.tokens is None:
            sums["uncounted"] += 1
        sums["usd"] += call.usd or 0
        if call.usd is None:
            sums["unpriced"] += 1
        sums["seconds"] += call.seconds
        if call.outcome == "done":
            sums["spared"] += _BY_CALL.get(call.kind, 0)
    for event in events:
        sums = found[event.executor, event.project]
        if event.is_first_review:
            sums["reviewed"] += 1
        if event.kind == "first-pass":
            sums["first_pass"] += 1
    for merge in merges:
        fixed, per_line = _BY_ROLE.get(merge.role, _BY_ROLE["implement"])
        sums = found[merge.executor, merge.project]
        sums["merged"] += 1
        sums["spared"] += fixed + per_line * merge.lines
    return found


def merges_of(task: TaskFacts) -> Iterator[Merge]:
    """Yields each merge of a task that has an executor as its author."""
    author = ""
    for report in (attempt.report for attempt in task.attempts):
        author = report.author or author
        if author and report.verdict == "merged":
            yield Merge(task.id, report.role, report.lines, author, task.project)


def _is_claude(name: str, facts: Facts) -> bool:
    """Tells whether an executor spends Claude's quota. If its note is gone, its name decides."""
    executor = facts.executors.get(name)
    return executor.settings.adapter == "claude" if executor else name.lower().startswith("claude")
