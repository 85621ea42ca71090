"""The facts about a repeating task. A due time is a reading of the local clock, with no zone."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class RepeatProgress:
    """How far a schedule has got. The machine stores it, since sync can restore an older note."""

    schedule: str  # the text of `repeat`
    anchor: datetime  # intervals count from this
    after: datetime  # only later due times count
    last_due: datetime | None = None  # the latest that has had its run, or was skipped
    runs_that_day: int = 0  # how many were made for the date of `last_due`
    has_open_run: bool = False
    run_id: str = ""  # of that run, by which it is known while its note is away
    skipped: str = ""  # why `last_due` had no run
    needs_fixing: bool = False  # it was skipped because `only_if` could not be run


@dataclass(frozen=True)
class ConditionResult:
    """How the commands of `only_if` ended."""

    failure: str = ""  # a clause; empty if they succeeded
    needs_fixing: bool = False  # the failure does not mean that there is nothing to do


@dataclass(frozen=True)
class ConditionRun:
    """A run of `only_if` that this machine has begun, and not yet acted on."""

    project: str
    due: datetime
    commands: tuple[str, ...]
    job_running: bool = False
    stopping: bool = False
    result: ConditionResult | None = None


@dataclass(frozen=True)
class RepeatFacts:
    """What this machine knows of a repeating task, whose note may be gone."""

    progress: RepeatProgress | None = None
    condition: ConditionRun | None = None
    is_allowed: bool = True  # its `only_if`
    busy: bool = False
    retry_at: float = 0  # after its last action failed
