"""Lets a note be a task of ours and of another tool, such as TaskNotes or Backlog.md, at once.

The other tool's values are never overwritten. Where it has a property of the same name as ours,
ours has the prefix `council_`. Only this package knows that: the rest of the code reads a note's
model, which `as_ours` fills, and writes through `task_changes`.
"""

from vault_council._notes.other_tools.translate import (
    as_ours,
    set_task_properties,
    task_changes,
    with_our_id,
)

__all__ = ["as_ours", "set_task_properties", "task_changes", "with_our_id"]
