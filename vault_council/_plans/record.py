"""What this machine stores about a plan that is being split."""

from pydantic import Field

from vault_council._calls.record import ProjectContext, Reply
from vault_council._knowledge.brief import BriefSources
from vault_council._notes.kinds import Executor
from vault_council._plans.rules.split_reply import Proposal
from vault_council._state.record import Record


class PlanRecord(Record):
    """A round of planning that is under way."""

    plan_id: str
    number: int
    began: float
    context: ProjectContext = Field(alias="site")
    executor: str = ""
    settings: Executor | None = None
    prompt: str = ""
    given: BriefSources = BriefSources()
    overlap: bool = False
    existing: tuple[str, ...] = ()  # the keys of its tasks

    job: str = ""  # the one that it waits for
    other_jobs: tuple[str, ...] = ()  # if it waits for a slot, the jobs that hold the others
    stop: bool = False
    outcome: str = "running"
    why: str = ""
    replies: tuple[Reply, ...] = ()
    proposal: Proposal = Proposal()
    remarks: str = ""  # what the planner wrote besides its proposal

    @property
    def jobs(self) -> tuple[str, ...]:
        """The keys of the jobs of which any one, by ending, lets the split go on."""
        return self.job, *self.other_jobs
