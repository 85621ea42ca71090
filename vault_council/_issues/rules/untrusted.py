"""The marks on notes that hold an issue's text, or anything that a model made from it."""

from collections.abc import Iterator, Mapping

from vault_council._core.actions import Edit
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._issues.rules.issue import IssueAddress
from vault_kit import inert
from vault_kit.edit import NewValue
from vault_kit.properties import Value

IMPORTED = "imported_issue"  # on the issue's own task
DERIVED = "derived_from_issue"  # on any other note

_REMARKS = {
    "edited": "Its issue has been edited since. To fetch the new text, delete the quoted one.",
    "closed": "Its issue has been closed.",
    "gone": "Its issue has been deleted, or can no longer be read.",
}


def marked_issue(properties: Mapping[str, Value]) -> str:
    """Returns the address of the issue with which a note is marked, or "" if it has no mark."""
    if not (value := properties.get(IMPORTED) or properties.get(DERIVED)):
        return ""
    address = IssueAddress.first_in(str(value))
    return address.url if address else inert.line(str(value))  # a damaged mark still counts


def is_untrusted(work: WorkFacts, facts: Facts) -> bool:
    """Returns whether the work is marked as drawing on an issue, or is about to be."""
    is_due = any(mark.page.path == work.page.path for mark in facts.issue_marks)
    return is_due or bool(marked_issue(work.page.properties))


def own_issue(task: TaskFacts) -> IssueAddress | None:
    """Returns the issue that a task was imported from, and that its merge closes."""
    return IssueAddress.first_in(task.note.imported_issue) if task.note else None


def closing_line(task: TaskFacts) -> str:
    address = own_issue(task)
    return f"Closes {address.reference}" if address else ""


def remark_on_issue(task: TaskFacts, status: str) -> str:
    """Returns what a task's `why` says of its issue, with a space before it, or else ""."""
    if not (task.note and status not in ("merged", "cancelled")):
        return ""
    remarks = [_REMARKS.get(task.note.issue_state, "")] if task.note.imported_issue else []
    if status == "draft" and marked_issue(task.page.properties):
        remarks.append("Read it first, since it draws on a GitHub issue that anyone may write.")
    return "".join(f" {each}" for each in remarks if each)


def marking_edits(facts: Facts) -> Iterator[Edit]:
    """Yields the edits that mark work which draws on an issue, and the notes of marked tasks.

    `network` is written once, with the mark, so the person may delete it.
    """
    for mark in facts.issue_marks:
        changes: dict[str, NewValue] = {DERIVED: mark.url, "network": "restricted"}
        if mark.is_meeting:  # a vendor's web search does not go through the job's network
            changes["web"] = False
        yield Edit(mark.page, changes)
    for task in facts.live.values():
        if task.attempts and not task.frozen and (url := marked_issue(task.page.properties)):
            # With marks of their own, they stay untrusted after their task is deleted.
            for page in (*(a.page for a in task.attempts), *(q.page for q in task.questions)):
                if not marked_issue(page.properties):
                    yield Edit(page, {DERIVED: url})
