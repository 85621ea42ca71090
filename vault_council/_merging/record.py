"""What this machine stores about a merge in progress, and about a pull request."""

from pydantic import Field

from vault_council._calls.record import ProjectContext
from vault_council._core.facts import PullRequestFacts
from vault_council._git.merge_commits import Approved
from vault_council._state.record import Record
from vault_council._tasks.record import GateResult


class MergeRecord(Record):
    """A batch that is being landed; or one task of it that has failed."""

    commit: str  # the approved one of the task that it is filed under
    base: str
    context: ProjectContext = Field(alias="site")
    batch: tuple[Approved, ...]
    began: float = 0
    results: tuple[str, ...] = ()  # a commit for each of the first so many
    job: str = ""
    stale_at: float | None = None
    failure: str | None = None
    checks: tuple[GateResult, ...] = ()
    gate_inputs: str = ""  # a digest of the settings, variables and files, as it began
    has_passed_gates: bool = False  # the last result's files have, so only `after_merge` is due

    def is_of(self, other: "MergeRecord") -> bool:
        """True if both are the same merge. A harmless setting that changes makes no difference."""
        project, theirs = self.context.project, other.context.project
        alike = all(getattr(project, n) == getattr(theirs, n) for n in project.guarded_fields())
        if not (alike and (self.base, self.batch) == (other.base, other.batch)):
            return False
        # A summary that has since become local-only must not land with the commit that holds it.
        pairs = zip(self.batch, other.batch, strict=True)
        return all(now.summary or not built.summary for built, now in pairs)


class FlakyGatesRecord(Record):
    """The gates that were flaky when a task merged. It is kept until the task is released."""

    commit: str  # the approved one
    checks: tuple[GateResult, ...]


class PullRecord(Record):
    """A task's pull request, as it was last seen."""

    pull: PullRequestFacts | None = None
    taken: str = ""  # the branch to push, if the remote has someone else's of that name
