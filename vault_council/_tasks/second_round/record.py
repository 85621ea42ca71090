"""What an attempt's result holds about the last review of its task."""

from vault_council._git.repository import FileChange
from vault_council._notes.diff_comments import LineComment
from vault_council._state.record import Record


class AnsweredComment(Record):
    """A reviewer's comment, and the executor's reply if it gave one."""

    comment: LineComment
    reply: str = ""


class CriterionClaim(Record):
    """The evidence that an attempt gave for a criterion. Its text is empty if it gave none."""

    criterion: str
    text: str
    attempt: int


class ChangesSinceReview(Record):
    """How the task's own work differs from what was reviewed."""

    files: tuple[FileChange, ...] = ()
    diffs: tuple[tuple[str, str], ...] = ()
    base_moved: bool = False  # the base's own changes are left out
    conflicts: tuple[str, ...] = ()  # the files in which the reviewed work conflicted with those


class SecondRound(Record):
    """The last review, and what has been done about it. It lasts until the next review."""

    attempt: int  # the one that was reviewed
    commit: str = ""
    fork: str = ""  # where that commit left the base; empty if this machine does not know
    feedback: str = ""
    feedback_reply: str = ""
    comments: tuple[AnsweredComment, ...] = ()
    claims: tuple[CriterionClaim, ...] = ()  # those in the reviewed report that nobody questioned
    changes: ChangesSinceReview | None = None  # None if they could not be worked out

    @property
    def unanswered(self) -> list[int]:
        """The numbers of the comments that have no reply."""
        return [number for number, each in enumerate(self.comments, 1) if not each.reply]
