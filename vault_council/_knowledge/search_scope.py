"""Limits which notes are searched for a project, since the rest of a vault is private."""

from vault_council._core.summaries import TaskSummaries
from vault_council._issues.untrusted_notes import has_mark
from vault_council._knowledge.privacy import OUTPUT_OF, PrivacyFilter
from vault_council._notes.catalog import Catalog, is_inside
from vault_council._notes.fields import Privacy, may_see
from vault_council._plans.rules.parse import MAX_PLAN_CHARACTERS
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.links import fold

_ONLY_VIEWS = ("view", "dashboard", "notice", "dissent", "outdated", "backfill")
# Tasks, reports, questions and lessons are searchable too, but each is briefed only where it
# applies.
KNOWLEDGE_KINDS = (None, "plan", "decision")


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
    ours = [catalog.council_folder, *map(catalog.folder_of, catalog.project_notes)]
    for folder in folders:
        # Moving our folders into a listed one must not open one project's notes to another.
        moved_in = [each for each in ours if is_inside(each, folder)]
        if moved_in and fold(folder) != fold(catalog.council_folder):
            paths |= set(index.under(folder)).difference(*map(index.under, moved_in))
        else:
            paths.update(index.under(folder))
    paths -= {path for path in indexed(index, paths) if catalog.kind_of(path) in _ONLY_VIEWS}
    return paths


def knowledge_notes(index: Index, catalog: Catalog, project: str) -> set[str]:
    """Returns the searchable notes that are plans, decisions or the person's own, of any class."""
    paths = searchable(index, catalog, project, cached=None)
    paths.discard(catalog.project_notes[project].path)
    paths -= {each.path for each in catalog.executor_notes.values()}
    paths -= {
        path
        for path in indexed(index, paths)
        if catalog.kind_of(path) not in KNOWLEDGE_KINDS
        or is_huge_plan(index, catalog, path)
        or has_mark(index.entries[path])
    }
    return paths


def has_derived_class(catalog: Catalog, entry: Entry) -> bool:
    """Returns whether a note's privacy class may depend on another note."""
    has_source = any(f'"{name}"' in entry.properties_json for name in ("playbook", OUTPUT_OF))
    return has_source or catalog.kind_of(entry.path) is not None


def rankable(
    index: Index, catalog: Catalog, project: str, privacy_filter: PrivacyFilter, limit: Privacy
) -> set[str]:
    """Returns the notes that are ranked for a brief. None has a stricter class than `limit`."""

    def is_allowed(path: str) -> bool:
        entry = index.entries[path]
        is_plain = not ('"privacy"' in entry.properties_json or has_derived_class(catalog, entry))
        privacy = "internal" if is_plain else privacy_filter.class_of(path, entry.properties)
        return may_see(limit, privacy)

    paths = knowledge_notes(index, catalog, project)
    if not may_see(limit, "internal"):  # which is the class of a note that has no entry
        paths = indexed(index, paths)
    paths.difference_update([path for path in indexed(index, paths) if not is_allowed(path)])
    return paths


def is_huge_plan(index: Index, catalog: Catalog, path: str) -> bool:
    """Returns whether a note is a plan so long that parsing it would slow every brief."""
    if catalog.kind_of(path) != "plan":
        return False
    file = index.root / path
    return file.is_file() and file.stat().st_size > MAX_PLAN_CHARACTERS


def indexed(index: Index, paths: set[str]) -> set[str]:
    """Returns the paths that have an entry in the index.

    Only those can have a kind or a privacy class. Search drops any other that turns out to.
    """
    return index.entries.keys() & paths
