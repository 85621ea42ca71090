"""Chooses the decisions and lessons that a task is given, and the lessons to draw from it."""

from collections.abc import Iterator

from vault_council._core import user_input
from vault_council._core.actions import Edit, WriteDecision, WriteLesson
from vault_council._core.edit_if_changed import edit_if_changed
from vault_council._core.facts import (
    AttemptFacts,
    DecisionFacts,
    Facts,
    LessonFacts,
    QuestionFacts,
    TaskFacts,
)
from vault_council._git.rules.scope import matcher, overlap
from vault_council._tasks.rules.reverts import verdict_edits

MAX_LESSONS = 10
PRIVATE_CHECK = "# the check of "


def decisions_for(project: str, scope: tuple[str, ...], facts: Facts) -> list[DecisionFacts]:
    """Returns the accepted decisions that apply to a scope. With no scope, all of them do."""
    anywhere = all(glob.startswith("!") for glob in scope)
    return [
        each
        for each in facts.decisions
        if each.project == project and each.status == "accepted"
        if anywhere or _meets(scope, each.note.applies_to)
    ]


def _meets(scope: tuple[str, ...], applies_to: tuple[str, ...]) -> bool:
    if not all(glob.startswith("!") for glob in applies_to):
        return overlap(scope, applies_to)
    return not all(map(matcher([glob[1:] for glob in applies_to]), scope))  # all but these


def gates_of(task: TaskFacts, facts: Facts) -> tuple[str, ...]:
    """Returns the project's gates, then the checks of the decisions that bind the task.

    The check of a local-only decision starts with a comment, which is shown in its place.
    """
    decisions = decisions_for(task.project, task.note.scope if task.note else (), facts)
    checks = (
        f"{PRIVATE_CHECK}{each.name}\n{command}" if each.note.privacy == "local-only" else command
        for each in decisions
        for command in each.check
    )
    return tuple(dict.fromkeys((*facts.projects[task.project].settings.gates, *checks)))


def lessons_for(task: TaskFacts, executor: str, facts: Facts) -> list[LessonFacts]:
    """Returns the lessons that fit a task, best first, without those that only it taught."""
    assert task.note
    scope, role = task.note.scope, task.note.role
    own = {attempt.page.path for attempt in task.attempts}

    def fit(lesson: LessonFacts) -> int:
        note = lesson.note
        if not (scope and note.scope):
            place = 1
        elif overlap(scope, note.scope):
            place = 2
        else:
            return 2 * (executor in note.executor and role in note.role)
        same_executor = not note.executor or executor in note.executor
        return place + same_executor + (not note.role or role in note.role)

    usable = [
        each
        for each in facts.lessons
        if each.project == task.project and each.note.status == "active" and fit(each) >= 2
        if not (each.sources and own.issuperset(each.sources))
    ]
    return sorted(usable, key=lambda each: (-fit(each), -len(each.sources), -each.page.typed_at))


def lessons_due(task: TaskFacts) -> Iterator[tuple[AttemptFacts, WriteLesson]]:
    """Yields each lesson that is still to be written, with the attempt that it comes from."""
    for position, attempt in enumerate(task.attempts):
        report, since = attempt.report, [each.report for each in task.attempts[position:]]
        fixed = report.outcome == "gates-failed" and any(each.outcome == "done" for each in since)
        merged = any(each.verdict == "merged" for each in since)
        due = (
            WriteLesson(task.id, report.attempt, "rejection")
            if report.cause == "rejected"
            else None,
            WriteLesson(task.id, report.attempt, "gate") if fixed else None,
            WriteLesson(task.id, report.attempt, "executor") if report.lesson and merged else None,
        )
        if report.outcome != "running":
            yield from ((attempt, each) for each in due if each and each.kind not in report.learnt)


def to_remember(
    id_: str, questions: tuple[QuestionFacts, ...]
) -> Iterator[tuple[float, WriteDecision]]:
    """Yields an action for each answer to keep as a decision, with the time when it is due."""
    for asked in questions:
        if asked.answer.remember:
            answer = user_input.answer_to(asked)
            if answer.text and asked.question.remembered not in answer.receipts:
                at = max(answer.counts_at, asked.page.typed_at + user_input.QUIET_SECONDS)
                yield at, WriteDecision(id_, asked.page.path)


def knowledge_edits(facts: Facts) -> Iterator[Edit]:
    """Yields the edits for decisions' ids, reverted reports and lessons' counters."""
    for decision in facts.decisions:
        if decision.id and not facts.projects[decision.project].foreign:
            replaced = {"status": "superseded"} if decision.status == "superseded" else {}
            yield from edit_if_changed(
                decision.page, {"council": "decision", "id": decision.id, **replaced}
            )
    yield from verdict_edits(facts)
    fared = facts.cached.fates()
    fared.update(fate for task in facts.live.values() for fate in lesson_outcomes(task))
    for lesson in facts.lessons:
        if not facts.projects[lesson.project].foreign:
            names = ("times_given", "then_merged", "then_failed")
            counts = {name: fared[lesson.page.path, name] for name in names}
            yield from edit_if_changed(lesson.page, {"council": "lesson", **counts})


def lesson_outcomes(task: TaskFacts) -> Iterator[tuple[str, str]]:
    """Yields the path of each lesson that the task was given, with each counter to raise."""
    for attempt in task.attempts:
        yield from ((path, key) for path in attempt.lessons for key in _fate(attempt))


def _fate(attempt: AttemptFacts) -> Iterator[str]:
    report = attempt.report
    yield "times_given"
    if report.verdict == "merged" and not report.defects:
        yield "then_merged"
    elif report.defects or report.verdict == "rejected" or report.outcome.endswith("failed"):
        yield "then_failed"
