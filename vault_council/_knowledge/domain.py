"""A vault is private: these are the only notes that are searched for a project."""

from vault_council._notes.catalog import Catalog, is_inside
from vault_kit._index import Index

_ONLY_VIEWS = ("view", "dashboard", "notice", "dissent", "backfill")


def searchable(index: Index, catalog: Catalog, project: str) -> set[str]:
    """Those in its folder, in its `knowledge` folders, and its spec notes."""
    folders = catalog.settings_of(project).knowledge
    paths = {path for path, owner in catalog.owners.items() if owner == project}
    paths |= {path for path, owner in catalog.specs.items() if owner in (None, project)}
    if "" in folders:
        paths |= index.entries.keys()
    elif folders:
        paths |= {path for path in index.entries if any(is_inside(path, each) for each in folders)}
    return {path for path in paths if catalog.kind_of(path) not in _ONLY_VIEWS}
