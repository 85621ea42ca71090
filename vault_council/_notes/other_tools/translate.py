"""Translates between a note's properties as they stand and as we know them."""

from typing import Any

from vault_council._notes import fields
from vault_council._notes.other_tools import ownership
from vault_council._notes.other_tools.dependencies import their_dependencies
from vault_council._notes.other_tools.ownership import NoteProperties
from vault_council._notes.other_tools.their_status import our_status, status_word
from vault_kit.edit import Changes, NewValue, set_properties
from vault_kit.note import parse


def with_our_id(properties: NoteProperties) -> dict[str, Any]:
    """Returns the properties with `id` set to our id, which is None if the note has none yet."""
    return {**properties, "id": properties.get(ownership.id_property(properties))}


def as_ours(properties: NoteProperties) -> dict[str, Any]:
    """Returns a task's properties as they would be if no other tool had a part in the note."""
    ours = with_our_id(properties)
    if ownership.has_their_status(properties):
        ours["status"] = our_status(properties)
    if ownership.has_backlog_label(properties, "restricted"):
        ours["network"] = "restricted"
    if properties.get("council_priority") or has_unknown_priority(properties):
        ours["priority"] = properties.get("council_priority")
    if theirs := their_dependencies(properties):
        own = fields.read_as(fields.Links, properties.get("depends_on"))
        if own is not None:  # or else its fault is reported
            ours["depends_on"] = list(dict.fromkeys([*own, *(each.name for each in theirs)]))
    return ours


def has_unknown_priority(properties: NoteProperties) -> bool:
    """Tells whether `priority` is one that the person has added to the other tool."""
    priority = properties.get("priority")
    if not priority or properties.get("council_priority"):
        return False
    is_theirs = ownership.has_their_status(properties)
    return is_theirs and fields.read_as(fields.Priority, priority) is None


def status_for_a_person(status: str, properties: NoteProperties) -> str:
    """Returns our status as its note and the lists show it.

    To the rules, a task that was done in the other tool and never ran here is a cancelled one.
    """
    is_closed_unrun = status == "cancelled" and not properties.get("attempt")
    return "done" if is_closed_unrun and ownership.is_done_elsewhere(properties) else status


def task_changes(properties: NoteProperties, changes: Changes) -> dict[str, NewValue]:
    """Returns changes to a task's properties, under names that are ours to write in this note."""
    names = {"id": ownership.id_property(properties)}
    seen: dict[str, NewValue] = {}
    if "status" in changes and ownership.has_their_status(properties):
        names["status"] = "council_status"
        seen["status_seen"] = status_word(properties.get("status")) or "none"
        if changes["status"] == "cancelled" and not changes.get("attempt"):
            changes = {**changes, "status": status_for_a_person("cancelled", properties)}
    if "priority" in changes and ownership.has_their_priority(properties):
        names["priority"] = "council_priority"
    if ownership.has_their_branch(properties):
        names["branch"] = "council_branch"
    return {names.get(name, name): value for name, value in changes.items()} | seen


def set_task_properties(text: str, changes: Changes) -> str:
    """Works like `set_properties`, but keeps the values that another tool owns."""
    return set_properties(text, task_changes(parse(text).properties, changes))
