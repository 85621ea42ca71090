"""One round of the review procedure, for work that no meeting note stands behind."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from vault_council._calls.job_runner import JobRunner, Waiting
from vault_council._calls.record import ProjectContext
from vault_council._core.call_outcome import Outage, Usage, total
from vault_council._git.workspaces.workspace import release
from vault_council._knowledge.brief import BriefSources
from vault_council._meetings import chains
from vault_council._meetings.rules.engine import Agenda, SeatCall
from vault_council._meetings.rules.replies import Finding, ReviewReply
from vault_council._meetings.seat_calls import MeetingContext, SeatCalls
from vault_council._meetings.seating import Seat, at_effort
from vault_council._notes.fields import may_see
from vault_council._notes.kinds import Executor


@dataclass(frozen=True)
class SeatReview:
    executor: str
    absent: str  # why it was not convened; if so, it does not count
    score: float | None
    satisfied: bool
    summary: str
    findings: tuple[Finding, ...]
    usage: Usage
    seconds: float
    cooldown_until: float | None
    outage: Outage | None


def review_round(
    job_runner: JobRunner,
    key: str,
    site: ProjectContext,
    commit: str,
    seats: Mapping[str, Executor],
    brief: str,
    given: BriefSources,
    *,
    chain: chains.Chain | None = None,
    stop: bool = False,
) -> list[SeatReview]:
    """Raises Waiting until every seat has replied or failed. `stop` cancels all their jobs."""
    chain = chain or chains.shipped("review")
    seated = tuple(_seat(name, each, site, chain.note.effort) for name, each in seats.items())
    room, calls = (
        MeetingContext(key, key, site, commit, job_runner.knowledge_files(given)),
        dict[str, SeatCall](),
    )
    agenda = Agenda(key, chain, seated, (brief,), commit)
    heard = SeatCalls(job_runner, room, agenda, calls).hear({}, stop=stop)
    if heard.jobs:
        raise Waiting(next(iter(heard.jobs)))
    progress, reviews = heard.progress, []
    said = {t.seat.name: t.reply for t in progress.turns if isinstance(t.reply, ReviewReply)}
    for seat in seated:
        release(job_runner.home, room.lease(seat))
        own = [call for call in calls.values() if call.executor == seat.executor]
        unheard = f"{seat.name} was {'stopped' if stop else 'not called, to keep to the cap'}."
        review = said.get(seat.name, ReviewReply(satisfied=False))
        reviews.append(
            SeatReview(
                seat.executor,
                "" if seat.name in said else progress.absent.get(seat.name, unheard),
                review.score,
                review.satisfied,
                review.summary,
                review.findings,
                total(call.usage for call in own),
                sum(call.seconds for call in own),
                own[-1].cooldown_until if own else None,
                own[-1].outage if own else None,
            )
        )
    return reviews


def _seat(name: str, settings: Executor, site: ProjectContext, effort: str) -> Seat:
    seat = Seat(name, name, at_effort(settings, effort))
    cleared = may_see(seat.clearance, site.privacy)
    return seat if cleared else replace(seat, absent=f"may not see {site.privacy} notes")
