"""Compares the resting tasks with their refs, which a round does not ask git about."""

from collections.abc import Mapping
from pathlib import Path

from vault_council._core.facts import Branch
from vault_council._core.task_ids import highest_id
from vault_council._snapshot.git_facts import RepoFacts, stamp_of
from vault_council._snapshot.summaries.cache import SummaryCache

_NO_REFS = Branch()


class RefCheck:
    def __init__(self, summary_cache: SummaryCache) -> None:
        self._summary_cache = summary_cache
        # By project: the stamp of its refs when they last agreed, and the highest id among them.
        self._agreed: dict[str, tuple[object, str]] = summary_cache.recall("refs") or {}
        self._unsaved = False

    @property
    def highest_ids(self) -> list[str]:
        return [highest for _, highest in self._agreed.values()]

    def due(self, repos: Mapping[str, tuple[Path, str]]) -> list[str]:
        """Of projects, given with their repo and base."""
        agreed = {key: stamp for key, (stamp, _) in self._agreed.items()}
        return [key for key in repos if key not in agreed or agreed[key] != stamp_of(*repos[key])]

    def compare(self, project: str, everything: RepoFacts) -> bool:
        """Wakes the tasks whose refs have changed, and tells whether there were any."""
        branches = everything.branches
        moved = [
            id_
            for id_, task in self._summary_cache.resting.tasks.items()
            if task.project == project and not everything.error
            if task.branch != tuple(vars(branches.get(id_, _NO_REFS)).values())
        ]
        agreed = everything.stamp, highest_id(branches)
        self._unsaved |= self._agreed.get(project) != agreed
        self._agreed[project] = agreed
        return self._summary_cache.wake(moved)

    def save(self) -> None:
        """Only once the files hold no task that this has woken."""
        if self._unsaved:
            self._summary_cache.note_down("refs", self._agreed)
            self._unsaved = False
