"""Limits which notes are searched for a project, since the rest of a vault is private."""

from vault_council._core.summaries import TaskSummaries
from vault_council._notes.catalog import Catalog
from vault_kit.index import Index

_ONLY_VIEWS = ("view", "dashboard", "notice", "dissent", "backfill")


def searchable(
    index: Index, catalog: Catalog, project: str, cached: TaskSummaries | None
) -> set[str]:
    """Returns the notes in the project's folder and its `knowledge` folders, and its spec notes.

    The notes of summarised tasks are included only if their summaries are passed. A brief leaves
    them out, since there may be thousands.
    """
    folders = catalog.settings_of(project).knowledge
    paths = {path for path, owner in catalog.owners.items() if owner == project}
    paths |= {path for path, owner in catalog.specs.items() if owner in (None, project)}
    if cached:
        paths |= cached.paths_in(project)
    paths.update(*map(index.under, folders))
    paths -= {path for path in indexed(index, paths) if catalog.kind_of(path) in _ONLY_VIEWS}
    return paths


def indexed(index: Index, paths: set[str]) -> set[str]:
    """Returns the paths that have an entry in the index.

    Only those can have a kind or a privacy class. Search drops any other that turns out to.
    """
    return index.entries.keys() & paths
