"""Compares cached tasks with their git refs, which an ordinary round does not list."""

from collections.abc import Mapping

from vault_council._core.facts import Branch
from vault_council._core.task_identity import highest_id
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.branch_names import ids_under
from vault_council._snapshot.git_facts import ProjectRepo, RepoFacts, Repos, stamp_of
from vault_council._snapshot.summaries.cache import SummaryCache
from vault_council._snapshot.summaries.plain_branch import to_plain

_NO_REFS = Branch()


class RefCheck:
    """Notices refs of cached tasks that were changed by hand."""

    def __init__(self, summary_cache: SummaryCache) -> None:
        self._cache = summary_cache
        self._base_tips: dict[str, str] = {}  # by project, as of the last call of `rewound`

    @property
    def highest_ids(self) -> list[str]:
        """Returns, for each project, the highest task id that had a ref at the last check."""
        return [highest for _, highest in self._cache.checked_refs.values()]

    def due(self, places: Mapping[str, ProjectRepo]) -> list[str]:
        """Returns the projects whose refs have moved."""
        stamps = {key: stamp for key, (stamp, _) in self._cache.checked_refs.items()}
        return [key for key in places if key not in stamps or stamps[key] != stamp_of(places[key])]

    def rewound(self, places: Mapping[str, ProjectRepo], repos: Repos) -> list[str]:
        """Returns the projects whose base has lost a commit since the last call.

        Their check cannot wait for idle time, as a task could start without its dependency's work.
        """
        found = []
        for key, place in places.items():
            if tip := repos.facts(place, ()).base_tip:
                before, self._base_tips[key] = self._base_tips.get(key, tip), tip
                if tip != before and not _contains(place, tip, before):
                    found.append(key)
        return found

    def compare(self, project: str, all_refs: RepoFacts) -> bool:
        """Drops the summaries whose refs have changed, and returns whether there were any."""
        branches = all_refs.branches
        moved = [
            id_
            for id_, task in self._cache.summaries.tasks.items()
            if task.project == project and not all_refs.error
            if task.branch != to_plain(branches.get(task.branch_prefix + id_, _NO_REFS))
        ]
        highest = highest_id(ids_under(all_refs.prefix, branches))
        self._cache.mark_refs_checked(project, (all_refs.stamp, highest))
        return self._cache.invalidate(moved)


def _contains(place: ProjectRepo, commit: str, ancestor: str) -> bool:
    try:
        return repository(place.path).contains(commit, ancestor)
    except GitError:
        return False
