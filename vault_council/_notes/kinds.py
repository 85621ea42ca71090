"""The properties of each kind of note. Those that are not named here are kept and ignored."""

from collections.abc import Mapping
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from vault_council._notes import earlier_versions
from vault_council._notes import fields as f
from vault_council._notes.fields import Harmless
from vault_council._notes.network import AllowedHosts, Network
from vault_council._notes.other_tools import as_ours, with_our_id
from vault_council._notes.other_tools.ownership import has_backlog_label
from vault_council._notes.proof import Proof
from vault_council._notes.statuses import PERSON_STATUSES as PERSON_STATUSES
from vault_council._notes.statuses import PRODUCT_STATUSES as PRODUCT_STATUSES

FORMAT = 1
MAX_FAILURES = 3
DEFAULT_BRANCH_PREFIX = "council/"

# Why an attempt started.
Cause = Literal[
    "ready",
    "rejected",
    "answer",
    "correction",  # an answer was changed after it had been delivered
    "retry",
    "fallback",  # the last executor could not work
    "conflict",  # approved work did not fit the base as it is now
    "hand",  # someone committed to the branch; only the gates run
    "revise",  # a panel asked for changes
    "pick",  # the person chose another entry of a race; only the gates run
    "revert",  # it undoes another task's merge; only the gates run
    "redirect",  # feedback came while it ran
    "restack",  # the dependency that it was built on has changed
    "upstream",  # its pull request came back
    "recheck",  # the base, on which a gate failed, has moved; only the gates run
    "widen",  # the person keeps the edits outside the scope; only the gates run
    "grant",  # the person allows the wider scope that the executor asked for
    "check",  # the person wants unfinished work reviewed as it is; only the gates run
]
Outcome = Literal[
    "running",
    "done",
    "blocked",
    "limit",
    "failed",
    "gates-failed",
    "base-red",  # the gate that failed fails without its changes too
    "revise",
    "interrupted",
    "error",  # the fault is in the set-up, so trying again would not help
    "stopped",  # to make way for a new attempt
    "cancelled",
    "quota",  # these four are the executor's trouble, not the task's
    "signed-out",
    "outage",
    "silence",
]
OUTAGES = ("quota", "signed-out", "outage", "silence")
ROLES = ("implement", "docs", "assets", "3d", "review", "chores", "data")
# What became of an attempt afterwards.
Verdict = Literal["merged", "rejected", "cancelled", "conflict", "returned", "reverted"]
APPROVED_AND_SENT_BACK: tuple[Verdict, ...] = ("conflict", "returned")


class Properties(BaseModel):
    """The base class of the validated properties of a note."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def read(cls, properties: Mapping[str, Any]) -> tuple[Self | None, str | None]:
        """Returns the valid properties, and a phrase on the first invalid one.

        An empty property counts as absent. The note is None if a required property is lacking.
        """
        given = {key: value for key, value in properties.items() if value not in (None, "", [])}
        try:
            return cls.model_validate(given, context=f.IN_A_NOTE), None
        except ValidationError as error:
            faults = {str(fault["loc"][0]): fault["msg"] for fault in error.errors()}
        name, message = next(iter(faults.items()))
        message = message.removeprefix("Value error, ").replace("Input should", "it should")
        problem = f"`{name}` is invalid: {message}" if name in given else f"`{name}` is missing"
        try:
            return cls.model_validate({k: v for k, v in given.items() if k not in faults}), problem
        except ValidationError:
            return None, problem


class Classified(Properties):
    """A note with a privacy class, which any note may have."""

    privacy: f.NotePrivacy = "internal"

    @model_validator(mode="before")
    @classmethod
    def _accept_privacy_typo(cls, given: Any) -> Any:
        """Accepts a typo such as `privcy: local-only`, so that the note stays private."""
        names = (name for name in given if name.startswith("p") and name not in cls.model_fields)
        meant = [name for name in names if f.word(given[name]) == "local-only"]
        is_typo = meant and get_close_matches("privacy", meant, cutoff=0.7)
        return given | {"privacy": "local-only"} if is_typo else given

    @model_validator(mode="before")
    @classmethod
    def _accept_privacy_label(cls, given: Any) -> Any:
        is_labelled = has_backlog_label(given, "local-only")
        return given | {"privacy": "local-only"} if is_labelled else given


class Numbered(Classified):
    """A note to which we give an id. That is in `council_id` if it has an `id` of its own."""

    id: f.TaskId | None = None

    @classmethod
    def read(cls, properties: Mapping[str, Any]) -> tuple[Self | None, str | None]:
        return super().read(with_our_id(properties))


class Settings(Properties):
    """A note that configures the machine."""

    @classmethod
    @cache
    def guarded_fields(cls) -> tuple[str, ...]:
        """Returns the properties whose changes take effect only after `council allow`."""
        return tuple(n for n, field in cls.model_fields.items() if Harmless not in field.metadata)


def _false_is_off(value: Any) -> Any:
    """Reads `false` as `off`, since a YAML 1.1 tool rewrites the one as the other."""
    return "off" if f.word(value) == "false" else f.word(value)


def _one_label(label: str) -> str:
    if "," in label:  # GitHub would look for issues that have all of them
        raise ValueError("name one label, with no comma")
    return label.strip()


_SwitchOrExecutor = Annotated[f.Switch | f.Link, Field(union_mode="left_to_right")]


class Project(Settings):
    """A project note."""

    base: f.Text = ""
    folders: f.Folders = ()
    knowledge: f.Folders = ()
    gates: f.GateList = ()
    after_merge: f.GateList = ()
    setup: f.Lines = ()
    teardown: f.Lines = ()
    env: f.Variables = ()
    gate_files: f.Globs = ()
    gates_queue: f.Name = ""
    never_share: f.Globs = ()
    history: Annotated[Literal["none", "full"], f.AsWord] = "none"
    merge: Annotated[Literal["manual", "auto", "pr"], f.AsWord] = "manual"
    merge_style: Annotated[Literal["merge", "squash"], f.AsWord] = "merge"
    commit_message: f.CommitSubject = ""
    remote: f.Name = "origin"
    sandbox: Annotated[Literal["auto", "required", "off"], BeforeValidator(_false_is_off)] = "auto"
    sandbox_read: f.Lines = ()
    sandbox_write: f.Lines = ()
    network: Network = "open"
    network_allow: AllowedHosts = ()
    max_parallel: Annotated[f.Number, Harmless] = 3
    branch_prefix: Annotated[f.BranchPrefix, Harmless] = DEFAULT_BRANCH_PREFIX
    always_in_scope: Annotated[f.Globs, Harmless] = ()
    gates_parallel: Annotated[f.Count | None, Harmless] = None
    max_in_review: Annotated[f.Count | None, Harmless] = None
    issues_label: Annotated[f.Text, AfterValidator(_one_label), Harmless] = ""
    paused: Annotated[f.Switch, Harmless] = False
    stack: Annotated[f.Switch, Harmless] = False
    capture: Annotated[Literal["draft", "ready"], f.AsWord, Harmless] = "draft"
    diffs: Annotated[f.Switch, Harmless] = True
    archive_after: Annotated[f.Days, Harmless] = None
    auto_effort: Annotated[f.Switch, Harmless] = True
    delegation: Annotated[
        Literal["auto", "ask", "off"], BeforeValidator(_false_is_off), Harmless
    ] = "auto"
    borderline: Annotated[Literal["ask", "delegate", "keep"], f.AsWord, Harmless] = "ask"
    plan_assist: Annotated[_SwitchOrExecutor, Harmless] = True
    review_assist: Annotated[_SwitchOrExecutor, Harmless] = False
    # "executors", one executor's name, or a Claude model
    coder: Annotated[f.Name, AfterValidator(str.lower), Harmless] = "executors"
    second_opinion: Annotated[f.Switch, Harmless] = True
    budget: Annotated[f.Tokens, Harmless] = 4000  # of knowledge in a brief
    max_tokens: Annotated[f.Tokens | None, Harmless] = None  # these two are for each task
    max_usd: Annotated[f.Amount | None, Harmless] = None
    daily_tokens: Annotated[f.Tokens | None, Harmless] = None
    daily_usd: Annotated[f.Amount | None, Harmless] = None
    max_minutes: Annotated[f.MinuteCount, Harmless] = 20
    max_turns: Annotated[f.Count, Harmless] = 30
    format: Annotated[f.Count, Harmless] = FORMAT
    host: Annotated[f.Text, Harmless] = ""

    @property
    def trunk(self) -> str:
        """The ref that work starts from, and in which it counts as merged."""
        return f"refs/remotes/{self.remote}/{self.base}" if self.merge == "pr" else self.base

    def title_in_git(self, title: str, privacy: f.Privacy) -> str:
        """Returns the title for a commit. A local-only note's name is never pushed."""
        return "private task" if self.merge == "pr" and privacy == "local-only" else title


class Executor(Settings):
    """An executor note."""

    adapter: f.Word
    command: f.Lines = ()
    args: f.Lines = ()
    env: f.Lines = ()
    endpoint: f.Text = ""
    queue: f.Name = ""
    privacy: Annotated[f.Privacy, f.AsWord] = "internal"
    model: Annotated[f.ModelName, Harmless] = ""
    seat_model: Annotated[f.ModelName, Harmless] = ""  # for meetings, plans and reviews
    effort: Annotated[f.Name, Harmless] = ""
    roles: Annotated[f.Words, Harmless] = ()
    context: Annotated[f.Tokens | None, Harmless] = None  # the model's window
    prefers: Annotated[f.Words, Harmless] = ()  # roles for which it goes before others
    last_resort: Annotated[f.Switch, Harmless] = False
    tier: Annotated[f.Tier, Harmless] = 2
    auto_effort: Annotated[f.Switch, Harmless] = True
    fallback: Annotated[f.Names, Harmless] = ()
    max_parallel: Annotated[f.Number | None, Harmless] = None
    silence_minutes: Annotated[f.MinuteCount | None, Harmless] = None
    daily_tokens: Annotated[f.Tokens | None, Harmless] = None
    daily_usd: Annotated[f.Amount | None, Harmless] = None
    reserve: Annotated[f.Percentage | None, Harmless] = None  # of each usage window
    price_in: Annotated[f.Amount | None, Harmless] = None  # for a million tokens
    price_out: Annotated[f.Amount | None, Harmless] = None
    cooldown_until: Annotated[f.Moment | None, Harmless] = None
    enabled: Annotated[f.Switch, Harmless] = True

    @classmethod
    def read(cls, properties: Mapping[str, Any]) -> tuple[Self | None, str | None]:
        """Takes an invalid `reserve` as the largest, so that a typo cannot spend what it kept."""
        note, problem = super().read(properties)
        if note and note.reserve is None and properties.get("reserve") not in (None, "", []):
            note = note.model_copy(update={"reserve": 100})
        return note, problem


def _one_spelling(status: str) -> str:
    return "cancelled" if status == "canceled" else status


NoteStatus = Annotated[f.Word, AfterValidator(_one_spelling)]


def _unless_off(schedule: str) -> str:
    return "" if f.word(schedule) in ("false", "no", "none", "never", "off") else schedule


class StatusSource(StrEnum):
    """Why we set a task's status to `queued` or `approved`. Both statuses are ambiguous alone."""

    READY = "ready"  # `queued` stands for the person's `ready`, which must still be acted on
    APPROVE_BOX = "approve-box"  # `approved` only mirrors the report's box, and goes with its tick
    OTHER = "other"


class Task(Classified):
    """A task note."""

    id: f.TaskId | None = None
    title: f.Title = ""  # used in place of the file's name
    status: NoteStatus = "draft"
    role: f.Word = "implement"
    scope: f.Globs = ()
    depends_on: f.Links = ()
    assigned_to: f.Link = ""
    priority: f.Priority = 3
    not_before: f.Moment | None = None
    scheduled: f.Moment | None = None  # the name that TaskNotes gives to `not_before`
    repeat: Annotated[f.FreeText, AfterValidator(_unless_off)] = ""  # a schedule
    only_if: f.Lines = ()  # commands that must succeed for a run to be made
    next_run: f.FreeText = ""  # we write these two, so no value in them is an error
    last_due: f.FreeText = ""
    feedback: f.FreeText = ""
    max_minutes: f.MinuteCount | None = None
    max_turns: f.Count | None = None
    max_tokens: f.Tokens | None = None
    max_usd: f.Amount | None = None
    auto_effort: f.Switch = True
    stack: f.Switch | None = None
    network: Network = "open"  # it cannot loosen the project's
    race: Annotated[f.Count, Field(le=8)] = 1
    review: Annotated[Literal["panel", "person"], f.AsWord] = "person"
    review_rounds: f.Count = 3
    plan: f.Link = ""
    step: f.Text = ""  # "plan id/key", if planning made it
    planned: f.Text = ""  # a digest of what planning wrote, which shows whether it was edited
    defect: Annotated[tuple[f.FreeText, ...], BeforeValidator(f.listed)] = ()
    reverts: f.Link = ""
    output: f.WholeNote = ""  # the note that it writes, in place of a commit
    imported_issue: f.Text = ""  # the address of the issue whose text it quotes
    issue_state: f.Word = "open"  # or edited, closed or gone
    attempt: f.Number = 0
    commit: f.Text = ""
    output_digest: f.Text = ""  # as `commit`, for a task with `output`
    status_source: Annotated[StatusSource, f.AsWord] = StatusSource.OTHER

    @property
    def is_idle(self) -> bool:
        """True if it runs only on quota that would otherwise expire."""
        return self.priority == f.IDLE

    @classmethod
    def read(cls, properties: Mapping[str, Any]) -> tuple[Self | None, str | None]:
        return super().read(as_ours(properties))

    @property
    def earliest_start(self) -> float:
        """The time before which it does not start, or 0."""
        return max(self.not_before or 0, self.scheduled or 0)

    @model_validator(mode="before")
    @classmethod
    def _migrate_status_source(cls, given: Any) -> Any:
        """Fills in `status_source` for a note that an earlier version wrote."""
        if "status_source" in given:
            return given
        source = earlier_versions.status_source(str(given.get("why")))
        return given | {"status_source": source} if source else given


class Metered(Classified):
    """The record of a call to an executor."""

    executor: f.Text = ""
    started: f.Moment | None = None
    tokens_in: f.Tokens | None = None
    tokens_out: f.Tokens | None = None
    cost_usd: f.Amount | None = None
    seconds: f.Amount = 0


class PaidCall(Metered):
    """One call to a model, stored as a line in a `calls` property."""

    outcome: f.Word = "done"

    def as_line(self) -> str:
        values = (getattr(self, name) for name in _COLUMNS)
        return " | ".join("?" if value is None else str(value) for value in values)


_COLUMNS = ("executor", "outcome", "tokens_in", "tokens_out", "cost_usd", "seconds")


def _call(line: Any) -> Any:
    """Parses one line of `calls`. Properties are flat, so a call cannot be a mapping."""
    cells = [cell.strip() for cell in str(line).rsplit("|", len(_COLUMNS) - 1)]
    if len(cells) != len(_COLUMNS):
        raise ValueError(f"a call is {' | '.join(_COLUMNS)}")
    return {name: cell for name, cell in zip(_COLUMNS, cells, strict=True) if cell != "?"}


Calls = Annotated[
    tuple[Annotated[PaidCall, BeforeValidator(_call)], ...], BeforeValidator(f.listed)
]


class Report(Metered):
    """The report of one attempt at a task."""

    task_id: f.TaskId
    attempt: f.Count
    outcome: Annotated[Outcome, f.AsWord]
    task: f.Link = ""
    cause: Annotated[Cause, f.AsWord] = "ready"
    commit: f.Text = ""
    output_digest: f.Text = ""  # of the note that it proposes, in place of a commit
    output: f.Link = ""  # that note, once it is written
    why: f.FreeText = ""
    verdict: Annotated[Verdict, f.AsWord] | None = None
    decided: f.Moment | None = None  # when it merged
    role: f.Word = "implement"
    lines: f.Number = 0  # added and removed
    size: f.FreeText = ""  # the files and lines, in words
    flagged: f.Switch = True
    unchanged: f.Switch = False  # a run of a repeating task found nothing to change
    problems: f.Lines = ()  # a short label for each finding that turns the headline red
    warnings: f.Lines = ()  # and for each that turns it amber
    proof: Annotated[Proof, f.AsWord] | None = None
    proof_due: f.Switch = False  # the gates have yet to run without the change
    proof_says: f.FreeText = ""  # what the proof shows, in one sentence
    decisions: f.Links = ()  # these two are what its brief held
    lessons: f.Links = ()
    lesson: f.FreeText = ""  # one that the executor proposes
    lesson_scope: f.Globs = ()  # the folders that the attempt changed, if the task has no scope
    needs_scope: f.Globs = ()  # what the executor asks to have added to the task's scope
    follow_ups: f.Lines = ()  # the titles of the executor's follow-ups that have a task
    learnt: f.Words = ()  # has a word once its lesson has been dealt with
    defects: Annotated[tuple[f.Moment, ...], BeforeValidator(f.listed)] = ()
    defect_texts: Annotated[tuple[f.FreeText, ...], BeforeValidator(f.listed)] = ()
    retries: f.Number = 0  # how often the attempt was taken up again after an outage
    asked_for: f.FreeText = ""  # the start of the rejection's feedback that it was given
    passed_gates: f.Lines = ()
    failed_gate: f.FreeText = ""  # the command of the first gate that failed
    failed_gate_output: f.FreeText = ""  # the last line that it printed
    gated_by: f.Text = ""  # a digest of the settings under which a gate failed on the base
    stacked_on: f.Lines = ()  # "id commit", of dependencies that had not merged
    follow_up: f.Link = ""  # the draft task made from what was typed beside Approve
    followed_up: f.Lines = ()  # the receipts of that text
    redirected: f.Switch = False  # feedback came while it ran
    pull_request: f.Text = ""
    branch_prefix: f.BranchPrefix = DEFAULT_BRANCH_PREFIX  # of the task's branch
    picked: f.Text = ""  # the executor whose entry in a race the person chose
    raced: f.Lines = ()  # "executor | outcome | commit", the one under review first
    no_winner: f.Switch = False  # no judge ranked the entries of its race
    scores: f.Lines = ()  # "seat | what it said", of a panel
    calls: Calls = ()  # those of race entries, judges and seats
    reviewer: f.Text = ""
    review_tokens_in: f.Tokens | None = None
    review_tokens_out: f.Tokens | None = None
    review_cost_usd: f.Amount | None = None
    review_seconds: f.Amount = 0
    opinion: f.Word = ""
    given: f.Lines = ()  # a receipt for each answer or feedback that this attempt was handed

    @property
    def revision(self) -> str:
        """What a verdict on it is about: its commit, or the digest of the note that it proposes."""
        return self.commit or self.output_digest

    @property
    def author(self) -> str:
        return self.executor or self.picked

    @property
    def stack(self) -> tuple[tuple[str, str], ...]:
        return tuple(line.partition(" ")[::2] for line in self.stacked_on)

    @property
    def entries(self) -> list[list[str]]:
        return [cells for line in self.raced if len(cells := line.rsplit(" | ", 2)) == 3]


class Question(Classified):
    """A question in the inbox."""

    task_id: f.TaskId
    attempt: f.Count
    task: f.Link = ""
    status: f.Word = "open"
    answer: f.FreeText = ""
    decision: f.Link = ""  # made from its answer
    remembered: f.Text = ""  # the receipt of that answer
