"""Lists what waits for the user, in words that are safe to send off this machine."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vault_council._core.actions import RoundPlan
from vault_council._core.user_input import answer_to
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings.rules.lifecycle import open_questions
from vault_council._notes.fields import may_see
from vault_council._reporting.rules.overview import overview
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.inert import printable
from vault_kit.links import title_of

_PHRASE_BY_STATUS = {
    "blocked": "has a question",
    "review": "is ready for review",
    "failed": "has failed",
}
_TITLE_LENGTH = 60


@dataclass(frozen=True)
class Need:
    """One thing that waits for the user, such as a question or a review."""

    key: str  # the same for as long as it is the same need
    text: str
    path: str  # the note to open


def needs(
    vault: Vault, snapshot: Snapshot, decision: RoundPlan, of: Collection[str]
) -> Iterator[Need]:
    """Yields the needs in the projects `of`, leaving out names and paths that are local-only."""
    facts, privacy_filter = snapshot.facts, PrivacyFilter(vault.index, snapshot.facts, "internal")
    for item in overview(facts, decision, of).needs_you:
        plan = facts.plans.get(item.id)
        if not (work := plan or facts.tasks.get(item.id)):
            continue
        privacy = (
            plan.privacy if plan else privacy_filter.class_of(item.path, dict(work.page.properties))
        )
        if may_see(privacy_filter.clearance, privacy):
            title = printable(" ".join(title_of(item.path).split()))[:_TITLE_LENGTH]
            name, path = f'{item.id} "{title}"', item.act_in or item.path
        else:
            name = f"A local-only {'plan' if plan else 'task'}"
            path = board_of(snapshot, work.project)
        yield Need(
            f"{item.id} {work.started} {item.status}",
            f"{name} {_PHRASE_BY_STATUS[item.status]}",
            path,
        )
    for meeting in (each for each in facts.meetings.values() if each.project in of):
        for asked in open_questions(meeting):
            if not answer_to(asked).text:
                text = f"The meeting {meeting.id} has a question"
                yield Need(asked.page.path, text, board_of(snapshot, meeting.project))
    # The names and texts of inbox notes are left out, since they may be about a private task.
    for project, entry in (*snapshot.catalog.notices, *snapshot.catalog.dissents):
        if project in of and entry.properties.get("status") == "open":
            yield Need(entry.path, "A note waits in the inbox", board_of(snapshot, project))


def board_of(snapshot: Snapshot, project: str) -> str:
    """Returns the path of the project's board."""
    return f"{snapshot.catalog.folder_of(project)}/Board.md"
