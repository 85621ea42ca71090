"""What the rules can ask for. Every action is data, and is safe to repeat."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from vault_council._core.facts import NoteVersion, Problem
from vault_council._core.repeat_facts import RepeatProgress
from vault_council._notes.diff_comments import LineComment
from vault_council._notes.kinds import Cause, StatusSource
from vault_kit.edit import Changes

Stop = Literal["cancelled", "stopped"]


@dataclass(frozen=True)
class AttemptRequest:
    """A reason for a new attempt, and the person's words that go with it."""

    cause: Cause
    feedback: str = ""
    answer: str = ""
    receipts: tuple[str, ...] = ()
    comments: str = ""  # the end of `feedback`, which is about single lines and files
    line_comments: tuple[LineComment, ...] = ()  # the same, one by one
    widens: int = 0  # the attempt whose edits outside the scope are kept before the rework

    @property
    def general_feedback(self) -> str:
        """The feedback without its comments on lines, which teach other tasks nothing."""
        return self.feedback.removesuffix(self.comments).strip()

    @property
    def needs_executor(self) -> bool:
        """False if the attempt only runs the gates on a commit that needs no model."""
        return self.cause not in ("hand", "check", "revert", "pick", "recheck", "widen")


class StuckReason(str):
    """A reason for waiting that does not end by itself: the person has to change something."""


class AwaitsTrial(str):
    """A reason for waiting that ends once these executors have been tried in the sandbox."""

    executors: tuple[str, ...]


@dataclass(frozen=True)
class Route:
    """Which executor takes a task, and why."""

    executor: str = ""  # if none can take the task now, `waits` says why
    effort: str = ""  # if the score chooses it
    reasons: tuple[str, ...] = ()  # the score, then a sentence on each executor
    waits: str = ""


@dataclass(frozen=True)
class Edit:
    """Sets properties, provided that the note is still as it was read."""

    page: NoteVersion
    changes: Changes
    closes_boxes: bool = False  # it also takes out the checkboxes of ours that are spent


@dataclass(frozen=True)
class Start:
    """Claims an attempt's number, here and in a report, before anything runs."""

    task_id: str
    number: int
    route: Route
    request: AttemptRequest
    stack: tuple[tuple[str, str], ...] = ()  # dependencies that have not merged, with their commits


@dataclass(frozen=True)
class Advance:
    """Takes an attempt to its next stage: export, setup, work, commit, gates."""

    task_id: str
    stop: Stop | None = None
    turn: bool = False  # it may now run its gates


@dataclass(frozen=True)
class AskOpinion:
    """Chooses who gives a second opinion on an attempt that has passed its gates."""

    task_id: str
    reviewer: str  # empty if there is none to ask


@dataclass(frozen=True)
class WriteReport:
    """Writes a finished attempt's report, and its question if it has one."""

    task_id: str


@dataclass(frozen=True)
class AdvanceProof:
    """Begins the proof of an attempt's commit, or takes it one step on."""

    task_id: str
    attempt: int
    stop: bool = False


@dataclass(frozen=True)
class WriteProof:
    """Adds the result of a proof to the attempt's report."""

    task_id: str
    attempt: int


@dataclass(frozen=True)
class Recover:
    """Takes over an attempt whose report says `running`, and of which the machine knows nothing."""

    task_id: str


@dataclass(frozen=True)
class Land:
    """Takes a batch one step on: builds and gates its merges, or moves the base."""

    task_id: str  # its first
    batch: tuple[tuple[str, str], ...]  # ids, with the approved commits


@dataclass(frozen=True)
class UpdatePullRequest:
    """Opens or updates the pull request of an approved commit, and sees how it stands."""

    task_id: str
    commit: str = ""  # with none, it only looks at the remote


@dataclass(frozen=True)
class ShowActivity:
    """Shows a running executor's last message in its report."""

    task_id: str


@dataclass(frozen=True)
class Archive:
    """Moves the notes of old, finished tasks to the archive."""

    task_id: str  # the first of `tasks`, which are of one project
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class AbandonLanding:
    """Stops a merge that is no longer wanted, and tears down its gates."""

    task_id: str


@dataclass(frozen=True)
class SendBack:
    """Records in the report that approved work does not fit the base, or has come back."""

    task_id: str


@dataclass(frozen=True)
class RecordMerge:
    """Records a merge in the task's report and in Memory.md."""

    task_id: str


@dataclass(frozen=True)
class WriteOutput:
    """Writes an approved note into the vault, and records that as the task's merge."""

    task_id: str


@dataclass(frozen=True)
class TrySandbox:
    """Finds out whether these executors run in the sandbox, which a restricted task needs."""

    task_id: str
    executors: tuple[str, ...]


@dataclass(frozen=True)
class Release:
    """Frees the workspaces and the local record of a merged or cancelled task."""

    task_id: str


@dataclass(frozen=True)
class WriteLesson:
    """Keeps the lesson that an attempt worded, and marks its report."""

    task_id: str
    attempt: int


@dataclass(frozen=True)
class RecordDefect:
    """Drafts a fix for the first of a task's defects that its report does not count yet."""

    task_id: str


@dataclass(frozen=True)
class WriteDecision:
    """Makes a decision of an answer. The id may be a plan's, as may those below."""

    task_id: str
    question: str  # its path


@dataclass(frozen=True)
class StartPlan:
    """Stores the record with which the split of a plan begins."""

    task_id: str
    number: int
    planner: str  # empty for a checklist


@dataclass(frozen=True)
class AdvancePlan:
    """Starts the planner's call, or collects its reply."""

    task_id: str
    stop: bool = False


@dataclass(frozen=True)
class ConcludePlan:
    """Writes the draft tasks or the questions that a split produced."""

    task_id: str


@dataclass(frozen=True)
class StartMeeting:
    """Stores the record with which a meeting begins.

    `task_id` is the meeting's id, as it is in the next three actions.
    """

    task_id: str
    number: int


@dataclass(frozen=True)
class AdvanceMeeting:
    """Collects the calls that have ended, and starts those that are due."""

    task_id: str
    answers: tuple[tuple[str, str], ...] = ()  # from the inbox, each with its call's key
    stop: bool = False


@dataclass(frozen=True)
class AskInInbox:
    """Writes inbox notes for the requests that a person or an external seat must answer."""

    task_id: str
    keys: tuple[str, ...]


@dataclass(frozen=True)
class WriteMinutes:
    """Writes the minutes of a meeting that has ended."""

    task_id: str


@dataclass(frozen=True)
class AssessDecision:
    """Writes the meeting that weighs the decision with this id."""

    task_id: str
    path: str


@dataclass(frozen=True)
class StoreProgress:
    """Stores how far a repeating task's schedule has got."""

    task_id: str
    progress: RepeatProgress
    ends_condition: bool = False  # the progress holds the result of `only_if`


@dataclass(frozen=True)
class AdvanceCondition:
    """Begins a repeating task's `only_if` for this due time, or takes it one step on."""

    task_id: str
    due: datetime
    stop: bool = False


@dataclass(frozen=True)
class MakeRun:
    """Writes a repeating task's run for this due time, and stores the progress that follows."""

    task_id: str
    due: datetime
    progress: RepeatProgress


@dataclass(frozen=True)
class ProbeExecutor:
    """Looks again at an executor that was not ready. It calls no model."""

    executor: str


@dataclass(frozen=True)
class ReadUsage:
    """Asks an executor's CLI for its subscription's usage. It calls no model."""

    executor: str
    is_needed: bool  # work depends on it, which is worth a refresh of the token


@dataclass(frozen=True)
class WriteNotice:
    """Tells the person of a problem, in an inbox note."""

    problem: Problem


@dataclass(frozen=True)
class RemoveNotice:
    """Withdraws the inbox note of a problem that is gone."""

    page: NoteVersion


TaskAction = (
    Start | Advance | AskOpinion | ShowActivity | WriteReport | Recover | Release | TrySandbox
)
ProofAction = AdvanceProof | WriteProof
LandingAction = (
    Land | UpdatePullRequest | AbandonLanding | SendBack | RecordMerge | WriteOutput | Archive
)
PlanAction = StartPlan | AdvancePlan | ConcludePlan
KnowledgeAction = WriteLesson | RecordDefect | WriteDecision
MeetingAction = StartMeeting | AdvanceMeeting | AskInInbox | WriteMinutes
RepeatAction = StoreProgress | AdvanceCondition | MakeRun
Work = (
    ProofAction
    | TaskAction
    | LandingAction
    | PlanAction
    | KnowledgeAction
    | MeetingAction
    | RepeatAction
    | AssessDecision
)
Action = Work | Edit | ProbeExecutor | ReadUsage | WriteNotice | RemoveNotice


def proof_name(task_id: str) -> str:
    """Returns the name under which a task's proof is busy or held, so that the task is not."""
    return f"{task_id}.proof"


def subject_of(action: Work) -> str:
    """Returns the name of what is busy during the action, and is held if the action fails."""
    return proof_name(action.task_id) if isinstance(action, ProofAction) else action.task_id


@dataclass(frozen=True)
class ShownStatus:
    """How a task stands, whether or not its note says so yet."""

    status: str
    why: str
    source: StatusSource = StatusSource.OTHER
    is_merging: bool = False  # its commit is in the merge queue, so it needs nobody's review
    is_stuck: bool = False  # it has been asked to go on, and cannot until the person acts


@dataclass
class RoundPlan:
    """What one round of the daemon will do, and when the next is due."""

    actions: list[Action] = field(default_factory=list)
    views: dict[str, ShownStatus] = field(default_factory=dict)
    plans: dict[str, ShownStatus] = field(default_factory=dict)
    meetings: dict[str, ShownStatus] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)  # by the key of each one's notice
    # By repeating task, the time until which its view holds if no note or record changes.
    steady_until: dict[str, float] = field(default_factory=dict)
    wake_at: float | None = None
    settled: bool = True  # only a person can move things

    def wake(self, at: float, *, unsettled: bool = True) -> None:
        """Asks for a round at that time. If `unsettled`, `council run` stays for it."""
        self.wake_at = at if self.wake_at is None else min(self.wake_at, at)
        self.settled &= not unsettled
