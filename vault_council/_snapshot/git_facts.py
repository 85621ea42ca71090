"""Asks git about each project's tasks, and asks again only when a ref has moved."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from vault_council._core.facts import Branch
from vault_council._git.command import GitError
from vault_council._git.repository import repository

_MOST_NAMED = 300  # on one command line


@dataclass(frozen=True)
class RepoFacts:
    branches: Mapping[str, Branch] = field(default_factory=dict)
    base_tip: str | None = None
    error: str | None = None
    ids: frozenset[str] | None = None  # the tasks that git was asked about; None for all
    stamp: object = None

    @property
    def base_exists(self) -> bool:
        return self.base_tip is not None


class Repos:
    def __init__(self) -> None:
        self._known: dict[tuple[Path, str], RepoFacts] = {}

    def facts(self, path: Path, base: str, ids: Collection[str] | None = None) -> RepoFacts:
        """Returns what git knows of at least those tasks, or of all if `ids` is None."""
        known = self._known.get((path, base))
        wanted = None if ids is None or len(ids) > _MOST_NAMED else frozenset(ids)
        if known is None or known.error or known.stamp != stamp_of(path, base):
            known = ask(path, base, wanted)
        elif known.ids is not None and (wanted is None or not wanted <= known.ids):
            known = ask(path, base, wanted, known)
        self._known[path, base] = known
        return known

    def forget(self) -> None:
        self._known.clear()

    def have_moved(self) -> bool:
        moved = [key for key, known in self._known.items() if stamp_of(*key) != known.stamp]
        for key in moved:
            del self._known[key]
        return bool(moved)


def stamp_of(path: Path, base: str) -> object:
    try:
        return repository(path).refs_stamp(base)
    except GitError:
        return None


def ask(
    path: Path, base: str, ids: frozenset[str] | None = None, known: RepoFacts | None = None
) -> RepoFacts:
    """Asks git about those tasks. `known` is its last answer, if no ref has moved since."""
    stamp, repo = stamp_of(path, base), repository(path)
    try:
        if known is None and _has_council_branch(path):
            error = "its branch called council leaves no room for ours; rename it"
            return RepoFacts(error=error, stamp=stamp)
        tip = known.base_tip if known else repo.tip(base)
        branches = {} if ids == frozenset() else repo.task_branches(tip, ids or ())
    except GitError as error:
        return RepoFacts(error=str(error), stamp=stamp)
    return RepoFacts(branches, tip, None, ids, stamp)


def _has_council_branch(path: Path) -> bool:
    repo = repository(path)
    ours = repo.git_folder / "refs/heads/council"
    # The two cannot both exist, so a branch of ours spares the process.
    return not (ours.is_dir() and next(ours.iterdir(), None)) and bool(repo.tip("council"))
