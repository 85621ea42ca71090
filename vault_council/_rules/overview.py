"""A project, or the whole vault, at a glance: what the board and the handoff show."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from vault_council._rules.actions import Decision
from vault_council._rules.facts import ExecutorFacts, Facts, LessonFacts
from vault_council._rules.lifecycle import BY_ITSELF


@dataclass(frozen=True)
class Item:
    id: str
    path: str
    status: str
    why: str
    executor: str = ""
    act_in: str | None = None  # the report or question in which the person acts on it
    progress: str = ""


@dataclass(frozen=True)
class Overview:
    tasks: list[Item]  # in id order
    plans: list[Item]
    needs_you: list[Item]
    executors: list[tuple[ExecutorFacts, Counter[str]]]  # with its tasks' statuses
    lessons: list[LessonFacts]

    def having(self, *statuses: str) -> list[Item]:
        return [item for item in self.tasks if item.status in statuses]


def overview(facts: Facts, decision: Decision, projects: Collection[str]) -> Overview:
    tasks = []
    for id_, view in decision.views.items():
        task = facts.tasks[id_]
        if task.project in projects and task.missing_since is None:
            asked = [q.page.path for q in task.questions if q.question.attempt == task.started]
            report = task.latest.page.path if task.latest else None
            act_in = asked[0] if asked and view.status == "blocked" else report
            executor = task.latest.report.author if task.latest else ""
            tasks.append(Item(id_, task.page.path, view.status, view.why, executor, act_in))
    plans = [
        Item(
            id_,
            plan.page.path,
            view.status,
            view.why,
            progress=str(plan.page.properties.get("progress") or ""),
        )
        for id_, view in decision.plans.items()
        if (plan := facts.plans[id_]).project in projects
    ]
    waiting = ("blocked", "review", "failed")
    return Overview(
        tasks,
        plans,
        [i for i in (*plans, *tasks) if i.status in waiting and not i.why.startswith(BY_ITSELF)],
        [
            (executor, Counter(item.status for item in tasks if item.executor == name))
            for name, executor in sorted(facts.executors.items())
        ],
        [
            each
            for each in facts.lessons
            if each.project in projects and each.note.status == "active"
        ],
    )
