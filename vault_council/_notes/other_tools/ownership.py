"""Recognises another tool's task, and tells which of its properties belong to that tool."""

import posixpath
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from vault_council._notes.fields import ID_PATTERN, listed, one, word
from vault_council._notes.other_tools.their_status import DONE, NOT_BEGUN, status_word
from vault_council._notes.statuses import PERSON_STATUSES, PRODUCT_STATUSES

NoteProperties = Mapping[str, Any]

_NUMBERED_BY_US = re.compile(r"[TPM]-\d{3,}")
_LABEL = "council"


def is_backlog_task(properties: NoteProperties) -> bool:
    """Tells whether a note has the properties that Backlog.md writes in every task."""
    has_values = all(properties.get(name) for name in ("id", "title", "created_date"))
    return has_values and "assignee" in properties and "labels" in properties


def is_other_tools_task(properties: NoteProperties) -> bool:
    """Tells whether a note looks like a task of Backlog.md or of TaskNotes."""
    if not properties.get("status"):
        return False
    is_stamped = "datecreated" in properties or "datemodified" in properties
    # Other plugins stamp every note so, but TaskNotes also gives each task a priority.
    is_by_tasknotes = is_stamped and "priority" in properties
    return is_backlog_task(properties) or is_by_tasknotes or "task" in _labels(properties)


def is_labelled_for_us(properties: NoteProperties) -> bool:
    """Tells whether another tool's task has the label or tag `council`.

    Backlog.md keeps a label when it saves a task, but drops the property `council`.
    """
    return is_other_tools_task(properties) and _LABEL in _labels(properties)


def has_backlog_label(properties: NoteProperties, label: str) -> bool:
    """Tells whether `labels` holds this one. It can stand for a property that would be dropped."""
    return "labels" in properties and label in _labels({"labels": properties["labels"]})


def their_id(properties: NoteProperties) -> str:
    """Returns the note's `id` if it is another tool's or cannot name a branch, or else "".

    Every Backlog.md project counts from 1, and uses the id of an archived task again.
    """
    id_ = _written_id(properties)
    if not id_ or _needs_council_id(properties):
        return id_
    if _has_been_ours_alone(properties):
        return ""
    if is_backlog_task(properties):
        return id_
    if _NUMBERED_BY_US.fullmatch(id_):
        return ""
    return id_ if is_other_tools_task(properties) and has_their_status(properties) else ""


def id_property(properties: NoteProperties) -> str:
    """Returns the name of the property that holds our id."""
    return "council_id" if their_id(properties) or properties.get("council_id") else "id"


def has_their_status(properties: NoteProperties) -> bool:
    """Tells whether `status` is another tool's, so that ours is in `council_status`."""
    status = status_word(properties.get("status"))
    if properties.get("council_status") or properties.get("status_seen") or status in NOT_BEGUN:
        return True
    if _has_been_ours_alone(properties):  # so any other word is a mistake, which `why` points out
        return status in (*DONE, "in-progress") and is_other_tools_task(properties)
    if is_backlog_task(properties):
        return True
    if not status:
        return False
    if _is_meant_as_ours(status):
        # TaskNotes may have been given a status such as `ready`. A note that was made here is
        # ours even so.
        is_numbered = _NUMBERED_BY_US.fullmatch(str(properties.get("id")))
        return "datecreated" in properties and "task" in _labels(properties) and not is_numbered
    return _needs_council_id(properties) or is_other_tools_task(properties)


def is_done_elsewhere(properties: NoteProperties) -> bool:
    """Tells whether the task is marked as done in the other tool."""
    return status_word(properties.get("status")) in DONE and has_their_status(properties)


def is_archived_elsewhere(path: str, properties: NoteProperties) -> bool:
    """Tells whether the other tool has archived the task, which leaves its status as it was."""
    if not has_their_status(properties):
        return False
    if is_backlog_task(properties):
        return posixpath.dirname(path).endswith("/archive/tasks")
    return "archived" in _labels(properties)


def has_their_priority(properties: NoteProperties) -> bool:
    """Tells whether `priority` is another tool's, so that a new one goes in `council_priority`."""
    return bool(properties.get("council_priority")) or has_their_status(properties)


def has_their_branch(properties: NoteProperties) -> bool:
    """Tells whether `branch` names something other than a task's branch, which ends in its id."""
    branch = str(properties.get("branch") or "")
    id_ = str(properties.get(id_property(properties)))
    return bool(branch) and not (branch.endswith(id_) or re.search(r"\bT-\d{3,}$", branch))


def _written_id(properties: NoteProperties) -> str:
    return str(one(properties.get("id")) or "").strip()


def _needs_council_id(properties: NoteProperties) -> bool:
    """Tells whether the note has a `council_id` already, or an `id` that cannot name a branch."""
    id_ = _written_id(properties)
    return bool(properties.get("council_id") or (id_ and not ID_PATTERN.fullmatch(id_)))


def _has_been_ours_alone(properties: NoteProperties) -> bool:
    """Tells whether we have written in the note, under our usual names.

    Earlier versions did that in every task, whichever tool had made it.
    """
    is_shared = any(name in properties for name in ("council_id", "council_status", "status_seen"))
    return bool(properties.get("council") and properties.get("why")) and not is_shared


def _is_meant_as_ours(status: str) -> bool:
    """Tells whether a status is one of ours, half of one, or a typo of one."""
    if status in PRODUCT_STATUSES or any(each.startswith(status) for each in PERSON_STATUSES):
        return True
    return bool(get_close_matches(status, PERSON_STATUSES, cutoff=0.8))


def _labels(properties: NoteProperties) -> set[str]:
    """Returns the tags and the labels. Unlike a tag, a label may have several words."""
    return _items(properties.get("tags"), r"[\w/-]+") | _items(properties.get("labels"), r"[^,#]+")


def _items(value: Any, pattern: str) -> set[str]:
    return {word(each) for item in listed(value) if item for each in re.findall(pattern, str(item))}
