"""Reads meetings out of their notes, and out of this machine's records."""

from collections.abc import Callable, Mapping

from vault_council._core import facts as f
from vault_council._knowledge.read import fresh_ids
from vault_council._meetings.record import MeetingRecord
from vault_council._notes.allowed_settings import Allowed
from vault_council._notes.catalog import Catalog, ParsedNote
from vault_council._notes.meeting_kinds import Meeting, Minutes
from vault_council._snapshot.vault import Vault
from vault_council._tasks.read import TaskReader


def next_meeting_id(catalog: Catalog, records: Mapping[str, MeetingRecord], *more: str) -> str:
    """Returns an id that no meeting, minutes or record has, and that is not among `more`."""
    taken = [
        *(found.note.id or "" for found in catalog.of(Meeting) if found.note),
        *(found.note.meeting_id for found in catalog.of(Minutes) if found.note),
    ]
    return next(fresh_ids("M", [*taken, *records, *more]))


def read_meetings(
    vault: Vault,
    catalog: Catalog,
    allowed: Allowed,
    reader: TaskReader,
    records: Mapping[str, MeetingRecord],
    now: float,
) -> tuple[dict[str, f.MeetingFacts], list[ParsedNote[Meeting]]]:
    """Returns the meetings by id, and the notes that repeat an id.

    A note that has never been set to `ready` is left out.
    """
    minutes = [
        (vault.page(each.entry, now), each.note) for each in catalog.of(Minutes) if each.note
    ]
    minutes.sort(key=lambda each: each[1].attempt)
    linked = {vault.index.links.resolve(note.meeting, page.path) for page, note in minutes}
    meetings: dict[str, f.MeetingFacts] = {}
    copies = []
    for found in sorted(catalog.of(Meeting), key=lambda each: each.path not in linked):
        note = found.note
        if not (note and found.project and (note.id or note.status == "ready")):
            continue
        if (id_ := note.id or next_meeting_id(catalog, records, *meetings)) in meetings:
            copies.append(found)
            continue
        unallowed = note.own_setup and found.mark not in allowed.own_setup
        meetings[id_] = f.MeetingFacts(
            id_,
            found.project,
            vault.page(found.entry, now),
            note,
            found.problem or ("`own_setup` needs `council allow`" if unallowed else None),
            tuple(each for each in minutes if each[1].meeting_id == id_),
            tuple(reader.asked(q) for q in catalog.questions if q.note and q.note.task_id == id_),
            last_run=records[id_].number if id_ in records else 0,
        )
    return meetings, copies


def read_minutes(catalog: Catalog) -> tuple[tuple[str, Minutes], ...]:
    """Returns each run's minutes with their project. A copy of a note is counted once."""
    once = {
        (found.note.meeting_id, found.note.attempt): (found.project, found.note)
        for found in catalog.of(Minutes)
        if found.note and found.project
    }
    return tuple(once.values())


def run_of(record: MeetingRecord | None, is_running: Callable[[str], bool]) -> f.MeetingRun | None:
    """Returns the facts of a meeting's run, unless its minutes have been written."""
    if record is None or record.closed:
        return None
    running = bool(record.jobs) and all(map(is_running, record.jobs))
    return f.MeetingRun(
        record.number,
        tuple(record.jobs.values()),
        tuple(request.key for request in record.asking),
        job_running=running,
        due=not running and bool(record.jobs or not record.asking),
        stopping=record.stop,
        finished=record.outcome != "running",
    )
