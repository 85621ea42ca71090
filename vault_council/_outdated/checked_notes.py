"""Chooses the notes that are checked: those that describe the code as it is meant to be now."""

from vault_council._knowledge.search_scope import searchable
from vault_council._notes.catalog import Catalog
from vault_council._notes.knowledge_kinds import Plan
from vault_kit.index import Index

_DESCRIBING_KINDS = (None, "decision", "lesson", "plan")


def checked_notes(index: Index, catalog: Catalog, project: str) -> list[str]:
    """Returns the paths of a project's notes, with its decisions first.

    Tasks, reports, and plans that have been split are left out, since they record past work.
    """
    paths = searchable(index, catalog, project, cached=None)
    paths -= {catalog.project_notes[project].path}
    paths -= {each.path for each in catalog.of(Plan) if each.note and each.note.id}
    describing = (path for path in paths if catalog.kind_of(path) in _DESCRIBING_KINDS)
    return sorted(describing, key=lambda path: (catalog.kind_of(path) != "decision", path))
