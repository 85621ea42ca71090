"""A vault is private: these are the only notes that are searched for a project."""

from vault_council._core.summaries import TaskSummaries
from vault_council._notes.catalog import Catalog
from vault_kit.index import Index

_ONLY_VIEWS = ("view", "dashboard", "notice", "dissent", "backfill")


def searchable(
    index: Index, catalog: Catalog, project: str, resting: TaskSummaries | None
) -> set[str]:
    """Those in its folder, in its `knowledge` folders, and its spec notes.

    A brief does without the notes of `resting` tasks, which may be thousands.
    """
    folders = catalog.settings_of(project).knowledge
    paths = {path for path, owner in catalog.owners.items() if owner == project}
    paths |= {path for path, owner in catalog.specs.items() if owner in (None, project)}
    if resting:
        paths |= resting.paths_in(project)
    paths.update(*map(index.under, folders))
    paths -= {path for path in entered(index, paths) if catalog.kind_of(path) in _ONLY_VIEWS}
    return paths


def entered(index: Index, paths: set[str]) -> set[str]:
    """Only these can have a kind or a privacy class. Search drops any other that proves to."""
    return index.entries.keys() & paths
