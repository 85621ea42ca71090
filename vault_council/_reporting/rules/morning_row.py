"""One row of the morning view, as the Board, the dashboards and `council status` all show it."""

from dataclasses import dataclass
from enum import StrEnum
from math import inf

from vault_council._notes.fields import IDLE
from vault_kit.inert import without_gaps

NORMAL_PRIORITY = 3
_PRIORITY_NAMES = {
    1: "urgent",
    2: "high priority",
    NORMAL_PRIORITY: "",
    4: "low priority",
    IDLE: "idle",
}


class RowKind(StrEnum):
    """What a row asks of the person, or else how its work stands."""

    REVIEW = "review"
    QUESTION = "question"
    BLOCKED = "blocked"  # by something other than a question
    FAILED = "failed"
    STUCK = "stuck"  # it cannot go on until the person changes something
    PLAN = "plan"  # its draft tasks wait for approval
    DECISION = "decision"
    NOTICE = "notice"
    DISSENT = "dissent"
    OUTDATED = "outdated"
    RUNNING = "running"
    MERGING = "merging"
    QUEUED = "queued"
    MERGED = "merged"
    DRAFT = "draft"
    REPEATING = "repeating"  # it never runs itself, and makes a run when it is due


@dataclass(frozen=True)
class MorningRow:
    """One thing that needs the person, is under way, or has merged. Its texts are not inert."""

    kind: RowKind
    id: str  # of its task, plan, meeting or decision; empty for a note in the inbox
    title: str
    project: str
    path: str  # the note in which to act; empty for a problem that has no note yet
    text: str  # the question, the reason, or a change's size, findings and proof
    priority: int = NORMAL_PRIORITY
    unblocks: int = 0  # the tasks that wait for it, directly or through others
    since: float = inf  # when it began to wait, or merged
    problems: tuple[str, ...] = ()  # these two are a report's findings, which `text` names too
    warnings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.id} {self.title}".strip()

    def label(self, *, with_project: bool) -> str:
        """Returns the words that lead the text, such as "Review, urgent, unblocks 2"."""
        parts = (
            self.kind.capitalize(),
            _PRIORITY_NAMES.get(self.priority, f"priority {self.priority}"),
            f"unblocks {self.unblocks}" if self.unblocks else "",
            f"in {self.project}" if with_project and self.project else "",
        )
        return ", ".join(filter(None, parts))

    def as_json(self, *, with_project: bool) -> dict[str, object]:
        """Returns the row as `council status --json` gives it."""
        return vars(self) | {
            "label": self.label(with_project=with_project),
            "text": without_gaps(self.text),
            "since": None if self.since == inf else self.since,
        }
