"""What this machine stores about a plan that is being split."""

from vault_council._calls.record import ProjectContext, Reply
from vault_council._knowledge.brief import BriefSources
from vault_council._notes.kinds import Executor
from vault_council._plans.rules.parse import Proposal
from vault_council._state.record import Record


class PlanRecord(Record):
    """A round of planning that is under way."""

    plan_id: str
    number: int
    began: float
    site: ProjectContext
    executor: str = ""
    settings: Executor | None = None
    prompt: str = ""
    given: BriefSources = BriefSources()
    overlap: bool = False
    existing: tuple[str, ...] = ()  # the keys of its tasks

    job: str = ""
    stop: bool = False
    outcome: str = "running"
    why: str = ""
    replies: tuple[Reply, ...] = ()
    proposal: Proposal = Proposal()
