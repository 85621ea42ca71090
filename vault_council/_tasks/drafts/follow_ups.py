"""Files the follow-ups that an executor proposes as draft tasks."""

from dataclasses import dataclass
from enum import Enum, auto

from vault_council._core.call_outcome import FollowUp
from vault_council._core.facts import TaskFacts
from vault_council._core.network import inherited_network
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.filing import Draft, file_draft, find_filed
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.same_work import is_same_work
from vault_kit import inert
from vault_kit.edit import Changes

MAX_FOR_AN_ATTEMPT = 5
MAX_FOR_A_TASK = 10


class Filing(Enum):
    """What became of a follow-up."""

    HAS_TASK = auto()
    DELETED = auto()  # an earlier attempt proposed it, and the person has deleted that draft
    TOO_MANY = auto()


@dataclass(frozen=True)
class FiledFollowUp:
    """A follow-up, and the task that stands for it if there is one."""

    follow_up: FollowUp
    name: str  # as its draft has it, or would
    filing: Filing
    path: str = ""


def file_proposals(
    vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord
) -> list[FiledFollowUp]:
    """Writes a draft for each follow-up that has no task yet, up to the limits. Safe to repeat."""
    reports = (each.report for each in task.attempts if each.report.attempt < run.number)
    earlier = {inert.without_gaps(name) for report in reports for name in report.follow_ups}
    room = min(MAX_FOR_AN_ATTEMPT, MAX_FOR_A_TASK - len(earlier))
    filed: list[FiledFollowUp] = []
    for follow_up in run.findings.follow_ups:
        body = render("notes/follow-up.md", follow_up=follow_up, task=task.page.path, run=run)
        network = inherited_network(task.note)
        draft = Draft(
            follow_up.title, body, task.page.path, run.context.privacy, properties=network
        )
        if any(is_same_work(draft.name, each.name) for each in filed):
            continue
        if any(is_same_work(draft.name, name) for name in earlier):
            path = find_filed(vault, folder, draft) or ""
            filing = Filing.HAS_TASK if path else Filing.DELETED
        elif room > 0:
            # It takes room even if its task exists, since a crash may have come after writing that.
            path, filing, room = file_draft(vault, folder, draft), Filing.HAS_TASK, room - 1
        else:
            path, filing = "", Filing.TOO_MANY
        filed.append(FiledFollowUp(follow_up, draft.name, filing, path))
    return filed


def follow_up_properties(filed: list[FiledFollowUp]) -> Changes:
    """Returns the report's record of the follow-ups that have a task, for later attempts."""
    return {"follow_ups": [inert.line(each.name) for each in filed if each.path] or None}
