"""Chooses the decisions and lessons that a task is given, and the lessons to draw from it."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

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
from vault_council._git.rules.scope import included, literal_glob, matcher, overlap
from vault_council._issues.rules.untrusted import marked_issue
from vault_council._notes.knowledge_kinds import Lesson
from vault_council._tasks.rules.reverts import verdict_edits

MAX_LESSONS = 10
FAILURES_TO_RETIRE = 4  # one task gives up after three, which says little about a lesson
LEARNT = "executor"  # in a report's `learnt`, once its lesson has been dealt with
PRIVATE_CHECK = "# the check of "
_MAX_LESSON_GLOBS = 8


class Fixed(StrEnum):
    """A problem whose fix may teach a lesson. It is that lesson's `taught_by`."""

    REJECTION = "rejection"
    GATE = "gate"
    DEFECT = "defect"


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
    """Returns the lessons that apply to a task, best first, without those that only it taught."""
    assert task.note
    scope, role = task.note.scope, task.note.role
    own = {attempt.page.path for attempt in task.attempts}

    def applies(note: Lesson) -> bool:
        both_have_scopes = bool(included(scope) and note.scope)
        if both_have_scopes and not _meets(scope, note.scope):
            return False
        fits_executor = not note.executor or executor in note.executor
        fits_role = not note.role or role in note.role
        if note.taught_by and not note.worded_by:
            # An earlier version set these two itself, to say where the lesson was learnt.
            return both_have_scopes or fits_executor or fits_role
        return fits_executor and fits_role

    def rank(lesson: LessonFacts) -> tuple[bool, int, float]:
        is_about_its_files = bool(included(scope) and lesson.note.scope)
        return is_about_its_files, len(lesson.sources), lesson.page.typed_at

    usable = [
        each
        for each in facts.lessons
        if each.project == task.project and each.note.status == "active" and applies(each.note)
        if not (each.sources and own.issuperset(each.sources))
    ]
    return sorted(usable, key=rank, reverse=True)


def lessons_due(task: TaskFacts) -> Iterator[tuple[AttemptFacts, WriteLesson]]:
    """Yields each lesson that is still to be written, with the attempt that worded it.

    Only work that has merged teaches. What an attempt said before it failed or was rejected may be
    a dead end. Work on an issue teaches nothing, or a stranger could word every later brief.
    """
    if marked_issue(task.page.properties):
        return
    for position, attempt in enumerate(task.attempts):
        report = attempt.report
        if not report.lesson or LEARNT in report.learnt or report.verdict == "rejected":
            continue
        since = [each.report for each in task.attempts[position:]]
        merge = next((n for n, each in enumerate(since) if each.verdict == "merged"), None)
        if merge is None:
            continue
        is_last_word = not any(each.executor for each in since[1 : merge + 1])
        if report.outcome == "done" or is_last_word:
            yield attempt, WriteLesson(task.id, report.attempt)


def problem_fixed(task: TaskFacts, attempts: Sequence[AttemptFacts]) -> Fixed | None:
    """Returns the latest problem that the work after these attempts has to fix, if there is one."""
    for report in (each.report for each in reversed(attempts)):
        if report.verdict in ("rejected", "returned") or report.outcome == "revise":
            return Fixed.REJECTION
        if report.outcome == "gates-failed":
            return Fixed.GATE
    return Fixed.DEFECT if task.page.properties.get("fixes") else None


def scope_of_lesson(changed: Sequence[str]) -> list[str]:
    """Returns globs for the folders of the files that a task changed, or none if there are many."""
    folders = {path.rpartition("/")[0] + "/" if "/" in path else path for path in changed}
    globs = set(map(literal_glob, folders))
    return sorted(globs) if len(globs) <= _MAX_LESSON_GLOBS else []


def keeps_failing(lesson: Lesson) -> bool:
    """Returns whether the person should be asked to retire a lesson."""
    is_failing = lesson.then_failed >= max(FAILURES_TO_RETIRE, 2 * lesson.then_merged + 1)
    return is_failing and lesson.status == "active" and not lesson.keep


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
