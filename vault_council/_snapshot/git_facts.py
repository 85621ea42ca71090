"""Asks git about each project's tasks, and asks again only when a ref has moved."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from vault_council._core.facts import Branch
from vault_council._git.command import GitError
from vault_council._git.lost_work import MergedWork, find_lost
from vault_council._git.repository import repository
from vault_council._git.rules.branch_names import folders_of
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX

_MOST_NAMED = 300  # on one command line


class ProjectRepo(NamedTuple):
    """A project's repo, and the settings that say which of its refs matter."""

    path: Path
    base: str
    prefix: str = DEFAULT_BRANCH_PREFIX


@dataclass(frozen=True)
class RepoFacts:
    branches: Mapping[str, Branch] = field(default_factory=dict)  # by name
    base_tip: str | None = None
    error: str | None = None
    names: frozenset[str] | None = None  # the branches that git was asked about; None for all
    stamp: object = None
    prefix: str = DEFAULT_BRANCH_PREFIX  # the project's
    lost: frozenset[MergedWork] = frozenset()

    @property
    def base_exists(self) -> bool:
        return self.base_tip is not None


class Repos:
    def __init__(self) -> None:
        self._known: dict[ProjectRepo, RepoFacts] = {}
        self._lost: dict[ProjectRepo, tuple[str, frozenset[MergedWork]]] = {}  # at a base's tip

    def facts(self, place: ProjectRepo, names: Collection[str] | None = None) -> RepoFacts:
        """Returns what git knows of at least those branches, or of all if `names` is None."""
        known = self._known.get(place)
        wanted = None if names is None or len(names) > _MOST_NAMED else frozenset(names)
        if known is None or known.error or known.stamp != stamp_of(place):
            known = ask(place, wanted)
        elif known.names is not None and (wanted is None or not wanted <= known.names):
            known = ask(place, wanted, known)
        self._known[place] = known
        return known

    def with_lost_work(
        self, place: ProjectRepo, found: RepoFacts, merged: Collection[MergedWork]
    ) -> RepoFacts:
        """Adds which of the merged work the base has lost. The rest stays merged.

        Work of which the repo has no ref, as in a new clone, cannot be looked for.
        """
        branches = dict(found.branches)
        missing = {work for work in merged if _is_missing(work, branches.get(work.branch))}
        if not (missing and found.base_tip):
            return found
        tip, lost = self._lost.get(place, ("", frozenset()))
        lost = lost & missing if tip == found.base_tip else frozenset()
        if unexamined := missing - lost:
            try:
                lost |= find_lost(repository(place.path), place.base, found.base_tip, unexamined)
            except GitError as error:
                return RepoFacts(error=str(error))
            self._lost[place] = found.base_tip, lost
            self._known.pop(place, None)  # there may be new refs
        for name, attempt in missing - lost:
            branches[name] = replace(branches[name], merged=branches[name].merged | {attempt})
        return replace(found, branches=branches, lost=lost)

    def last_base_tip(self, place: ProjectRepo) -> str | None:
        """Returns the base's tip as of the last snapshot."""
        return (self._known.get(place) or self.facts(place, ())).base_tip

    def forget(self) -> None:
        self._known.clear()

    def have_moved(self) -> bool:
        moved = [place for place, known in self._known.items() if stamp_of(place) != known.stamp]
        for place in moved:
            del self._known[place]
        return bool(moved)


def stamp_of(place: ProjectRepo) -> object:
    try:
        return repository(place.path).refs_stamp(place.base, place.prefix)
    except GitError:
        return None


def ask(
    place: ProjectRepo, names: frozenset[str] | None = None, known: RepoFacts | None = None
) -> RepoFacts:
    """Asks git about those branches. `known` is its last answer, if no ref has moved since."""
    stamp, repo = stamp_of(place), repository(place.path)
    try:
        if known is None and (name := _branch_in_the_way(place)):
            fix = "rename it, or set another `branch_prefix` in the project's note"
            error = f"its branch called {name} leaves no room for ours; {fix}"
            return RepoFacts(error=error, stamp=stamp)
        tip = known.base_tip if known else repo.tip(place.base)
        branches = {} if names == frozenset() else repo.task_branches(tip, names or ())
    except GitError as error:
        return RepoFacts(error=str(error), stamp=stamp)
    return RepoFacts(branches, tip, None, names, stamp, place.prefix)


def _is_missing(work: MergedWork, branch: Branch | None) -> bool:
    return bool(branch and work.attempt in branch.offered and work.attempt not in branch.merged)


def _branch_in_the_way(place: ProjectRepo) -> str:
    """Returns the name of a branch that git would need as a folder for the prefix, if any."""
    repo = repository(place.path)
    for name in folders_of(place.prefix):
        folder = repo.git_folder / "refs/heads" / name
        # The two cannot both exist, so a branch in the folder spares the process.
        if not (folder.is_dir() and next(folder.iterdir(), None)) and repo.tip(name):
            return name
    return ""
