"""What an executor is told: TASK.md and the files beside it, and the prompts that go with it."""

from dataclasses import dataclass, field

from vault_council._core import user_input
from vault_council._core.actions import AttemptRequest
from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._errors import CouncilError
from vault_council._executors.rules.routing import privacy_of
from vault_council._jobs.job import label_of
from vault_council._knowledge.collect import ContextCollector, ContextSources, Knowledge
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.rules.decisions_and_lessons import gates_of
from vault_council._knowledge.tools_3d import find_3d_tools
from vault_council._notes.fields import Privacy
from vault_council._notes.replies import read_review
from vault_council._resources import render
from vault_kit import inert
from vault_kit.links import title_of

_SUMMARY_CHARACTERS = 1500


@dataclass(frozen=True)
class BriefSources:
    """What a brief held of the vault. Its record links these."""

    privacy: Privacy = "public"  # of the strictest
    by_kind: dict[str, list[str]] = field(default_factory=dict)  # paths
    files: dict[str, str] = field(default_factory=dict)  # for .council/knowledge, by name
    attachments: dict[str, str] = field(default_factory=dict)  # the same, as paths in the vault
    withheld: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # each path, with the heading or block that was given

    @classmethod
    def of(cls, knowledge: Knowledge, privacy: Privacy) -> "BriefSources":
        by_kind: dict[str, list[str]] = {}
        for kind, path in dict.fromkeys((each.kind, each.path) for each in knowledge.given):
            by_kind.setdefault(kind, []).append(path)
        files = {name: f"{source.text}\n" for name, source in knowledge.aside.items()}
        sources = tuple(f"{each.path}#{each.part}".removesuffix("#") for each in knowledge.given)
        left_out = tuple(knowledge.withheld), tuple(knowledge.missing)
        return cls(
            knowledge.privacy(privacy), by_kind, files, knowledge.attachments, *left_out, sources
        )


@dataclass(frozen=True)
class Brief:
    task: str = ""
    answer: str = ""
    resume: str = ""
    review: str = ""  # for a second opinion; the diff follows it
    about: str = ""  # the task and its knowledge, for judges and seats
    criteria: tuple[str, ...] = ()
    given: BriefSources = field(default_factory=BriefSources)


@dataclass(frozen=True)
class _Earlier:
    """An attempt, as its notes tell it now. What the person has edited there is what counts."""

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
    shelf: ContextSources,
    task: TaskFacts,
    wish: AttemptRequest,
    executor: str,
    clearance: Privacy,
    unshown: str = "",
    *,
    is_retry: bool = False,
) -> Brief:
    assert task.note
    gate = PrivacyFilter(shelf.index, shelf.facts, clearance)
    released = gate.release(task.page.path)
    if released is None:
        raise CouncilError(f"{task.id} cannot be read, or is too private for {executor}.")
    body, privacy = released.body, privacy_of(task)
    knowledge = ContextCollector(shelf, gate, task.project, privacy).for_task(task, body, executor)
    merges = [each.report.attempt for each in task.attempts if each.report.verdict == "merged"]
    unmerged = [each for each in task.attempts if each.report.attempt > max(merges, default=0)]
    history = [_earlier(task, each, gate) for each in unmerged]
    values = {
        "id": task.id,
        "title": title_of(task.page.path),
        "body": inert.without_gaps(body.text).strip().replace("\r\n", "\n"),
        "scope": task.note.scope,
        "gates": list(map(label_of, gates_of(task, shelf.facts))),
        "tools": find_3d_tools() if task.note.role in ("assets", "3d") else {},
        "knowledge": knowledge,
        "superseded": [d.page.path for d in shelf.facts.decisions if d.status == "superseded"],
        "wish": wish,
        "is_retry": is_retry,
        "history": history,
        "failure": history[-1].failure + unshown if history else "",
        "answered": [each for each in history if each.answer],
    }
    return Brief(
        render("prompts/task.md", **values),
        render("prompts/answer.md", **values) if values["answered"] else "",
        render("prompts/resume.md", **values),
        render("prompts/review.md", **values),
        render("prompts/about.md", **values),
        tuple(inert.without_gaps(box.label) for box in body.checkboxes if box.label),
        BriefSources.of(knowledge, privacy),
    )


def _earlier(task: TaskFacts, attempt: AttemptFacts, gate: PrivacyFilter) -> _Earlier:
    report, path = attempt.report, attempt.page.path
    asked = next((each for each in task.questions if each.question.attempt == report.attempt), None)
    gates = gate.section(path, "Gates") if report.outcome in ("gates-failed", "base-red") else ""
    panel = gate.section(path, "Findings") if report.outcome == "revise" else ""
    later = [
        gate.section(a.page.path, "What you asked for")
        for a in task.attempts
        if a.report.attempt > report.attempt
    ]
    released = gate.release(path) if later and report.verdict == "rejected" else None
    typed = read_review(released.body).feedback if released else ""
    return _Earlier(
        late_feedback="" if any(typed in each for each in later) else typed,
        number=report.attempt,
        outcome=report.verdict or report.outcome,
        why=inert.without_gaps(report.why),
        feedback=gate.section(path, "What you asked for"),
        summary=gate.section(path, "Summary")[:_SUMMARY_CHARACTERS],
        failure=gate.section(path, "Sent back") or gates or panel,
        question=gate.section(asked.page.path, "Question") if asked else "",
        answer=user_input.answer_to(asked).text if asked else "",
    )
