"""Works out when a finished task moves to its project's archive."""

from datetime import datetime, timedelta

from vault_council._core.facts import ProjectFacts, TaskFacts
from vault_council._notes.other_tools.ownership import has_their_status
from vault_kit.links import fold

ARCHIVE = "Archive"


def archive_at(task: TaskFacts, project: ProjectFacts) -> float | None:
    """Returns the time at which the task is archived, or None if it never will be.

    The time is rounded up to midnight, so that a day's tasks move together. With
    `archive_after: 0`, it is the time at which the task ended.
    """
    days, latest = project.settings.archive_after, task.latest
    if days is None or not (task.note and latest) or f"/{fold(ARCHIVE)}/" in fold(task.page.path):
        return None
    if task.note.status not in ("merged", "cancelled") or latest.report.verdict is None:
        return None
    if task.note.id != task.id:
        return None  # in the archive, only its id would show that it is a task
    if task.has_copies:
        return None  # a copy that has no id is recognised by the original's place
    if task.is_elsewhere and has_their_status(task.page.properties):
        return None  # the other tool would lose it
    ended = latest.report.decided or latest.report.started or 0
    if not days:
        return ended
    day = datetime.fromtimestamp(ended + min(days, 100_000) * 86_400) + timedelta(days=1)
    return day.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
