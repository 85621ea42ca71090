"""Lists what waits for the user, in words that are safe to send off this machine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vault_council._core.facts import PlanFacts, TaskFacts
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import may_see
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.inert import printable

# The status is part of the key by which we remember that a notification was sent.
_STATUS_AND_PHRASE = {
    RowKind.QUESTION: ("blocked", "has a question"),
    RowKind.BLOCKED: ("blocked", "is blocked"),
    RowKind.REVIEW: ("review", "is ready for review"),
    RowKind.PLAN: ("review", "is ready for review"),
    RowKind.FAILED: ("failed", "has failed"),
}
_SUBJECTS = {
    RowKind.DECISION: "A decision is proposed",
    RowKind.DISSENT: "An executor disagrees with its task",
    RowKind.OUTDATED: "A note may be outdated",
}
_TITLE_LENGTH = 60


@dataclass(frozen=True)
class Need:
    """One thing that waits for the user, such as a question or a review."""

    key: str  # the same for as long as it is the same need
    text: str
    path: str  # the note to open


def needs(vault: Vault, snapshot: Snapshot, rows: Iterable[MorningRow]) -> Iterator[Need]:
    """Yields the needs of these rows, leaving out names and paths that are local-only."""
    facts, privacy_filter = snapshot.facts, PrivacyFilter(vault.index, snapshot.facts, "internal")
    for row in (row for row in rows if row.project):
        board = board_of(snapshot, row.project)
        status, phrase = _STATUS_AND_PHRASE.get(row.kind, ("stuck", "cannot go on"))
        if work := facts.plans.get(row.id) or facts.tasks.get(row.id):
            name, is_private = _name_of(work, row.title, privacy_filter)
            path = board if is_private else row.path
            yield Need(f"{row.id} {work.started} {status}", f"{name} {phrase}", path or board)
        elif meeting := facts.meetings.get(row.id):
            is_question = row.kind is RowKind.QUESTION
            key = row.path if is_question else f"{row.id} {meeting.started} {status}"
            yield Need(key, f"The meeting {row.id} {phrase}", board)
        elif row.kind is RowKind.NOTICE:
            # Its text, and the note's name after the colon, may be about a private task.
            yield Need(row.path, f"Notice: {row.title.partition(':')[0]}", board)
        else:
            yield Need(row.path, _SUBJECTS.get(row.kind, "A note waits in the inbox"), board)


def names_of_tasks(vault: Vault, snapshot: Snapshot, ids: Iterable[str]) -> list[str]:
    """Returns what to call each task, leaving out names that are local-only."""
    privacy_filter = PrivacyFilter(vault.index, snapshot.facts, "internal")
    tasks = (snapshot.facts.tasks[id_] for id_ in ids)
    return [_name_of(task, task.title, privacy_filter)[0] for task in tasks]


def _name_of(
    work: TaskFacts | PlanFacts, title: str, privacy_filter: PrivacyFilter
) -> tuple[str, bool]:
    """Returns what to call the work, and whether its name and its notes' paths are private."""
    if isinstance(work, PlanFacts):
        kind, privacy = "plan", work.privacy
    else:
        kind, privacy = "task", privacy_filter.class_of(work.page.path, dict(work.page.properties))
    if not may_see(privacy_filter.clearance, privacy):
        return f"A local-only {kind}", True
    title = printable(" ".join(title.split()))[:_TITLE_LENGTH]
    return f'{work.id} "{title}"', False


def board_of(snapshot: Snapshot, project: str) -> str:
    """Returns the path of the project's board."""
    return f"{snapshot.catalog.folder_of(project)}/Board.md"
