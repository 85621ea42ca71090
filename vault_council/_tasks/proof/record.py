"""What this machine stores about a proof that is under way, or has yet to be written down."""

from enum import StrEnum

from vault_council._calls.record import ProjectContext
from vault_council._calls.wait_for_jobs import AwaitedJob
from vault_council._state.record import Record


class ProofEnding(StrEnum):
    """How a proof ended. Several endings share the value `inconclusive`."""

    FAILED = "failed"
    PASSED = "passed"
    ONLY_TESTS = "only-tests"  # there is no other change to leave out
    NO_TESTS = "no-tests"
    NO_GATES = "no-gates"
    BASE_FAILED = "base-failed"
    SETUP_FAILED = "setup-failed"
    CUT_OFF = "cut-off"
    UNSTABLE = "unstable"
    ERROR = "error"
    OUTDATED = "outdated"  # the commit is no longer on offer


class ProofResult(Record):
    """All that a report says about its proof."""

    ending: ProofEnding
    tests: tuple[str, ...] = ()
    expects_failure: bool = False  # the change adds lines to tests, and also changes code
    command: str = ""  # the one that failed
    output: str = ""  # what it printed, or our own error


class ProofRecord(Record):
    """The proof of one attempt's commit."""

    task_id: str
    attempt: int
    commit: str
    context: ProjectContext
    began: float
    fork: str = ""  # where the commit left the base
    awaited: tuple[AwaitedJob, ...] = ()
    stopping: bool = False
    error: str = ""  # our own trouble, for which it is stopping
    result: ProofResult | None = None

    @property
    def jobs(self) -> list[str]:
        """Returns the keys of the jobs that it is waiting for."""
        return [job.key for job in self.awaited]
