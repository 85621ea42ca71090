"""The notes of earlier work that make one executor trusted, as `merge: auto` requires."""

from vault_kit.edit import new_note

TRUSTED = "cloud"
APPROVALS_FOR_TRUST = 3
EARLIER = "Earlier"  # begins the name of each of these notes; the person leaves them alone


def earlier_work(project):
    """Yields the path and the text of a task that merged three times, and of its reports."""
    task = {"council": "task", "id": "T-001", "status": "merged", "attempt": APPROVALS_FOR_TRUST}
    yield f"{project}/Tasks/{EARLIER}.md", new_note(task, "It is done.")
    for attempt in range(1, APPROVALS_FOR_TRUST + 1):
        report = {
            "council": "report",
            "task_id": "T-001",
            "attempt": attempt,
            "executor": TRUSTED,
            "cause": "ready",
            "outcome": "done",
            "verdict": "merged",
            "started": "2027-01-01T09:00:00",
        }
        yield f"{project}/Reports/{EARLIER} {attempt}.md", new_note(report, "")
