"""Lists the status of every task and plan, as `council status` shows it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vault_council._core.task_identity import id_order
from vault_kit.links import title_of

if TYPE_CHECKING:  # printing a saved status needs only `Row`, and these are slow to import
    from vault_council._core.actions import RoundPlan
    from vault_council._core.facts import Facts, TaskFacts


@dataclass
class Row:
    """One task or plan."""

    id: str
    title: str
    status: str
    shown_status: str  # the word for a person, which programs do not rely on
    path: str
    project: str
    why: str
    attempt: int
    executor: str | None = None
    commit: str | None = None
    report: str | None = None
    question: str | None = None  # the path of the one that waits for an answer


def rows(facts: "Facts", decision: "RoundPlan", most_cached: int | None = None) -> list[Row]:
    """Returns the tasks in id order, each with its true status, even if its note lags behind."""
    ids = facts.cached.in_order[-most_cached:] if most_cached else facts.cached.tasks
    cached = (
        Row(
            t.id,
            t.title,
            t.status,
            t.shown_status,
            t.path,
            t.project,
            t.why,
            t.attempt,
            t.executor,
            t.commit,
            t.report,
        )
        for t in map(facts.cached.tasks.__getitem__, ids)
    )
    return sorted([*cached, *live_rows(facts, decision)], key=lambda row: id_order(row.id))


def live_rows(facts: "Facts", decision: "RoundPlan") -> list[Row]:
    return [
        _row(task, view.status, view.why)
        for id_, view in decision.views.items()
        if (task := facts.tasks[id_]).missing_since is None or task.run
    ]


def plans(facts: "Facts", decision: "RoundPlan") -> list[Row]:
    return [
        Row(
            id_,
            title_of(plan.page.path),
            view.status,
            view.status,
            plan.page.path,
            plan.project,
            view.why,
            plan.started,
        )
        for id_, view in decision.plans.items()
        for plan in [facts.plans[id_]]
    ]


def problems(facts: "Facts") -> list[str]:
    return [
        each.text if not each.path or each.path in each.text else f"{each.path}: {each.text}"
        for each in facts.problems
    ]


def _row(task: "TaskFacts", status: str, why: str) -> Row:
    latest = task.latest
    asked = (each.page.path for each in task.questions if each.question.attempt == task.started)
    return Row(
        id=task.id,
        title=task.title,
        status=status,
        shown_status=task.shown_status(status),
        path=task.page.path,
        project=task.project,
        why=why,
        attempt=task.started,
        executor=task.author or None,
        commit=(latest and latest.report.commit) or None,
        report=latest.page.path if latest else None,
        question=next(asked, None) if status == "blocked" else None,
    )
