"""The life cycle of a meeting: convened, heard, and written up as minutes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._calls.rules.caps import project_cap_reached
from vault_council._core import actions as do
from vault_council._core import user_input
from vault_council._core.facts import Facts, MeetingFacts, MeetingRun, QuestionFacts
from vault_council._core.note_edits import needed
from vault_kit import inert
from vault_kit.links import wikilink

UNFINISHED = ("failed", "capped", "cancelled")  # outcomes after which `ready` resumes
_OURS = ("running", "done", "failed")
_CUT_OFF = (
    "It was in session, but this machine has no record of that, as when its local state was"
    " deleted. Set the status to ready to convene it again."
)


@dataclass(frozen=True)
class MeetingState:
    status: str
    why: str
    action: do.MeetingAction | None = None
    wake_at: float | None = None


def assess_meeting(meeting: MeetingFacts, facts: Facts, now: float) -> MeetingState:
    note = meeting.note
    # As for a task, a status beside an older `attempt` was brought back by sync.
    current = note.attempt >= meeting.started or note.status == "cancelled"
    asked = note.status if current and note.status not in _OURS else None
    if meeting.run:
        return _sitting(meeting, meeting.run, asked, now)
    if asked == "ready":
        return _convening(meeting, facts, now)
    if note.status in ("running", "failed") and note.attempt > meeting.started:
        return MeetingState("failed", _CUT_OFF)
    if asked or not meeting.minutes:
        return MeetingState(asked or "draft", "Set the status to ready to convene it.")
    last = meeting.minutes[-1][1]
    if last.outcome in UNFINISHED:
        return MeetingState("failed", f"{last.why} Set the status to ready to go on.")
    return MeetingState("done", last.why)


def open_questions(meeting: MeetingFacts) -> Sequence[QuestionFacts]:
    """Those that the meeting is waiting on."""
    run = meeting.run
    return [
        asked
        for asked in meeting.questions
        if run and asked.question.attempt == run.number and call_of(asked) in run.asking
    ]


def call_of(asked: QuestionFacts) -> str:
    return str(asked.page.properties.get("call"))


def meeting_edits(meeting: MeetingFacts, view: do.ShownStatus) -> Iterator[do.Edit]:
    page, last = meeting.minutes[-1] if meeting.minutes and not meeting.run else (None, None)
    yield from needed(
        meeting.page,
        {
            "council": "meeting",
            "id": meeting.id,
            "status": view.status,
            "why": inert.line(view.why),
            "attempt": max(meeting.started, meeting.note.attempt) or None,
            "outcome": last.outcome if last else None,
            "minutes": wikilink(page.path) if page else None,
        },
    )
    waited_on = open_questions(meeting)
    for asked in (each for each in meeting.questions if each not in waited_on):
        status = "answered" if user_input.answer_to(asked).text else "closed"
        yield from needed(asked.page, {"status": status})


def _convening(meeting: MeetingFacts, facts: Facts, now: float) -> MeetingState:
    problem = meeting.problem or facts.projects[meeting.project].problem
    if not (problem or meeting.note.dry_run):
        problem = project_cap_reached(meeting.project, facts, now)
    if problem:
        return MeetingState("ready", f"Waiting: {problem}.")
    # Its id has to be in the note first, and a half-typed question is not worth asking.
    if meeting.note.id != meeting.id:
        return MeetingState("ready", "Waiting: it is being given its id.")
    if now < (quiet_at := meeting.page.typed_at + user_input.QUIET_SECONDS):
        return MeetingState("ready", "Waiting: it is being typed in.", wake_at=quiet_at)
    start = do.StartMeeting(meeting.id, max(meeting.started, meeting.note.attempt) + 1)
    return MeetingState("ready", "It is about to be convened.", start)


def _sitting(meeting: MeetingFacts, run: MeetingRun, asked: str | None, now: float) -> MeetingState:
    status, stop = asked or "running", asked == "cancelled"
    if run.finished:
        return MeetingState(status, "Its minutes are due.", do.WriteMinutes(meeting.id))
    answers = {call_of(each): user_input.answer_to(each) for each in open_questions(meeting)}
    typed = {key: answer for key, answer in answers.items() if answer.text}
    counted = tuple((key, each.text) for key, each in typed.items() if each.counts_at <= now)
    action: do.MeetingAction | None = None
    if run.due or counted or (stop and not run.stopping):
        action = do.AdvanceMeeting(meeting.id, counted, stop)
    elif unasked := tuple(key for key in run.asking if key not in answers):
        action = do.AskInInbox(meeting.id, unasked)
    waits = [*dict.fromkeys(run.executors), *[f"{len(run.asking)} in the inbox"] * bool(run.asking)]
    why = f"Waiting for {', '.join(waits)}." if waits else "It is in session."
    later = (each.counts_at for each in typed.values() if each.counts_at > now)
    return MeetingState(status, why, action, min(later, default=None))
