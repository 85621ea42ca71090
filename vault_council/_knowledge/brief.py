"""Builds a task's brief: TASK.md, the files beside it, and the prompts that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vault_council._core import user_input
from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import AttemptFacts, Facts, TaskFacts
from vault_council._core.network import network_of
from vault_council._errors import CouncilError
from vault_council._executors.manifest import manifest_of
from vault_council._executors.rules.routing import privacy_of
from vault_council._knowledge.collect_notes import ContextCollector, ContextSources, Knowledge
from vault_council._knowledge.lookup.record import Lookup
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.review_context import (
    not_yet_sent,
    other_reviews,
    typed_answers,
    typed_feedback,
)
from vault_council._knowledge.rules.decisions_and_lessons import (
    PRIVATE_CHECK,
    gates_of,
    problem_fixed,
)
from vault_council._knowledge.tools_3d import ROLES_3D, find_3d_tools
from vault_council._notes.fields import Privacy
from vault_council._notes.replies import read_review
from vault_council._resources import render
from vault_council._tasks.second_round.record import SecondRound
from vault_kit import inert

_SUMMARY_CHARACTERS = 1500
_AFTER_FEEDBACK = ("rejected", "redirect")


@dataclass(frozen=True)
class BriefSources:
    """The notes and attachments that went into a brief. The attempt's report links them."""

    privacy: Privacy = "public"  # the strictest class of the task and its sources
    # the paths of the notes, by kind of source
    by_kind: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # text for .council/knowledge, by file name
    attachments: dict[str, str] = field(default_factory=dict)  # paths in the vault, by file name
    withheld: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # each path, with the heading or block that was given
    lookup: Lookup | None = None  # None in a record from before there was a knowledge folder

    @classmethod
    def of(cls, knowledge: Knowledge, privacy: Privacy) -> "BriefSources":
        """Summarises collected knowledge. `privacy` is the class of the work itself."""
        by_kind: dict[str, list[str]] = {}
        for kind, path in dict.fromkeys((each.kind, each.path) for each in knowledge.given):
            by_kind.setdefault(kind, []).append(path)
        files = {name: f"{source.text}\n" for name, source in knowledge.aside.items()}
        sources = tuple(f"{each.path}#{each.part}".removesuffix("#") for each in knowledge.given)
        left_out = tuple(knowledge.withheld), tuple(knowledge.missing)
        privacy = knowledge.privacy(privacy)
        return cls(
            privacy, by_kind, files, knowledge.attachments, *left_out, sources, knowledge.lookup
        )


@dataclass(frozen=True)
class Brief:
    """The rendered prompts for one attempt, with the task's criteria and the brief's sources."""

    task: str = ""
    answer: str = ""
    resume: str = ""
    review: str = ""  # the prompt for a second opinion; the diff follows it
    about: str = ""  # the task and its knowledge, for judges and seats
    criteria: tuple[str, ...] = ()
    given: BriefSources = field(default_factory=BriefSources)


@dataclass(frozen=True)
class _EarlierAttempt:
    """An earlier attempt, as its notes describe it now, including the user's edits to them."""

    number: int
    outcome: str
    why: str
    feedback: str
    late_feedback: str  # typed in its report after the next attempt had begun
    summary: str
    failure: str
    question: str
    answer: str


def brief(
    context: ContextSources,
    task: TaskFacts,
    request: AttemptRequest,
    executor: str,
    clearance: Privacy,
    unshown: str = "",
    *,
    is_retry: bool = False,
    left_out: Sequence[str] = (),
    second_round: SecondRound | None = None,
) -> Brief:
    """Renders the brief for an attempt, using only notes that the executor's clearance may see.

    `unshown` is the output of failed gates that the last report leaves out, under `diffs: off`.
    `left_out` has a line for each of the last attempt's changes that was not committed.
    `second_round` has the comments to which the executor is asked to reply.
    """
    assert task.note
    privacy_filter = PrivacyFilter(context.index, context.facts, clearance)
    released = privacy_filter.release(task.page.path)
    if released is None:
        raise CouncilError(f"{task.id} cannot be read, or is too private for {executor}.")
    body, privacy = released.body, privacy_of(task)
    merges = [each.report.attempt for each in task.attempts if each.report.verdict == "merged"]
    unmerged = [each for each in task.attempts if each.report.attempt > max(merges, default=0)]
    typed = (
        *typed_feedback(task, request, unmerged, privacy_filter),
        *typed_answers(task.questions),
    )
    knowledge = ContextCollector(context, privacy_filter, task.project, privacy).for_task(
        task, body, executor, typed
    )
    history = [_earlier_attempt(task, each, privacy_filter) for each in unmerged]
    gates = () if task.output else gates_of(task, context.facts)
    commands = [gate for gate in gates if not gate.startswith(PRIVATE_CHECK)]
    criteria = tuple(inert.without_gaps(box.label) for box in body.checkboxes if box.label)
    values = {
        "id": task.id,
        "title": task.title,
        "body": inert.without_gaps(body.text).strip().replace("\r\n", "\n"),
        "scope": task.note.scope,
        "output": task.output,
        "always_in_scope": context.facts.projects[task.project].settings.always_in_scope,
        "has_git_history": context.facts.projects[task.project].settings.history == "full",
        "network": network_of(task, context.facts.projects[task.project].settings),
        "gates": commands,
        "has_private_checks": len(commands) < len(gates),
        "criteria": criteria,
        "limit": _limit_in_words(task, executor, context.facts),
        "left_out": left_out if history or is_retry else (),
        "tools": find_3d_tools() if task.note.role in ROLES_3D else {},
        "knowledge": knowledge,
        "superseded": [d.page.path for d in context.facts.decisions if d.status == "superseded"],
        "request": request,
        "is_retry": is_retry,
        "is_fixing": request.cause in _AFTER_FEEDBACK or bool(problem_fixed(task, unmerged)),
        "history": history,
        "follow_ups": dict.fromkeys(
            inert.without_gaps(title)
            for each in task.attempts
            if each.report.follow_ups and privacy_filter.may_release(each.page.path)
            for title in each.report.follow_ups
        ),
        "second_round": second_round,
        "other_reviews": other_reviews(request, unmerged, privacy_filter),
        "failure": history[-1].failure + unshown if history else "",
        "answered": [each for each in history if each.answer],
    }
    return Brief(
        render("prompts/task.md", **values),
        render("prompts/answer.md", **values) if values["answered"] else "",
        render("prompts/resume.md", **values),
        render("prompts/review.md", **values),
        render("prompts/about.md", **values),
        criteria,
        BriefSources.of(knowledge, privacy),
    )


def _limit_in_words(task: TaskFacts, executor: str, facts: Facts) -> str:
    """Returns the attempt's time limit, and its limit on turns if the executor's CLI has one."""
    assert task.note
    project, named = facts.projects[task.project].settings, facts.executors.get(executor)
    minutes = task.note.max_minutes or project.max_minutes
    words = "1 minute" if minutes == 1 else f"{minutes:g} minutes"
    if named and manifest_of(named.settings).uses("max_turns"):
        return f"{words} and {task.note.max_turns or project.max_turns} turns"
    return words


def _shortened(summary: str) -> str:
    if len(summary) <= _SUMMARY_CHARACTERS:
        return summary
    return f"{summary[:_SUMMARY_CHARACTERS]} [The rest is not shown.]"


def _earlier_attempt(
    task: TaskFacts, attempt: AttemptFacts, privacy_filter: PrivacyFilter
) -> _EarlierAttempt:
    """Reads what an earlier attempt's report and question say, through the privacy filter."""
    report, path = attempt.report, attempt.page.path
    asked = next((each for each in task.questions if each.question.attempt == report.attempt), None)
    gates = (
        privacy_filter.section(path, "Gates")
        if report.outcome in ("gates-failed", "base-red")
        else ""
    )
    panel = privacy_filter.section(path, "Findings") if report.outcome == "revise" else ""
    later = [
        privacy_filter.section(a.page.path, "What you asked for")
        for a in task.attempts
        if a.report.attempt > report.attempt
    ]
    released = privacy_filter.release(path) if later and report.verdict == "rejected" else None
    return _EarlierAttempt(
        late_feedback=not_yet_sent(read_review(released.body), later) if released else "",
        number=report.attempt,
        outcome=report.verdict or report.outcome,
        why=inert.without_gaps(report.why),
        feedback=privacy_filter.section(path, "What you asked for"),
        summary=_shortened(privacy_filter.summary(path)),
        failure=privacy_filter.section(path, "Sent back") or gates or panel,
        question=privacy_filter.section(asked.page.path, "Question") if asked else "",
        answer=user_input.answer_to(asked).text if asked else "",
    )
