"""The facts that the rules decide from. Times are in seconds since the epoch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, Literal, Self

from vault_council._core.repeat_facts import RepeatFacts
from vault_council._core.summaries import Tasks, TaskSummaries
from vault_council._core.usage_windows import UsageFacts
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import (
    DEFAULT_BRANCH_PREFIX,
    Executor,
    Project,
    Question,
    Report,
    Task,
)
from vault_council._notes.knowledge_kinds import Decision, Lesson, Plan, Split
from vault_council._notes.layout import DEFAULT_COUNCIL_FOLDER
from vault_council._notes.meeting_kinds import Meeting, Minutes
from vault_council._notes.other_tools.translate import status_for_a_person
from vault_council._notes.replies import Answer, Review
from vault_kit.edit import Changes
from vault_kit.links import title_of
from vault_kit.properties import Value


class AttemptStage(StrEnum):
    """The stages of an attempt, in order."""

    NEW = "new"
    SETUP = "setup"
    WORK = "work"
    TEARDOWN = "teardown"
    GATES = "gates"
    OPINION = "opinion"
    FINISHED = "finished"


class GateTurn(StrEnum):
    """Whether an attempt may run its gates, where `gates_parallel` limits how many do."""

    NONE = ""
    WANTED = "wanted"
    GRANTED = "granted"


@dataclass(frozen=True)
class NoteVersion:
    """A note as it was last read."""

    path: str
    digest: str = ""
    properties: Mapping[str, Value] = field(default_factory=dict)
    typed_at: float = 0  # when a person last changed its words


@dataclass(frozen=True)
class AttemptFacts:
    """An attempt's report, and what the person has ticked or typed in it."""

    page: NoteVersion
    report: Report
    linked: str | None = None  # the note that its `task` link reaches
    review: Review = field(default_factory=Review)
    reject_since: float = 0
    feedback_since: float = 0
    decisions: tuple[str, ...] = ()  # the paths of those that its brief held
    lessons: tuple[str, ...] = ()


@dataclass(frozen=True)
class QuestionFacts:
    """A question in the inbox, its answer so far, and since when each part has been unchanged."""

    page: NoteVersion
    question: Question
    linked: str | None = None
    answer: Answer = field(default_factory=Answer)
    property_since: float = 0
    text_since: float = 0
    send_since: float = 0


@dataclass(frozen=True)
class Run:
    """An attempt that this machine has begun, and not yet written up."""

    number: int
    executor: str
    scope: tuple[str, ...] = ()
    stage: AttemptStage = AttemptStage.NEW
    job_running: bool = False
    stopping: bool = False
    reviewer: str = ""
    doing: str = ""  # if its stage does not say
    stalled: bool = False
    began: float = 0
    turn: GateTurn = GateTurn.NONE
    stack: tuple[tuple[str, str], ...] = ()
    other_executors: tuple[str, ...] = ()  # those that race against `executor`, judge or review
    is_restricted: bool = False  # its jobs have a restricted network


@dataclass(frozen=True)
class Branch:
    """What the repository records of a task."""

    tip: str | None = None
    last_attempt: int = 0
    offered: Mapping[int, str] = field(default_factory=dict)  # commits that passed their gates
    merged: frozenset[int] = frozenset()  # the attempts whose commit the base contains
    base_moved: bool = False  # since a gate failed on it


@dataclass(frozen=True)
class Landing:
    """A merge of this task that has been built, and whose gates run or have run."""

    commit: str
    job_running: bool = False
    failure: str | None = None
    batch: tuple[tuple[str, str], ...] = ()  # the ids and commits merged with it, its own first


@dataclass(frozen=True)
class ProofRun:
    """A proof that this machine has begun, and not yet written in its report."""

    attempt: int
    job_running: bool = False
    stopping: bool = False
    has_ended: bool = False
    stalled: bool = False  # no worker takes its job, and only a person can change that


@dataclass(frozen=True)
class PullRequestFacts:
    """A task's pull request, as it was last seen."""

    commit: str
    url: str
    state: Literal["open", "closed", "returned"] = "open"
    feedback: str = ""


@dataclass(frozen=True)
class Hold:
    """Why the last action failed, and when it is tried again."""

    reason: str
    retry_at: float


@dataclass(frozen=True)
class Dependency:
    """One entry of a task's `depends_on`."""

    written: str
    task_id: str | None  # None if the link reaches no task
    note_exists: bool = True
    is_other_tools: bool = False  # it is no task of ours, but can be marked as done in its own tool


@dataclass(frozen=True)
class Outline:
    """The features of a task's text from which its complexity is scored."""

    characters: int = 0
    criteria: int = 0
    hard_words: tuple[str, ...] = ()
    easy_words: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # words that may name a file
    is_blank: bool = False  # it has no text besides comments
    is_unfilled: bool = False  # it has only a template's headings and empty boxes
    issue_url: str = ""  # if that address is all that it says


@dataclass(frozen=True)
class OutputTarget:
    """The note that a task with `output` writes."""

    path: str
    source: str = ""  # the existing note whose text it changes: itself, or an accepted decision
    placeholder: str = ""  # an empty note of the same name, which the new one replaces

    @property
    def supersedes(self) -> bool:
        return self.source not in ("", self.path)

    @property
    def title(self) -> str:
        return title_of(self.path)


@dataclass(frozen=True)
class TaskFacts:
    """All that is known of one task, from its notes, its branch and local state."""

    id: str
    project: str
    page: NoteVersion
    note: Task | None  # None if it is missing or cannot be read
    problem: str | None = None  # something in or about the note that must be fixed first
    frozen: str | None = None  # why this machine must leave the task and its notes alone
    missing_since: float | None = None
    empty: bool = False
    has_copies: bool = False  # other notes repeat it, as after a sync conflict
    is_elsewhere: bool = False  # its note is in one of the project's further `folders`
    outline: Outline = field(default_factory=Outline)
    feedback_since: float = 0
    defect_since: float = 0
    dependencies: tuple[Dependency, ...] = ()
    plan: str | None = None  # its path
    inherited: Privacy = "public"  # from the plan that it was made from, or the note it changes
    reverts: str | None = None  # a task's id
    output: OutputTarget | None = None  # None also if it is refused, or has been written
    output_typed_at: float = 0
    outdated: tuple[str, ...] = ()  # decisions that it was briefed with, since superseded
    awaits_line: bool = False  # the line that it was captured from has just changed
    merges_itself: bool = False
    attempts: tuple[AttemptFacts, ...] = ()  # oldest first
    questions: tuple[QuestionFacts, ...] = ()
    run: Run | None = None
    last_run: int = 0
    waits_until: float = 0  # after many unknown errors in a row
    can_repeat: bool = False  # its last attempt met an outage, and can be taken up again here
    branch: Branch = field(default_factory=Branch)
    branch_prefix: str = DEFAULT_BRANCH_PREFIX
    branch_is_taken: bool = False  # by someone else, here or on the remote
    work_is_lost: bool = False  # it was merged, and the base has since been reset
    landing: Landing | None = None
    proof: ProofRun | None = None
    proof_busy: bool = False  # these two are like `busy` and `hold`, which a proof never sets
    proof_hold: Hold | None = None
    leased: bool = False
    hold: Hold | None = None
    busy: bool = False  # a slow action on it is under way
    untracked: tuple[str, ...] = ()  # files that it names, and that no executor will get
    scope_matches_nothing: bool = False  # known only for a draft
    remote_branch_taken: str = ""  # the name under which its pull request could not be pushed
    delay: str = ""  # why no worker is at its remote job
    stalled: bool = False  # and only a person can change that
    pull: PullRequestFacts | None = None
    looked_at: float = 0  # when its activity, or its pull request, was last looked at

    def replace(self, **changes: Any) -> Self:
        """Returns a changed copy. `dataclasses.replace` is too slow for every task and round."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    @property
    def started(self) -> int:
        """The number of the last attempt that any record knows."""
        reported = self.attempts[-1].report.attempt if self.attempts else 0
        return max(reported, self.last_run, self.branch.last_attempt)

    @property
    def title(self) -> str:
        """Its `title` property, or else its note's name. It is not inert."""
        return (self.note and self.note.title) or title_of(self.page.path)

    def shown_status(self, status: str) -> str:
        """Returns the word by which lists show this status of it."""
        return status if self.started else status_for_a_person(status, self.page.properties)

    @property
    def branch_name(self) -> str:
        return self.branch_prefix + self.id

    @property
    def author(self) -> str:
        """The last executor that wrote the work. An attempt that only ran gates has none."""
        return next(filter(None, (each.report.author for each in self.attempts[::-1])), "")

    @property
    def latest(self) -> AttemptFacts | None:
        """The last attempt, or None if there is none or its report is gone."""
        current = self.attempts and self.attempts[-1].report.attempt == self.started
        return self.attempts[-1] if current else None


class PlanForm(Enum):
    """What a plan's text is, which decides how it is split into tasks."""

    PROSE = auto()  # an executor splits it
    CHECKLIST = auto()  # each item becomes a task, and no model is called
    TOO_LONG = auto()  # the split is refused


@dataclass(frozen=True)
class PlanFacts:
    """A plan, with its earlier splits and its questions."""

    id: str
    project: str
    page: NoteVersion
    note: Plan
    privacy: Privacy = "internal"  # the stricter of its own and its playbook's
    problem: str | None = None
    form: PlanForm | None = None  # None if no split could start, so the text was not read
    splits: tuple[tuple[NoteVersion, Split], ...] = ()  # oldest first
    questions: tuple[QuestionFacts, ...] = ()
    run: Run | None = None
    hold: Hold | None = None
    busy: bool = False

    @property
    def started(self) -> int:
        return max([self.run.number if self.run else 0, *(s.attempt for _, s in self.splits)])


@dataclass(frozen=True)
class MeetingRun:
    """A run of a meeting that this machine has begun, and whose minutes are not written yet."""

    number: int
    executors: tuple[str, ...] = ()  # one for each job that it waits for
    asking: tuple[str, ...] = ()  # the keys of the calls that wait for an answer in the inbox
    job_running: bool = False
    due: bool = False  # it is new, or a call has ended
    stopping: bool = False
    finished: bool = False
    stalled: bool = False


@dataclass(frozen=True)
class MeetingFacts:
    """A meeting, with its earlier minutes and its questions."""

    id: str
    project: str
    page: NoteVersion
    note: Meeting
    problem: str | None = None
    minutes: tuple[tuple[NoteVersion, Minutes], ...] = ()  # oldest first
    questions: tuple[QuestionFacts, ...] = ()
    run: MeetingRun | None = None
    last_run: int = 0
    hold: Hold | None = None
    busy: bool = False

    @property
    def started(self) -> int:
        return max([self.last_run, *(each.attempt for _, each in self.minutes)])


@dataclass(frozen=True)
class DecisionFacts:
    """A decision note, with the status and the checks that are in effect."""

    id: str  # empty for DECISIONS.md, which holds many
    project: str
    page: NoteVersion
    note: Decision
    status: str  # as it counts, whatever the note says
    check: tuple[str, ...] = ()  # as allowed
    source: str | None = None  # the question from whose answer it was made
    hold: Hold | None = None

    @property
    def name(self) -> str:
        return self.id or title_of(self.page.path)


@dataclass(frozen=True)
class LessonFacts:
    """A lesson, and the reports that it was drawn from."""

    project: str
    page: NoteVersion
    note: Lesson
    sources: tuple[str, ...] = ()  # the paths of reports


@dataclass(frozen=True)
class RestrictionFacts:
    """Which of a project's jobs cannot have a restricted network on this machine."""

    impossible: str = ""  # why none can; this and the next field's reasons follow "since"
    outside_sandbox: Mapping[str, str] = field(default_factory=dict)  # by executor
    untried: tuple[str, ...] = ()  # the executors of which only a trial can tell


@dataclass(frozen=True)
class ProjectFacts:
    """A project's settings in effect, and whether work can go on in it."""

    key: str
    settings: Project
    problem: str | None = None  # no work starts or merges while this stands
    memory_typed_at: float = 0
    foreign: bool = False  # its notes are not ours to write
    restriction: RestrictionFacts = RestrictionFacts()  # read only while a task needs it


@dataclass(frozen=True)
class TrackRecord:
    """How the person has received an executor's work."""

    trusted: bool = False
    good: Mapping[str, int] = field(default_factory=dict)  # first-pass approvals, by role
    bad: Mapping[str, int] = field(default_factory=dict)  # rejections and defects


@dataclass(frozen=True)
class ExecutorFacts:
    """An executor's settings in effect, its health and its track record."""

    name: str
    settings: Executor
    problem: str | None = None  # why it cannot run on this machine
    page: NoteVersion | None = None
    unready: str | None = None  # what its last probe found to be missing
    probed_at: float = 0
    shown: Changes = field(default_factory=dict)  # what its note should say of that probe
    busy: bool = False  # it is being probed
    retries_soon: bool = False  # its cooldown is so short that its tasks wait for it
    lasting_error: str = ""  # what it has said in several outages in a row
    record: TrackRecord = field(default_factory=TrackRecord)
    models: tuple[str, ...] = ()  # those that its last probe listed
    usage: UsageFacts | None = None  # None if nobody would expect it to have a subscription


@dataclass(frozen=True)
class Problem:
    """Something for the person to fix. A notice stays in the inbox until they do."""

    project: str
    title: str  # fixed words that name no task or note, since notifications quote it
    text: str
    path: str | None = None  # the note concerned
    typed_at: float = 0
    stops_project: bool = False  # none of the project's tasks can start meanwhile


@dataclass(frozen=True)
class IssueMark:
    """A task, plan or meeting that draws on an issue's text, and does not say so yet."""

    page: NoteVersion
    url: str  # of the issue
    is_meeting: bool = False


@dataclass(frozen=True)
class Facts:
    """Everything that one round decides from."""

    projects: Mapping[str, ProjectFacts]
    executors: Mapping[str, ExecutorFacts]
    tasks: Mapping[str, TaskFacts]
    problems: tuple[Problem, ...] = ()
    notices: tuple[NoteVersion, ...] = ()  # the open ones
    plans: Mapping[str, PlanFacts] = field(default_factory=dict)
    decisions: tuple[DecisionFacts, ...] = ()
    lessons: tuple[LessonFacts, ...] = ()
    unwritable: frozenset[str] = frozenset()  # paths and notice keys whose last write failed
    meetings: Mapping[str, MeetingFacts] = field(default_factory=dict)
    minutes: tuple[tuple[str, Minutes], ...] = ()  # by project; they outlast a meeting's note
    repeats: Mapping[str, RepeatFacts] = field(default_factory=dict)  # by task id
    issue_marks: tuple[IssueMark, ...] = ()
    council_folder: str = DEFAULT_COUNCIL_FOLDER

    @property
    def live(self) -> Mapping[str, TaskFacts]:
        """The tasks that are not cached. Only these can need an action."""
        return self.tasks.live if isinstance(self.tasks, Tasks) else self.tasks

    @property
    def cached(self) -> TaskSummaries:
        return self.tasks.cached if isinstance(self.tasks, Tasks) else TaskSummaries()
