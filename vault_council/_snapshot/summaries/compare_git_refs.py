"""Compares cached tasks with their git refs, which an ordinary round does not list."""

from collections.abc import Mapping
from pathlib import Path

from vault_council._core.facts import Branch
from vault_council._core.task_identity import highest_id
from vault_council._snapshot.git_facts import RepoFacts, stamp_of
from vault_council._snapshot.summaries.cache import SummaryCache

_NO_REFS = Branch()


class RefCheck:
    """Notices refs of cached tasks that were changed by hand."""

    def __init__(self, summary_cache: SummaryCache) -> None:
        self._cache = summary_cache

    @property
    def highest_ids(self) -> list[str]:
        """Returns, for each project, the highest task id that had a ref at the last check."""
        return [highest for _, highest in self._cache.checked_refs.values()]

    def due(self, repos: Mapping[str, tuple[Path, str]]) -> list[str]:
        """Returns the projects whose refs have moved. `repos` gives each one's repo and base."""
        stamps = {key: stamp for key, (stamp, _) in self._cache.checked_refs.items()}
        return [key for key in repos if key not in stamps or stamps[key] != stamp_of(*repos[key])]

    def compare(self, project: str, all_refs: RepoFacts) -> bool:
        """Drops the summaries whose refs have changed, and returns whether there were any."""
        branches = all_refs.branches
        moved = [
            id_
            for id_, task in self._cache.summaries.tasks.items()
            if task.project == project and not all_refs.error
            if task.branch != tuple(vars(branches.get(id_, _NO_REFS)).values())
        ]
        self._cache.mark_refs_checked(project, (all_refs.stamp, highest_id(branches)))
        return self._cache.invalidate(moved)
