"""The life cycle of a meeting: requested, run, and written up as minutes."""

from collections.abc import Iterator, Sequence

from vault_council._calls.rules.caps import project_cap_reached
from vault_council._calls.rules.restriction import reading_obstacle
from vault_council._core import actions as do
from vault_council._core import user_input
from vault_council._core.edit_if_changed import edit_if_changed
from vault_council._core.facts import Facts, MeetingFacts, MeetingRun, QuestionFacts
from vault_council._core.status_requests import (
    WorkState,
    next_attempt,
    requested_status,
    waiting,
    waiting_for_note,
    was_cut_off,
)
from vault_council._notes.other_tools.ownership import id_property
from vault_kit import inert
from vault_kit.links import wikilink

UNFINISHED = ("failed", "capped", "cancelled")  # outcomes after which `ready` resumes
_PROGRESS_STATUSES = ("running", "done", "failed")
_CUT_OFF = (
    "It was in session, but this machine has no record of that, as when its local state was"
    " deleted. Set the status to ready to convene it again."
)


def assess_meeting(meeting: MeetingFacts, facts: Facts, now: float) -> WorkState:
    """Returns the meeting's status and its next action."""
    asked = requested_status(meeting, _PROGRESS_STATUSES)
    if meeting.run:
        return _running(meeting, meeting.run, asked, now)
    if asked == "ready":
        return _starting(meeting, facts, now)
    if was_cut_off(meeting, "running"):
        return WorkState("failed", _CUT_OFF)
    if asked or not meeting.minutes:
        return WorkState(asked or "draft", "Set the status to ready to convene it.")
    last = meeting.minutes[-1][1]
    if last.outcome in UNFINISHED:
        return WorkState("failed", f"{last.why} Set the status to ready to go on.")
    return WorkState("done", last.why)


def open_questions(meeting: MeetingFacts) -> Sequence[QuestionFacts]:
    """Returns the questions in the inbox whose answers the meeting is waiting for."""
    run = meeting.run
    return [
        asked
        for asked in meeting.questions
        if run and asked.question.attempt == run.number and call_of(asked) in run.asking
    ]


def call_of(asked: QuestionFacts) -> str:
    """Returns the key of the call that a question in the inbox stands for."""
    return str(asked.page.properties.get("call"))


def meeting_edits(meeting: MeetingFacts, view: do.ShownStatus) -> Iterator[do.Edit]:
    """Yields the edits that bring a meeting's note and its questions up to date."""
    page, last = meeting.minutes[-1] if meeting.minutes and not meeting.run else (None, None)
    yield from edit_if_changed(
        meeting.page,
        {
            "council": "meeting",
            id_property(meeting.page.properties): meeting.id,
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
        yield from edit_if_changed(asked.page, {"status": status}, boxes_are_spent=True)


def _starting(meeting: MeetingFacts, facts: Facts, now: float) -> WorkState:
    problem = meeting.problem or facts.projects[meeting.project].problem
    if not (problem or meeting.note.dry_run):
        problem = project_cap_reached(meeting.project, facts, now) or reading_obstacle(
            meeting, facts
        )
    if problem:
        return waiting("ready", problem)
    if state := waiting_for_note(meeting, "ready", now):
        return state
    start = do.StartMeeting(meeting.id, next_attempt(meeting))
    return WorkState("ready", "It is about to be convened.", [start])


def _running(meeting: MeetingFacts, run: MeetingRun, asked: str | None, now: float) -> WorkState:
    status, stop = asked or "running", asked == "cancelled"
    if run.finished:
        return WorkState(status, "Its minutes are due.", [do.WriteMinutes(meeting.id)])
    answers = {call_of(each): user_input.answer_to(each) for each in open_questions(meeting)}
    typed = {key: answer for key, answer in answers.items() if answer.text}
    counted = tuple((key, each.text) for key, each in typed.items() if each.counts_at <= now)
    actions: list[do.MeetingAction] = []
    if run.due or counted or (stop and not run.stopping):
        actions.append(do.AdvanceMeeting(meeting.id, counted, stop))
    elif unasked := tuple(key for key in run.asking if key not in answers):
        actions.append(do.AskInInbox(meeting.id, unasked))
    waits = list(dict.fromkeys(run.executors))
    if run.asking:
        waits.append(f"{len(run.asking)} in the inbox")
    why = f"Waiting for {', '.join(waits)}." if waits else "It is in session."
    later = (each.counts_at for each in typed.values() if each.counts_at > now)
    return WorkState(status, why, actions, min(later, default=None))
