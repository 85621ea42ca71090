"""Works out how far a schedule has got, and when it is next due."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from vault_council._core.facts import TaskFacts
from vault_council._core.repeat_facts import RepeatProgress
from vault_council._notes.kinds import Task
from vault_council._repeats.rules.run_note import due_time_in, due_time_of
from vault_council._repeats.rules.schedules import Recurrence, Schedule, first_after

MOST_RUNS_A_DAY = 50  # runs that close or merge by themselves would otherwise spend without end
_INSTANT = timedelta(seconds=1)
_FAR_AHEAD = timedelta(days=2)  # more than a time zone or `when done` accounts for


def clock_at(moment: float) -> datetime:
    """Returns what the local clock shows at that moment."""
    return datetime.fromtimestamp(int(moment)).replace(fold=0)


def current_progress(
    note: Task,
    schedule: Schedule,
    stored: RepeatProgress | None,
    open_runs: Sequence[TaskFacts],
    now: datetime,
) -> RepeatProgress:
    """Returns the progress, brought up to date with the note and its open runs.

    The machine, the note and the runs each know the last due time. Any of them can be lost or set
    back, so the latest counts. Only the note is believed about a time that is far ahead, so that
    the person can take back what a wrong clock left.
    """
    progress = stored or _from_note(note, now)
    if is_far_ahead(progress.after, now):
        progress = RepeatProgress(note.repeat, _today(note, now), now)
    if progress.schedule != note.repeat:  # a new schedule has missed nothing
        progress = replace(progress, schedule=note.repeat, anchor=_today(note, now), after=now)
        progress = replace(progress, runs_that_day=0)
    of_runs = [due for due in map(due_time_of, open_runs) if due and not is_far_ahead(due, now)]
    known = filter(None, (due_time_in(note.last_due), *of_runs))
    if (latest := max(known, default=None)) and latest > (progress.last_due or datetime.min):
        progress = past(progress, latest)
    has_just_closed = progress.has_open_run and not open_runs
    if has_just_closed and isinstance(schedule, Recurrence) and schedule.when_done:
        is_by_days = schedule.unit not in ("minute", "hour")
        anchor = _today(note, now) if is_by_days else now
        after = datetime.combine(now, time.max) if is_by_days else now
        progress = replace(progress, anchor=anchor, after=max(after, progress.after))
    run_id = open_runs[-1].id if open_runs else ""
    return replace(progress, has_open_run=bool(open_runs), run_id=run_id)


def is_far_ahead(due: datetime, now: datetime) -> bool:
    """Returns whether a time that counts as past shows that the clock was wrong, or now is."""
    return due > now + _FAR_AHEAD


def past(progress: RepeatProgress, due: datetime, *, runs: int = 0) -> RepeatProgress:
    """Returns the progress once this due time has been dealt with, by making so many runs."""
    if progress.last_due and progress.last_due.date() == due.date():
        runs += progress.runs_that_day
    after = max(due, progress.after)
    if runs >= MOST_RUNS_A_DAY:
        after = max(after, datetime.combine(due, time.max))
    return RepeatProgress(progress.schedule, due, after, last_due=due, runs_that_day=runs)


def next_due(note: Task, schedule: Schedule, progress: RepeatProgress) -> datetime | None:
    """Returns the first due time that has not been dealt with. It may have passed."""
    first = _not_before(note)
    if first is None or (progress.last_due and progress.last_due >= first):
        return first_after(schedule, progress.anchor, progress.after)
    # A date alone names no time. "Every Monday at 9" from a Monday on must not run twice that day.
    scheduled = first_after(schedule, first, first - _INSTANT) if first.time() == time() else None
    return scheduled if scheduled and scheduled.date() == first.date() else first


def _from_note(note: Task, now: datetime) -> RepeatProgress:
    """Returns the progress of a schedule that is new to this machine."""
    missed, last = due_time_in(note.next_run), due_time_in(note.last_due)
    if missed and missed <= now and missed > (last or datetime.min):
        return RepeatProgress(note.repeat, missed, missed - _INSTANT, last)
    return RepeatProgress(note.repeat, last or _today(note, now), max(now, last or now), last)


def _today(note: Task, now: datetime) -> datetime:
    """Returns today, at the time of day that a schedule without one has."""
    first = _not_before(note)
    return datetime.combine(now, first.time() if first else time())


def _not_before(note: Task) -> datetime | None:
    return clock_at(note.earliest_start) if note.earliest_start > 0 else None
