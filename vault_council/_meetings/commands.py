"""Implements the meeting commands for the CLI and for MCP. Each reads or edits notes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from vault_council._chair.note_access import sanitise_model_text
from vault_council._chair.questions import read_question, unanswered
from vault_council._core.facts import Facts, MeetingFacts, QuestionFacts
from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings import chains, pricing
from vault_council._meetings.read import next_meeting_id
from vault_council._meetings.rules.engine import Agenda, proceed
from vault_council._meetings.rules.lifecycle import assess_meeting
from vault_council._meetings.seating import Seating, mark_unready
from vault_council._notes.fields import Privacy
from vault_council._notes.meeting_kinds import CALLER, Meeting
from vault_council._notes.replies import ANSWER, SEND
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project
from vault_council._snapshot.records import Records
from vault_kit import clock, inert
from vault_kit.edit import Changes, NewValue, add_to_section, new_note, set_properties, tick
from vault_kit.links import file_name, fold, link_targets, title_of
from vault_kit.note import parse

_TITLE_WORDS = 8
_MANAGED_PROPERTIES = {"id", "status", "attempt"}


@dataclass(frozen=True)
class Prompt:
    """A prompt or question that a meeting is waiting for an external seat or the user to answer."""

    seat: str  # empty for a question to the person
    taken_by: str  # `me` or `caller`
    text: str
    path: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class MeetingResult:
    """A meeting's status, with its minutes if it has ended, or the prompts that it waits on."""

    id: str
    status: str
    why: str
    outcome: str = ""
    path: str = ""  # the path of the minutes
    minutes: str = ""
    waiting: list[Prompt] = field(default_factory=list)


@dataclass(frozen=True)
class ChainOffer:
    """Whether a chain can run now, with the seats that it would get and its worst-case price."""

    name: str
    can_run: bool
    why: str  # what is missing, even if the chain can run without it
    seats: tuple[str, ...] = ()
    calls: int = 0
    worst_usd: float = 0  # an estimate, for a short question
    cap_usd: float = 0


def convene(
    session: Session,
    question: str,
    settings: Changes,
    *,
    title: str = "",
    project: str | None = None,
    by_person: bool = False,
) -> str:
    """Writes a ready meeting note with `settings` as its properties, and returns its id.

    If a model wrote the question, only its links to the projects' own notes stay active.
    """
    snapshot = session.snapshot()
    folder = snapshot.catalog.folder_of(find_project(snapshot.catalog, snapshot.allowed, project))
    given = _checked(settings)
    safe = inert.with_links if by_person else partial(sanitise_model_text, session, snapshot)
    body = f"{safe(question)}\n"
    note = _parse_meeting(new_note(given, body))
    privacy_filter = PrivacyFilter(session.vault.index, snapshot.facts, "local-only")
    chain = chains.find(session.vault.index, privacy_filter, note.chain or note.procedure)
    if not (question.strip() or chain.note.reviews_code):
        raise CouncilError("The question is empty.")
    name = inert.line(title or " ".join(question.split()[:_TITLE_WORDS]) or chain.name.capitalize())
    with session.home.id_counter():  # two callers must not be given one id
        session.vault.take_in(session.vault.index.rescan())
        catalog = session.vault.cataloguer.catalog(snapshot.allowed)
        id_ = next_meeting_id(catalog, Records(session.home).meetings.all())
        text = new_note({"council": "meeting", "id": id_, "status": "ready", **given}, body)
        session.vault.create(f"{folder}/Meetings", file_name(inert.without_gaps(name)), text)
    return id_


def follow_up(session: Session, name: str, question: str, settings: Changes | None = None) -> str:
    """Asks the same seats a further question, in the same conversations, and returns the id."""
    meeting = find(session.snapshot().facts, name)
    if meeting.run or not meeting.minutes:
        raise CouncilError(f"{meeting.id} has not ended. `council result {meeting.id}` says more.")
    if not question.strip():
        raise CouncilError("The question is empty.")
    changes: Changes = {
        **_checked_changes(settings or {}),
        "follow_up": inert.line(question),
        "status": "ready",
        "attempt": meeting.started,
    }
    session.vault.update(meeting.page.path, lambda text: set_properties(text, changes))
    return meeting.id


def change(session: Session, name: str, settings: Changes) -> None:
    """Changes the settings with which a meeting will next run. An empty value clears one."""
    meeting, changes = find(session.snapshot().facts, name), _checked_changes(settings)
    if meeting.run:
        raise CouncilError(f"{meeting.id} is in session. Cancel it first, or wait for its end.")
    session.vault.update(meeting.page.path, lambda text: set_properties(text, changes))


def resume(session: Session, name: str) -> str:
    """Runs a meeting that stopped early or was only priced. Returns what became of it."""
    facts = session.snapshot().facts
    meeting = find(facts, name)
    status = assess_meeting(meeting, facts, clock.now()).status
    was_priced = status == "done" and meeting.minutes[-1][1].outcome == "dry-run"
    if meeting.run or not (was_priced or status in ("draft", "failed", "cancelled")):
        return f"left as it is: {status}"
    changes: Changes = {"status": "ready", "attempt": meeting.started or None}
    changes = {**changes, "dry_run": None} if was_priced else changes
    session.vault.update(meeting.page.path, lambda text: set_properties(text, changes))
    return "started"


def result(session: Session, name: str, clearance: Privacy) -> MeetingResult:
    """Returns as much of a meeting's status and minutes as this clearance may see."""
    facts = session.snapshot().facts
    meeting, privacy_filter = (
        find(facts, name),
        PrivacyFilter(session.vault.index, facts, clearance),
    )
    state = assess_meeting(meeting, facts, clock.now())
    withheld = MeetingResult(
        meeting.id, state.status, "The meeting is too private to be shown here."
    )
    if privacy_filter.release(meeting.page.path) is None:
        return withheld
    why = f"{state.why} {meeting.hold.reason}" if meeting.hold else state.why
    if meeting.run or state.status == "ready" or not meeting.minutes:
        waiting = [
            Prompt(_seat_of(asked), _taken_by(asked), read.text, asked.page.path, read.options)
            for asked in unanswered(meeting)
            if (read := read_question(asked, privacy_filter))
        ]
        return MeetingResult(meeting.id, state.status, why, waiting=waiting)
    page, minutes = meeting.minutes[-1]
    if (released := privacy_filter.release(page.path)) is None:
        return withheld
    text = inert.without_gaps(released.body.text).strip()
    return MeetingResult(meeting.id, state.status, why, minutes.outcome, page.path, text)


def join(
    session: Session, name: str, reply: str, seat: str = "", *, by_person: bool = False
) -> str:
    """Records an external seat's reply, and returns the seat.

    A model can answer only as `caller`.
    """
    meeting = find(session.snapshot().facts, name)
    found = [
        asked
        for asked in unanswered(meeting)
        if by_person or _taken_by(asked) == CALLER
        if not seat or fold(seat) == fold(_seat_of(asked))
    ]
    if not found:
        hint = " council_answer answers its questions." if unanswered(meeting) else ""
        raise CouncilError(
            f"{meeting.id} waits for no reply from {seat or 'you'}.{'' if by_person else hint}"
        )
    if len(seats := dict.fromkeys(map(_seat_of, found))) > 1:
        raise CouncilError(f"Several seats wait: {', '.join(seats)}. Name one.")
    if not reply.strip():
        raise CouncilError("The reply is empty.")
    session.vault.update(
        found[0].page.path,
        lambda text: tick(add_to_section(text, ANSWER, inert.quote(reply)), SEND),
    )
    return _seat_of(found[0])


def cancel(session: Session, name: str) -> str:
    """Marks a ready or running meeting as cancelled, and returns its id."""
    meeting = find(session.snapshot().facts, name)
    if not meeting.run and meeting.note.status != "ready":
        raise CouncilError(f"{meeting.id} is not under way.")
    session.vault.update(meeting.page.path, lambda t: set_properties(t, {"status": "cancelled"}))
    return meeting.id


def chain_offers(session: Session) -> list[ChainOffer]:
    """Describes each chain as it would be seated now. Sign-ins are taken from the last probe."""
    facts, index = session.snapshot().facts, session.vault.index
    privacy_filter, found = PrivacyFilter(index, facts, "local-only"), []
    for name in chains.names(index, facts.council_folder):
        try:
            found.append(
                _offer(chains.find(index, privacy_filter, name).for_meeting(Meeting()), facts)
            )
        except CouncilError as error:
            found.append(ChainOffer(name, False, str(error)))
    return found


def find(facts: Facts, name: str) -> MeetingFacts:
    """Returns the meeting with this id, or with this note name."""
    wanted = fold(next(iter(link_targets(name)), "")).removesuffix(".md").rpartition("/")[2]
    for meeting in facts.meetings.values():
        if wanted in (fold(meeting.id), fold(title_of(meeting.page.path))):
            return meeting
    raise CouncilError(f"There is no meeting {name}.")


def _offer(chain: chains.Chain, facts: Facts) -> ChainOffer:
    seats = Seating(chain, Meeting(), chain.note.privacy, facts, clock.now()).seats()
    gaps = {name: each.unready for name, each in facts.executors.items()}
    agenda = Agenda(chain.name, chain, mark_unready(seats, gaps), ())
    progress = proceed(agenda, {})
    return ChainOffer(
        chain.name,
        not progress.failure,
        progress.failure or " ".join(progress.absent.values()),
        tuple(seat.name for seat in seats if seat.name not in progress.absent),
        *pricing.worst_case(agenda),
        chain.note.max_usd,
    )


def _checked(settings: Mapping[str, NewValue]) -> dict[str, NewValue]:
    """Returns the settings that are not empty. Raises an error for an unknown or unsafe one."""
    if unknown := sorted(settings.keys() - (Meeting.model_fields.keys() - _MANAGED_PROPERTIES)):
        raise CouncilError(f"A meeting has no setting `{unknown[0]}`.")
    for name, value in settings.items():
        for each in map(str, value if isinstance(value, list | tuple) else [value]):
            if not inert.is_plain(each) or "\n" in each:
                raise CouncilError(f"`{name}` holds something that could act in a note.")
    return {name: value for name, value in settings.items() if value not in (None, "", [], ())}


def _checked_changes(settings: Changes) -> dict[str, NewValue]:
    """Returns valid changes to an existing meeting, with None for each setting to clear."""
    if "privacy" in settings:
        raise CouncilError("Only the person can change the `privacy` of a meeting.")
    given = _checked(settings)
    _parse_meeting(new_note(given, ""))
    return dict.fromkeys(settings) | given


def _parse_meeting(text: str) -> Meeting:
    """Parses a meeting note, and raises an error if its properties are invalid."""
    note, problem = Meeting.read(parse(text).properties)
    if problem or not note:
        raise CouncilError(f"The meeting was not convened, since {problem}.")
    return note


def _taken_by(asked: QuestionFacts) -> str:
    return str(asked.page.properties.get("taken_by"))


def _seat_of(asked: QuestionFacts) -> str:
    return inert.without_gaps(str(asked.page.properties.get("seat") or ""))
