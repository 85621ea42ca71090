"""What this machine stores about a repeating task."""

from datetime import datetime

from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import AwaitedJob
from vault_council._core.repeat_facts import ConditionResult, RepeatProgress
from vault_council._state.record import Record


class ProgressRecord(Record):
    """How far a schedule has got. It outlasts the note, which sync may bring back."""

    progress: RepeatProgress


class ConditionRecord(Record):
    """A run of `only_if` that is under way, or whose result has yet to be acted on."""

    project: str
    due: datetime
    commands: tuple[str, ...]
    commit: str  # the tip of the base when it began
    context: ProjectContext
    began: float
    awaited: tuple[AwaitedJob, ...] = ()
    stopping: bool = False
    result: ConditionResult | None = None

    @property
    def jobs(self) -> list[str]:
        """Returns the keys of the jobs that it is waiting for."""
        return [job.key for job in self.awaited]
