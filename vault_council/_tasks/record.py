"""What this machine stores about a task's last attempt, so that a new daemon can go on with it."""

from typing import Any

from pydantic import Field, model_validator

from vault_council._calls.record import ProjectContext, Reply
from vault_council._calls.wait_for_jobs import AwaitedJob, WaitReason
from vault_council._core.actions import AttemptRequest, Route, Stop
from vault_council._core.call_outcome import FollowUp, Outage, Usage
from vault_council._core.facts import AttemptStage, GateTurn
from vault_council._executors.driver import Conversation, Limits
from vault_council._git.repository import FileChange
from vault_council._jobs.job import Access, Payer
from vault_council._knowledge.brief import Brief
from vault_council._meetings.record import SeatReview
from vault_council._notes.kinds import Executor, Outcome
from vault_council._outdated.rules.findings import OutdatedNote
from vault_council._outputs.record import OutputResult, OutputStart
from vault_council._state.record import Record
from vault_council._tasks.second_round.record import SecondRound


class GateResult(Record):
    """The result of one command of setup, the gates or teardown."""

    command: str
    passed: bool
    output: str = ""
    teardown: bool = False  # if so, its failure is reported but fails nothing
    caveat: str = ""  # such as one from a worker, about its sandbox or its teardown
    flaky: bool = False  # it passed only when run again, and `output` is that of its failure
    cut_off: bool = False  # it did not exit by itself, as after a timeout


class GateFix(Record):
    """What one run of the gates changed in the task's own files."""

    tree: str = ""  # the commit's tree with the changes that may be kept, if there are any
    with_secrets: tuple[str, ...] = ()  # the files whose changes may not


class RaceEntry(Record):
    """One executor's part in a race."""

    executor: str
    outcome: str
    commit: str
    lines: int = 0
    seconds: float = 0
    summary: str = ""


class Judgement(Record):
    """One judge's ranking of a race's entries, best first."""

    judge: str
    ranking: tuple[str, ...] = ()
    reason: str = ""
    remarks: str = ""  # what else it wrote; all of its reply, if that could not be read


class AttemptResult(Record):
    """All that goes into an attempt's report."""

    outcome: Outcome = "running"
    why: str = ""
    summary: str = ""
    claims: tuple[str, ...] = ()  # the executor's evidence for each criterion, in their order
    claimed_in: tuple[int, ...] = ()  # the attempt that gave each of those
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
    refused: tuple[str, ...] = ()  # the hosts that a restricted network kept its jobs from
    paid_by: Payer = ""
    images: tuple[str, ...] = ()
    commit: str = ""
    fork: str = ""  # where the commit left the base
    flags: tuple[str, ...] = ()
    severe_flags: tuple[str, ...] = ()  # those of `flags` that turn the headline red
    files: tuple[FileChange, ...] = ()
    left_out: tuple[str, ...] = ()
    aside: bool = False  # its snapshot holds edits outside the scope
    aside_commit: str = ""
    aside_files: tuple[FileChange, ...] = ()
    aside_diffs: tuple[tuple[str, str], ...] = ()
    needs_scope: tuple[str, ...] = ()  # the globs that it asks for, and that can be granted
    refused_scope: tuple[str, ...] = ()  # a line on each of the others
    follow_ups: tuple[FollowUp, ...] = ()
    widened: tuple[str, ...] = ()  # the paths of those that the person chose to keep
    diffs: tuple[tuple[str, str], ...] = ()
    diffs_omitted: bool = False
    outdated: tuple[OutdatedNote, ...] | None = None  # None until notes have been checked
    second_round: SecondRound | None = None
    checks: tuple[GateResult, ...] = ()
    gate_remarks: tuple[str, ...] = ()
    opinion: Reply | None = None
    race: tuple[RaceEntry, ...] = ()  # the one under review first
    judgements: tuple[Judgement, ...] = ()
    seats: tuple[SeatReview, ...] = ()
    calls: tuple[Reply, ...] = ()  # of entrants, judges and seats
    output: OutputResult | None = None  # in place of a commit
    no_winner: bool = False  # several entries of its race passed, and no judge ranked them
    unchanged: bool = False  # it found nothing to change, and closes without review

    @property
    def lines(self) -> int:
        return sum((file.added or 0) + (file.removed or 0) for file in self.files)

    def with_flag(self, flag: str, *, is_severe: bool = False) -> "AttemptResult":
        """Adds a flag, unless it has it. The flag's first clause becomes its label."""
        severe = (*self.severe_flags, flag) if is_severe else self.severe_flags
        flags = (*self.flags, flag)
        return self.replace(
            flags=tuple(dict.fromkeys(flags)), severe_flags=tuple(dict.fromkeys(severe))
        )


class AttemptRecord(Record):
    """A task's last attempt. It keeps the settings that were in effect when it began."""

    task_id: str
    number: int
    title: str
    request: AttemptRequest = Field(alias="wish")
    began: float
    context: ProjectContext = Field(alias="site")
    scope: tuple[str, ...] = ()
    role: str = "implement"
    reverts: str = ""  # the commit whose merge it undoes
    widens: int = 0  # the attempt whose edits outside the scope it keeps
    landed: str = ""  # its commit that has merged, even if squashed
    stack: tuple[tuple[str, str], ...] = ()
    stack_prefixes: dict[str, str] = {}  # of the branches of those tasks, by id
    same_stack: bool = False  # as the last attempt's
    wording: str = ""  # a digest of the task's text
    untracked: tuple[str, ...] = ()
    route: Route = Route()
    settings: Executor | None = None
    limits: Limits | None = None
    brief: Brief = Brief()
    conversation: Conversation | None = None
    output: OutputStart | None = None  # set if its result is a note

    stage: AttemptStage = AttemptStage.NEW
    then: AttemptStage = AttemptStage.NEW  # what follows teardown
    turn: GateTurn = GateTurn.NONE
    awaited: tuple[AwaitedJob, ...] = ()  # it can go on as soon as any of these ends
    gate_inputs: str = ""  # a digest of the settings, variables and files, as the gates began
    gate_fixes: dict[str, GateFix] = {}  # by the key of the run that made them
    with_panel: bool = False  # its gates have passed, and the panel has been asked
    stop: Stop | None = None
    tip: str | None = None  # of its branch, when it began
    fork: str | None = None  # the commit of the base that it builds on
    parents: tuple[str, ...] = ()
    tree: str = ""
    access: Access | None = None
    conflicts: tuple[str, ...] = ()
    race_letter: str = Field(default="", alias="lane")  # set if it is one entrant of a race
    entrants: tuple["AttemptRecord", ...] = Field(default=(), alias="rivals")
    entrants_wanted: int = Field(default=0, alias="rivals_wanted")
    judges: dict[str, Executor] = {}
    panel: dict[str, Executor] | None = None
    panel_remarks: tuple[str, ...] = ()
    filed: str = ""  # the part of the panel's brief that lists the tasks that exist already
    rounds_left: int = 0
    wants_opinion: bool = False
    closes_if_unchanged: bool = False  # as a run of a repeating task does
    reviewer: str = ""
    reviewer_settings: Executor | None = None
    findings: AttemptResult = AttemptResult()
    overtaken: bool = False  # another host has made a later attempt
    closed: bool = False  # its report is written
    retries: int = 0  # how often it was taken up again after an outage
    outage_report: str = ""  # what we wrote in its report about that, to be replaced
    report_text: str = ""  # as we wrote it, without its diffs; whatever else it holds was typed

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        """Converts a record from before `awaited`, which held only the key of one job."""
        if not (isinstance(stored, dict) and "job" in stored):
            return stored
        fields = dict(stored)
        if key := fields.pop("job"):
            reason = WaitReason.TEARDOWN if key.endswith("-teardown") else WaitReason.RESULT
            fields["awaited"] = [{"key": key, "reason": reason}]
            fields["with_panel"] = "-panel" in key
        return fields

    @property
    def key(self) -> str:
        """Returns the prefix of its jobs' keys."""
        retry = f"-retry{self.retries}" if self.retries else ""
        return f"{self.task_id}-{self.number}{retry}"

    @property
    def executor(self) -> str:
        return self.route.executor

    @property
    def jobs(self) -> list[str]:
        """Returns the keys of the jobs that it is waiting for."""
        return [job.key for job in self.awaited]

    @property
    def branch(self) -> str:
        """Returns the name of the task's branch."""
        return self.context.project.branch_prefix + self.task_id

    @property
    def entrant_branch(self) -> str:
        """Returns the name after which its refs are named. Each entrant of a race has its own."""
        return self.context.project.branch_prefix + self.lease

    @property
    def lease(self) -> str:
        """Returns the name of its workspace."""
        return f"{self.task_id}.{self.race_letter}" if self.race_letter else self.task_id
