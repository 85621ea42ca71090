"""What this machine remembers of work under way, so that a new daemon can take it up."""

from pathlib import Path
from typing import Any, Generic, Self

from pydantic import BaseModel, ConfigDict

from vault_council._executors.driver import Conversation, Limits
from vault_council._home import Model, Store, VaultHome
from vault_council._jobs.job import Access, Payer
from vault_council._knowledge.brief import Brief, Given
from vault_council._meetings.engine import Agenda, Call, Memory, Request
from vault_council._meetings.evidence import Evidence, Subject
from vault_council._meetings.replies import Finding
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Executor, Outcome, Project
from vault_council._repo.landing import Approved
from vault_council._repo.repository import FileChange
from vault_council._rules.actions import Route, Stop, Wish
from vault_council._rules.facts import Pull, Stage, Turn
from vault_council._rules.splitting import Proposal
from vault_council._rules.work import Outage, Usage


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)  # most commands read no record

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Site(Record):
    """Where work is done, with the settings in effect."""

    repo: Path
    project: Project
    privacy: Privacy

    def audience(self, use: str) -> str:
        """Who may have a workspace next. Outside the sandbox, setup installs into another home."""
        return f"{use} {self.privacy}" + " bare" * (self.project.sandbox == "off")


class Check(Record):
    command: str
    passed: bool
    output: str = ""
    teardown: bool = False  # it is told of, and fails nothing
    caveat: str = ""  # from a worker, about its sandbox or its teardown


class Reply(Record):
    """Of a read-only call."""

    executor: str
    outcome: str  # `done`, or an attempt's outcome that says why there is no text
    why: str = ""
    text: str = ""
    usage: Usage = Usage()
    seconds: float = 0
    cooldown_until: float | None = None
    outage: Outage | None = None


class Entry(Record):
    """One executor's part in a race."""

    executor: str
    outcome: str
    commit: str
    lines: int = 0
    seconds: float = 0
    summary: str = ""


class Judgement(Record):
    judge: str
    ranking: tuple[str, ...] = ()
    reason: str = ""


class Seated(Record):
    """What one seat of a task's panel said."""

    executor: str
    absent: str
    score: float | None
    satisfied: bool
    summary: str
    findings: tuple[Finding, ...]


class Findings(Record):
    """All that goes into an attempt's report."""

    outcome: Outcome = "running"
    why: str = ""
    summary: str = ""
    dissent: str = ""
    lesson: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    log: str = ""
    usage: Usage = Usage()
    model: str = ""
    priced: bool = False  # the cost comes from a price list, not from the executor
    seconds: float = 0
    cooldown_until: float | None = None
    outage: Outage | None = None
    caveat: str = ""  # on the sandbox
    protection: str = ""  # which sandbox the executor ran in
    paid_by: Payer = ""
    images: tuple[str, ...] = ()
    commit: str = ""
    fork: str = ""  # where the commit left the base
    flags: tuple[str, ...] = ()
    files: tuple[FileChange, ...] = ()
    left_out: tuple[str, ...] = ()
    aside: bool = False  # its snapshot holds edits outside the scope
    widened: tuple[str, ...] = ()  # the paths of those that the person chose to keep
    diffs: tuple[tuple[str, str], ...] = ()
    diffs_omitted: bool = False
    checks: tuple[Check, ...] = ()
    opinion: Reply | None = None
    race: tuple[Entry, ...] = ()  # the one on offer first
    judgements: tuple[Judgement, ...] = ()
    seats: tuple[Seated, ...] = ()
    calls: tuple[Reply, ...] = ()  # of rivals, judges and seats

    @property
    def lines(self) -> int:
        return sum((file.added or 0) + (file.removed or 0) for file in self.files)


class RunRecord(Record):
    """A task's last attempt. It keeps the settings that were in effect when it began."""

    task_id: str
    number: int
    title: str
    wish: Wish
    began: float
    site: Site
    scope: tuple[str, ...] = ()
    role: str = "implement"
    reverts: str = ""  # the commit whose merge it undoes
    widens: int = 0  # the attempt whose edits outside the scope it keeps
    landed: str = ""  # its commit that has merged, be it squashed
    stack: tuple[tuple[str, str], ...] = ()
    same_stack: bool = False  # as the last attempt's
    wording: str = ""  # a digest of the task's text
    untracked: tuple[str, ...] = ()
    route: Route = Route()
    settings: Executor | None = None
    limits: Limits | None = None
    brief: Brief = Brief()
    conversation: Conversation | None = None

    stage: Stage = "new"
    then: Stage = "new"  # what follows teardown
    turn: Turn = ""
    job: str = ""  # the one that it last waited for
    stop: Stop | None = None
    tip: str | None = None  # of its branch, when it began
    fork: str | None = None  # the commit of the base that it builds on
    parents: tuple[str, ...] = ()
    tree: str = ""
    access: Access | None = None
    conflicts: tuple[str, ...] = ()
    lane: str = ""  # if it is one entry of a race
    rivals: tuple["RunRecord", ...] = ()
    rivals_wanted: int = 0
    judges: dict[str, Executor] = {}
    panel: dict[str, Executor] | None = None
    panel_remarks: tuple[str, ...] = ()
    rounds_left: int = 0
    wants_opinion: bool = False
    reviewer: str = ""
    reviewer_settings: Executor | None = None
    findings: Findings = Findings()
    overtaken: bool = False  # another host has made a later attempt
    closed: bool = False  # its report is written
    retries: int = 0  # how often it was taken up again after an outage
    outage_report: str = ""  # what we wrote in its report about that, to be replaced

    @property
    def key(self) -> str:
        """The start of its jobs' keys."""
        retry = f"-retry{self.retries}" if self.retries else ""
        return f"{self.task_id}-{self.number}{retry}"

    @property
    def executor(self) -> str:
        return self.route.executor

    @property
    def jobs(self) -> list[str]:
        """It has something to do as soon as any of these ends."""
        busy = (lane for lane in self.rivals if lane.stage != "finished" and lane.turn != "wanted")
        return [lane.job for lane in busy] or [self.job]

    @property
    def lease(self) -> str:
        """The name of its workspace, and of its refs."""
        return f"{self.task_id}.{self.lane}" if self.lane else self.task_id


class PlanRecord(Record):
    """A round of planning that is under way."""

    plan_id: str
    number: int
    began: float
    site: Site
    executor: str = ""
    settings: Executor | None = None
    prompt: str = ""
    given: Given = Given()
    overlap: bool = False
    existing: tuple[str, ...] = ()  # the keys of its tasks

    job: str = ""
    stop: bool = False
    outcome: str = "running"
    why: str = ""
    replies: tuple[Reply, ...] = ()
    proposal: Proposal = Proposal()


class MeetingRecord(Record):
    """A meeting's last sitting. It is kept, so that the next can resume it or follow it up."""

    meeting_id: str
    number: int
    began: float
    site: Site
    agenda: Agenda | None = None  # None if it could not be convened
    given: Given = Given()
    subject: Subject = Subject()
    follow_up: str = ""
    own_setup: bool = False
    dry_run: bool = False
    inherited: tuple[str, ...] = ()  # the keys of the calls that an earlier sitting paid for
    before: dict[str, Memory] = {}  # by seat: as this follow-up found it, and as it was left
    after: dict[str, Memory] = {}

    evidence: Evidence = Evidence()
    calls: dict[str, Call] = {}
    jobs: dict[str, str] = {}  # the executor of each that runs
    asking: tuple[Request, ...] = ()
    stop: bool = False
    outcome: str = "running"
    why: str = ""
    closed: bool = False  # its minutes are written


class MergeRecord(Record):
    """A batch that is being landed; or one task of it that has failed."""

    commit: str  # the approved one of the task that it is filed under
    base: str
    site: Site
    batch: tuple[Approved, ...]
    began: float = 0
    results: tuple[str, ...] = ()  # a commit for each of the first so many
    job: str = ""
    stale_at: float | None = None
    failure: str | None = None
    checks: tuple[Check, ...] = ()

    def is_of(self, other: "MergeRecord") -> bool:
        """A harmless setting that changes is no reason to gate again."""
        project, theirs = self.site.project, other.site.project
        alike = all(getattr(project, n) == getattr(theirs, n) for n in project.guarded_fields())
        return alike and (self.base, self.batch) == (other.base, other.batch)


class PullRecord(Record):
    pull: Pull


class HoldRecord(Record):
    reason: str


class Table(Generic[Model]):
    """A store that is read once. Only the daemon writes, and one thread at a time per name."""

    def __init__(self, folder: Path, model: type[Model]) -> None:
        self._store = Store(folder, model)
        self._records = self._store.all()

    def get(self, name: str) -> Model | None:
        return self._records.get(name)

    def all(self) -> dict[str, Model]:
        return self._records.copy()

    def put(self, name: str, record: Model) -> None:
        if self._records.get(name) != record:
            self._store.put(name, record)
            self._records[name] = record

    def remove(self, name: str) -> None:
        if name in self._records:
            self._store.remove(name)
            del self._records[name]


class Records:
    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.runs = Table(home.root / "runs", RunRecord)
        self.plans = Table(home.root / "plans", PlanRecord)
        self.meetings = Table(home.root / "meetings", MeetingRecord)
        self.merges = Table(home.root / "merges", MergeRecord)
        self.pulls = Table(home.root / "pulls", PullRecord)
        self.looked_at: dict[str, float] = {}  # not kept, so that a new daemon looks at once
        self.holds = Table(home.root / "holds", HoldRecord)
