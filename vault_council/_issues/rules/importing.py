"""Decides which issues become tasks, and what is noted on the tasks that exist."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from vault_council._core.facts import Facts, TaskFacts
from vault_council._issues.rules.issue import GitHubAnswer, Issue, IssueAddress, NoSuchIssue
from vault_council._issues.rules.text import address_as_name, label_of, note_name
from vault_council._issues.rules.untrusted import IMPORTED
from vault_council._tasks.rules.lifecycle import is_merged, is_running, status_asked_for
from vault_kit.edit import NewValue
from vault_kit.links import file_name

# Gitea, Bitbucket and Sentry have addresses of the same form, which are ordinary links.
_GITHUB_HOST = re.compile(r"\b(github|ghe)\b")
_ID = re.compile(r"\(id (\d+)\)")


@dataclass(frozen=True)
class ImportedTask:
    """A note that names an issue as its source, wherever it is in the vault."""

    path: str
    project: str | None  # None outside the projects' folders
    address: IssueAddress
    status: str = "draft"
    state: str = "open"
    digest: str = ""  # of the text that it quotes
    has_started: bool = False

    @property
    def is_over(self) -> bool:
        return self.status in ("merged", "cancelled", "canceled")

    @property
    def is_watched(self) -> bool:
        """Whether its issue is asked about even without the label. A reopened one is listed."""
        return not self.is_over and self.state not in ("closed", "gone")


@dataclass(frozen=True)
class Ledger:
    """The issues that have ever been imported, which outlast their tasks."""

    addresses: frozenset[IssueAddress] = frozenset()
    by_id: Mapping[tuple[str, int], IssueAddress] = field(default_factory=dict)  # host and id

    @classmethod
    def parse(cls, text: str) -> "Ledger":
        rows = [(at, line) for line in text.splitlines() if (at := IssueAddress.first_in(line))]
        by_id = {(at.host, int(found[1])): at for at, line in rows if (found := _ID.search(line))}
        return cls(frozenset(at for at, _ in rows), by_id)

    def first_address(self, issue: Issue) -> IssueAddress | None:
        """Returns where the issue was when it was imported. Its repository may have a new name."""
        return self.by_id.get((issue.address.host, issue.id))

    def has(self, issue: Issue) -> bool:
        return issue.address in self.addresses or self.first_address(issue) is not None

    def lines_for(self, issues: Iterable[Issue]) -> str:
        """Returns the lines to append, for those of the issues that it lacks."""
        new = (f"- {each.address.url} (id {each.id})\n" for each in issues if not self.has(each))
        return "".join(dict.fromkeys(new))


def address_to_expand(task: TaskFacts, facts: Facts) -> IssueAddress | None:
    """Returns the address that is all the task says, if its issue is to be fetched.

    A task that has run is left as it is, unless it was imported and its quote has been deleted.
    """
    if not (task.outline.issue_url and task.note) or task.frozen:
        return None
    if is_running(task) or is_merged(task) or status_asked_for(task) == "cancelled":
        return None
    if task.started and not task.note.imported_issue:
        return None
    address = IssueAddress.first_in(task.outline.issue_url)
    uses_github = task.note.imported_issue or facts.projects[task.project].settings.issues_label
    return address if address and (uses_github or _GITHUB_HOST.search(address.host)) else None


def by_address(answer: GitHubAnswer) -> dict[IssueAddress, Issue | NoSuchIssue]:
    """Returns all that the answer says. An issue that has moved is under its old address too."""
    return {**{each.address: each for each in answer.labelled}, **answer.asked}


def issues_with_tasks(answer: GitHubAnswer, tasks: Sequence[ImportedTask]) -> list[Issue]:
    """Returns the issues in the answer that have a task, even if under an earlier address."""
    taken = {each.address for each in tasks}
    found = by_address(answer).items()
    return [issue for address, issue in found if address in taken and isinstance(issue, Issue)]


def new_issues(answer: GitHubAnswer, tasks: Sequence[ImportedTask], ledger: Ledger) -> list[Issue]:
    """Returns the labelled issues that have never had a task."""
    taken = {each.address for each in issues_with_tasks(answer, tasks)}
    return [each for each in answer.labelled if not (each.address in taken or ledger.has(each))]


def import_properties(issue: Issue) -> dict[str, NewValue]:
    """Returns the properties of a task that has just been given an issue's text."""
    return {
        "status": "draft",  # even if it was ready, since the person has not seen this text
        IMPORTED: issue.address.url,
        "issue_state": "open" if issue.is_open else "closed",
        "issue_digest": issue.digest,
        "network": "restricted",
    }


def expansion_properties(task: TaskFacts, issue: Issue) -> dict[str, NewValue]:
    """Returns the properties of a task that held only the issue's address until now."""
    # Under `capture: ready`, the line that it was made from would set it to ready again.
    changes = import_properties(issue) | {"status_source": None, "ready_by_line": None}
    is_unnamed = address_as_name(task.title) or task.title == file_name(label_of(issue.address))
    if is_unnamed and not task.page.properties.get("title"):
        changes["title"] = note_name(issue)  # it becomes the subject of the merge
    return changes


def noted_changes(task: ImportedTask, issue: Issue | NoSuchIssue) -> dict[str, NewValue]:
    """Returns the properties that tell of an edit or a closing. The quoted text never changes.

    A waiting task becomes a draft when its issue closes. Set to ready again, it runs.
    """
    changes: dict[str, NewValue] = {}
    if isinstance(issue, Issue) and issue.address != task.address:
        changes[IMPORTED] = issue.address.url
    if (state := _state(task, issue)) != task.state:
        changes["issue_state"] = state
        is_waiting = task.status in ("ready", "queued") and not task.has_started
        if state in ("closed", "gone") and is_waiting:
            changes |= {"status": "draft", "status_source": None}
    return {} if task.is_over else changes


def _state(task: ImportedTask, issue: Issue | NoSuchIssue) -> str:
    if isinstance(issue, NoSuchIssue):
        return "gone"
    if not issue.is_open:
        return "closed"
    return "edited" if task.digest not in ("", issue.digest) else "open"
