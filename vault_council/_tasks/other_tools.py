"""Finds the notes that other tools' dependencies name, and tells whether those are done."""

import posixpath
from functools import cached_property

from vault_council._notes.other_tools.dependencies import is_same_id
from vault_council._notes.other_tools.ownership import (
    is_done_elsewhere,
    is_other_tools_task,
    their_id,
)
from vault_council._notes.other_tools.their_status import status_word
from vault_kit.index import Index


class OtherToolsTasks:
    """Looks up other tools' tasks among the notes of one snapshot, whether they are ours or not."""

    def __init__(self, index: Index) -> None:
        self._entries = index.entries

    def path_of(self, id_: str, source: str) -> str | None:
        """Returns the note that has this id of another tool's, in or beside the source's folder.

        Such ids are unique only within a project. Backlog.md moves a task from `tasks` to
        `completed`. One that it has moved to `archive/tasks` counts only if no other has its id.
        """
        folder = posixpath.dirname(source)
        project = posixpath.dirname(folder)
        inside = f"{project}/" if project else ""
        paths = (p for p, each in self._ids if p.startswith(inside) and is_same_id(id_, each))
        return min(
            paths, key=lambda p: (posixpath.dirname(p) != folder, p.count("/"), p), default=None
        )

    def is_task(self, path: str) -> bool:
        entry = self._entries.get(path)
        return entry is not None and is_other_tools_task(entry.properties)

    def is_done(self, path: str, last_report: str | None) -> bool:
        """Tells whether the note is done in its own tool, with no work of ours left to merge.

        Work that was marked as done and then reverted is not done.
        """
        if (entry := self._entries.get(path)) is None:
            return False
        properties = entry.properties
        if not is_done_elsewhere(properties):
            return False
        if (report := self._entries.get(last_report or "")) is None:
            return not properties.get("attempt")
        is_cancelled = status_word(properties.get("council_status")) == "cancelled"
        return is_cancelled and status_word(report.properties.get("verdict")) != "reverted"

    @cached_property
    def _ids(self) -> list[tuple[str, str]]:
        return [
            (path, id_)
            for path, entry in self._entries.items()
            if _may_have_their_id(entry.properties_json) and (id_ := their_id(entry.properties))
        ]


def _may_have_their_id(properties_json: str) -> bool:
    """Rules out nearly all of our own notes, without the cost of parsing their properties."""
    if '"id": "T-' in properties_json:
        return '"created_date": ' in properties_json
    return '"id": ' in properties_json
