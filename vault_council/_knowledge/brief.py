"""What an executor is told: TASK.md, ANSWER.md, and the message that resumes a conversation."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import release
from vault_council._knowledge.tools import find_3d_tools
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Project
from vault_council._resources import render
from vault_council._rules import words
from vault_council._rules.actions import Wish
from vault_council._rules.facts import Attempt, TaskFacts
from vault_kit import _inert as inert
from vault_kit._body import Body
from vault_kit._links import title_of
from vault_kit._note import Note
from vault_kit._properties import NoteError

_SUMMARY_CHARACTERS = 1500

Reader = Callable[[str], Note]


@dataclass(frozen=True)
class Brief:
    task: str = ""
    answer: str = ""
    resume: str = ""
    criteria: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Earlier:
    """An attempt, as its notes tell it now. What the person has edited there is what counts."""

    number: int
    outcome: str
    why: str
    feedback: str
    summary: str
    failure: str
    question: str
    answer: str


def brief(task: TaskFacts, wish: Wish, project: Project, clearance: Privacy, read: Reader) -> Brief:
    assert task.note
    body = release(read(task.page.path), clearance)
    if body is None:
        raise CouncilError(f"{task.id} is too private for this executor.")
    merges = [each.report.attempt for each in task.attempts if each.report.verdict == "merged"]
    unmerged = [each for each in task.attempts if each.report.attempt > max(merges, default=0)]
    history = [_earlier(task, each, clearance, read) for each in unmerged]
    values = {
        "id": task.id,
        "title": title_of(task.page.path),
        "body": inert.without_gaps(body.text).strip().replace("\r\n", "\n"),
        "scope": task.note.scope,
        "gates": project.gates,
        "tools": find_3d_tools() if task.note.role in ("assets", "3d") else {},
        "wish": wish,
        "history": history,
        "failure": history[-1].failure if history else "",
        "answered": [each for each in history if each.answer],
    }
    return Brief(
        render("prompts/task.md", **values),
        render("prompts/answer.md", **values) if values["answered"] else "",
        render("prompts/resume.md", **values),
        tuple(inert.without_gaps(box.label) for box in body.checkboxes if box.label),
    )


def _earlier(task: TaskFacts, attempt: Attempt, clearance: Privacy, read: Reader) -> _Earlier:
    def section(path: str, title: str) -> str:
        with suppress(OSError, NoteError):
            body = release(read(path), clearance) or Body("")
            return inert.restore(body.text_of(body.section(title)))
        return ""

    report, path = attempt.report, attempt.page.path
    asked = next((each for each in task.questions if each.question.attempt == report.attempt), None)
    gates = section(path, "Gates") if report.outcome == "gates-failed" else ""
    return _Earlier(
        number=report.attempt,
        outcome=report.verdict or report.outcome,
        why=inert.without_gaps(report.why),
        feedback=section(path, "Your feedback"),
        summary=section(path, "Summary")[:_SUMMARY_CHARACTERS],
        failure=section(path, "Sent back") or gates,
        question=section(asked.page.path, "Question") if asked else "",
        answer=words.answer_to(asked).text if asked else "",
    )
