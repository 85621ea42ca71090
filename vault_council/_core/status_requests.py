"""The life cycle rules that tasks, plans and meetings share.

A note's `status` has two writers. The person sets it to ask for something, such as `ready`, and we
set it to show progress, such as `running`. These rules tell a request from progress, and from an
old request that sync has brought back.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from vault_council._core.actions import Action, ShownStatus
from vault_council._core.facts import MeetingFacts, PlanFacts, TaskFacts
from vault_council._core.user_input import QUIET_SECONDS

WorkFacts = TaskFacts | PlanFacts | MeetingFacts


@dataclass(frozen=True)
class WorkState:
    """The status of a plan or a meeting, and the actions that move it on."""

    status: str
    why: str
    actions: Sequence[Action] = ()
    wake_at: float | None = None
    lacks_executor: bool = False


def is_stale(work: WorkFacts) -> bool:
    """Returns whether the note's status was set before the latest attempt began.

    That happens when sync restores an older copy of the note. `cancelled` is never stale, since
    stopping is safe whichever attempt the person was looking at.
    """
    note = work.note
    return note is not None and note.attempt < work.started and note.status != "cancelled"


def requested_status(work: WorkFacts, progress_statuses: Collection[str]) -> str | None:
    """Returns the status that the person asks for, or None if it is stale or shows progress."""
    if work.note is None or is_stale(work) or work.note.status in progress_statuses:
        return None
    return work.note.status


def next_attempt(work: WorkFacts) -> int:
    """Returns the number for a new attempt.

    A copied note may carry a higher number than any record. The new number is above that too, so
    that the copy's status is stale once the attempt has begun.
    """
    assert work.note
    return max(work.started, work.note.attempt) + 1


def was_cut_off(work: PlanFacts | MeetingFacts, running_status: str) -> bool:
    """Returns whether the note shows an attempt that has left neither a record nor a result."""
    return work.note.status in (running_status, "failed") and work.note.attempt > work.started


def waiting(status: str, reason: str, wake_at: float | None = None) -> WorkState:
    """Returns the state of work that is wanted, but cannot start for the given reason."""
    return WorkState(status, f"Waiting: {reason}.", wake_at=wake_at)


def waiting_for_note(work: PlanFacts | MeetingFacts, status: str, now: float) -> WorkState | None:
    """Returns a waiting state until the note holds its id and nobody is typing in it."""
    if work.note.id != work.id:
        return waiting(status, "it is being given its id")
    quiet_at = work.page.typed_at + QUIET_SECONDS
    if now < quiet_at:
        return waiting(status, "it is being typed in", wake_at=quiet_at)
    return None


def shown_status(work: PlanFacts | MeetingFacts, state: WorkState) -> ShownStatus:
    """Returns the status to display, with the reason why the last action failed, if it did."""
    why = f"{state.why} {work.hold.reason}" if work.hold else state.why
    return ShownStatus(state.status, why)
