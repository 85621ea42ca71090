"""Runs one round of the review procedure without a meeting note, for a task's panel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext, Reply
from vault_council._calls.rules.caps import EndedCall
from vault_council._calls.wait_for_jobs import Waiting
from vault_council._core.call_outcome import total
from vault_council._knowledge.brief import BriefSources
from vault_council._meetings import chains
from vault_council._meetings.record import SeatReview
from vault_council._meetings.rules.engine import Agenda, SeatCall
from vault_council._meetings.rules.replies import ReviewReply
from vault_council._meetings.seat_calls import MeetingContext, SeatCalls, SeatCallsResult
from vault_council._meetings.seating import Seat, at_effort
from vault_council._notes.fields import may_see
from vault_council._notes.kinds import Executor


def review_round(
    job_runner: JobRunner,
    key: str,
    context: ProjectContext,
    commit: str,
    seats: Mapping[str, Executor],
    brief: str,
    given: BriefSources,
    *,
    stop: bool = False,
    spent: Sequence[EndedCall] = (),
) -> tuple[list[SeatReview], list[Reply]]:
    """Returns each seat's review, and what its calls used. Raises Waiting until all have ended."""
    chain = chains.built_in_chain("review")
    seated = tuple(_seat(name, each, context, chain.note.effort) for name, each in seats.items())
    meeting = MeetingContext(
        key, key, context, commit, job_runner.knowledge_files(given), spent=spent
    )
    agenda = Agenda(key, chain, seated, (brief,), commit)
    calls: dict[str, SeatCall] = {}
    state = SeatCalls(job_runner, meeting, agenda, calls).advance({}, stop=stop)
    if state.awaited:
        raise Waiting(*state.awaited)
    for seat in seated:
        job_runner.workspaces.release(meeting.lease(seat))
    reviews = [_review_by(seat, state) for seat in seated]
    return reviews, [_as_one_reply(review, calls.values()) for review in reviews]


def _review_by(seat: Seat, state: SeatCallsResult) -> SeatReview:
    progress = state.progress
    turn = next((each for each in progress.turns if each.seat == seat), None)
    if turn and isinstance(reply := turn.reply, ReviewReply):
        return SeatReview(
            executor=seat.executor,
            absent="",
            score=reply.score,
            satisfied=reply.satisfied,
            summary=f"{reply.summary}\n\n{turn.remarks}".strip(),
            findings=reply.findings,
        )
    not_asked = f"was not called. {state.capped}" if state.capped else "was stopped."
    unread = progress.unread.get(seat.name)
    return SeatReview(
        executor=seat.executor,
        absent=progress.absent.get(seat.name, f"{seat.name} {not_asked}"),
        score=None,
        satisfied=False,
        summary="",
        findings=(),
        unread=unread.texts if unread else (),
    )


def _as_one_reply(review: SeatReview, calls: Iterable[SeatCall]) -> Reply:
    """Adds up the calls that one seat needed for its review."""
    own = [call for call in calls if call.executor == review.executor]
    return Reply(
        executor=review.executor,
        outcome="failed" if review.absent else "done",
        why=review.absent,
        usage=total(call.usage for call in own),
        seconds=sum(call.seconds for call in own),
        cooldown_until=own[-1].cooldown_until if own else None,
        outage=own[-1].outage if own else None,
    )


def _seat(name: str, settings: Executor, context: ProjectContext, effort: str) -> Seat:
    seat = Seat(name, name, at_effort(settings, effort))
    cleared = may_see(seat.clearance, context.privacy)
    return seat if cleared else replace(seat, absent=f"may not see {context.privacy} notes")
