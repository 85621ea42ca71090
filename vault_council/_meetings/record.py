"""What this machine stores about a meeting's last run."""

from pydantic import Field

from vault_council._calls.record import ProjectContext
from vault_council._knowledge.brief import BriefSources
from vault_council._meetings.code_evidence import Evidence, Subject
from vault_council._meetings.rules.engine import Agenda, Memory, Request, SeatCall
from vault_council._meetings.rules.replies import Finding
from vault_council._state.record import Record


class SeatReview(Record):
    """What one seat of a task's panel said."""

    executor: str
    absent: str  # why it gave no review, in which case it does not count
    score: float | None
    satisfied: bool
    summary: str
    findings: tuple[Finding, ...]
    unread: tuple[str, ...] = ()  # what it said, if none of that could be read


class MeetingRecord(Record):
    """A meeting's last run. It is kept, so that the next can resume it or follow it up."""

    meeting_id: str
    number: int
    began: float
    context: ProjectContext = Field(alias="site")
    agenda: Agenda | None = None  # None if it could not be convened
    given: BriefSources = BriefSources()
    subject: Subject = Subject()
    follow_up: str = ""
    own_setup: bool = False
    dry_run: bool = False
    inherited: tuple[str, ...] = ()  # the keys of the calls that an earlier run paid for
    before: dict[str, Memory] = {}  # by seat: as this follow-up found it, and as it was left
    after: dict[str, Memory] = {}

    evidence: Evidence = Evidence()
    calls: dict[str, SeatCall] = {}
    jobs: dict[str, str] = {}  # the executor of each job that it waits for, by the job's key
    asking: tuple[Request, ...] = ()
    stop: bool = False
    outcome: str = "running"
    why: str = ""
    closed: bool = False  # its minutes are written
