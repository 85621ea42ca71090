"""Turns the fields of a Tasks plugin line into the properties of a task note."""

from vault_kit.task_line import TaskLine

LINE_PROPERTIES = ("priority", "due", "not_before")
# The plugin ranks a line with no priority below `medium`. Its `lowest` is still meant to be done,
# so it is not `idle`.
_PRIORITIES = {
    "highest": "urgent",
    "high": "high",
    "medium": "normal",
    "low": "low",
    "lowest": "low",
}


def properties_of_line(line: TaskLine) -> dict[str, str | None]:
    """Returns a value for each of `LINE_PROPERTIES`, which is None if the line does not set it.

    An unknown priority or date is passed on as typed, so that the task's `why` names it. Only the
    caller knows which notes the ids in `line.waits_for` stand for.
    """
    fields = {name: value for name, value in line.fields.items() if value}
    priority = fields.get("priority", "").lower()
    starts = [fields[name] for name in ("start", "scheduled") if name in fields]
    return {
        "priority": _PRIORITIES.get(priority, priority) or None,
        "due": fields.get("due"),
        "not_before": max(starts, default=None),
    }
