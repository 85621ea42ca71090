"""Waits for one meeting. If no daemon is running, this process acts as the daemon meanwhile."""

from contextlib import suppress

from vault_council._core import user_input
from vault_council._core.actions import RoundPlan
from vault_council._daemon.decide import decide
from vault_council._daemon.loop import serve
from vault_council._meetings.rules.lifecycle import assess_meeting, open_questions
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome
from vault_kit import clock

_POLL_SECONDS = 0.5


class _MeetingIdle(Exception):
    """Ends the wait, once the meeting cannot progress by itself."""


def wait_for_meeting(home: VaultHome, meeting_id: str) -> None:
    """Returns once the meeting has ended, is held, or needs a reply from the user or the caller."""

    def observe(snapshot: Snapshot, decision: RoundPlan) -> None:
        if _is_idle(snapshot, decision, meeting_id):
            raise _MeetingIdle

    with suppress(_MeetingIdle):
        with open_session(home) as session:
            while home.daemon_is_running():
                snapshot = session.snapshot()
                observe(snapshot, decide(snapshot.facts, clock.now()))
                clock.sleep(_POLL_SECONDS)
        serve(home, observe, until_settled=True)


def _is_idle(snapshot: Snapshot, decision: RoundPlan, meeting_id: str) -> bool:
    """Tells whether nothing is running or due for the meeting, and its note shows its status."""
    meeting = snapshot.facts.meetings.get(meeting_id)
    if meeting is None or meeting.hold:
        return True
    state = assess_meeting(meeting, snapshot.facts, clock.now())
    working = meeting.busy or (meeting.run and meeting.run.executors)
    answered = any(user_input.answer_to(asked).text for asked in open_questions(meeting))
    shown = meeting.note.status == decision.meetings[meeting_id].status
    return shown and not (working or answered or state.actions or state.wake_at)
