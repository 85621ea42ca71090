"""Takes a meeting as far as it can go just now. It touches no note."""

from collections.abc import Mapping
from dataclasses import replace

from vault_council._calls.job_runner import JobRunner
from vault_council._errors import CouncilError
from vault_council._executors.health import probe_anew
from vault_council._git.private_notes import private_notes
from vault_council._git.repository import repository
from vault_council._meetings import code_evidence, pricing
from vault_council._meetings.record import MeetingRecord
from vault_council._meetings.rules.engine import proceed
from vault_council._meetings.rules.tally import Tally
from vault_council._meetings.seat_calls import MeetingContext, SeatCalls, SeatCallsResult
from vault_council._meetings.seating import Seat, mark_unready
from vault_council._snapshot.records import Records
from vault_kit.inert import printable


def advance(
    job_runner: JobRunner, records: Records, meeting_id: str, answers: Mapping[str, str], stop: bool
) -> None:
    """Takes the meeting on until it has to wait or has ended, and stores its record."""
    run = records.meetings.get(meeting_id)
    assert run
    run = run.replace(stop=run.stop or stop)
    if not run.evidence.commit:
        run = _opened(job_runner, run)
        records.meetings.put(meeting_id, run)  # before any call, since this settles the prompts
    if run.outcome == "running":
        records.meetings.put(meeting_id, _call_seats(job_runner, run, answers))


def _signed_in(job_runner: JobRunner, seats: tuple[Seat, ...]) -> tuple[Seat, ...]:
    """Marks the seats whose CLI is not ready as absent, before any prompt is sent."""
    asked = {seat.executor: seat.settings for seat in seats if seat.settings and not seat.absent}
    gaps = {
        name: probe_anew(job_runner.home, name, settings).gap for name, settings in asked.items()
    }
    return mark_unready(seats, gaps)


def _opened(job_runner: JobRunner, run: MeetingRecord) -> MeetingRecord:
    """Gathers the evidence that the seats will read. A dry run ends here, with its estimate."""
    assert run.agenda
    project, (brief, *rest) = run.context.project, run.agenda.brief
    try:
        repo = repository(run.context.repo)
        notes = private_notes(repo, job_runner.home.vault, repo.require_tip(project.trunk))
        found = code_evidence.gather(
            repo, project.trunk, (*project.never_share, *notes), run.subject
        )
    except CouncilError as error:
        return run.replace(outcome="failed", why=printable(str(error)))
    agenda = replace(run.agenda, brief=(brief, found.prompt, *rest), tree=found.tree)
    if not run.dry_run:
        agenda = replace(agenda, seats=_signed_in(job_runner, agenda.seats))
        return run.replace(evidence=found, agenda=agenda)
    calls, usd = pricing.worst_case(agenda)
    why = (
        f"Nothing was called. At worst it takes {calls} calls and an estimated ${usd:.2f};"
        f" its cap is ${agenda.chain.note.max_usd:.2f}. {proceed(agenda, {}).failure}"
    )
    return run.replace(agenda=agenda, outcome="dry-run", why=why.strip())


def _call_seats(
    job_runner: JobRunner, run: MeetingRecord, answers: Mapping[str, str]
) -> MeetingRecord:
    assert run.agenda
    meeting = MeetingContext(
        run.meeting_id,
        f"{run.meeting_id}-{run.number}-{int(run.began)}",
        run.context,
        run.evidence.commit,
        {**job_runner.knowledge_files(run.given), **run.evidence.files},
        run.own_setup,
        can_follow_up=True,
        inherited=run.inherited,
    )
    calls, seats = dict(run.calls), run.agenda.seats
    state = SeatCalls(job_runner, meeting, run.agenda, calls).advance(answers, stop=run.stop)
    jobs = {job.key: job.executor for job in state.awaited}
    run = run.replace(calls=calls, jobs=jobs, asking=tuple(state.asking))
    if jobs or state.asking:
        return run
    for lease in map(meeting.lease, seats):  # their private homes stay, for a follow-up
        job_runner.workspaces.release(lease, keep_home=True)
    outcome, why = _ending(run, state)
    return run.replace(outcome=outcome, why=printable(why), after=state.progress.memories)


def _ending(run: MeetingRecord, state: SeatCallsResult) -> tuple[str, str]:
    """Returns the outcome of a meeting that waits for nothing more, and why."""
    assert run.agenda
    if state.progress.failure:
        return "failed", state.progress.failure
    if not state.progress.wanted:
        return Tally(run.agenda, state.progress).ending()
    if state.capped:
        return "capped", state.capped
    return "cancelled", "It was cancelled."
