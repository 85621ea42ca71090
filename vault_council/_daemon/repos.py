"""What git knows of each project's tasks, asked again only when a ref has moved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from vault_council._repo.git import GitError
from vault_council._repo.repository import repository
from vault_council._rules.facts import Branch


@dataclass(frozen=True)
class RepoFacts:
    branches: Mapping[str, Branch] = field(default_factory=dict)
    base_exists: bool = False
    error: str | None = None


class Repos:
    def __init__(self) -> None:
        self._known: dict[tuple[Path, str], tuple[object, RepoFacts]] = {}

    def facts(self, path: Path, base: str) -> RepoFacts:
        stamp, known = _stamp(path, base), self._known.get((path, base))
        if known is None or known[0] != stamp:
            known = self._known[path, base] = stamp, _ask(path, base)
        return known[1]

    def forget(self) -> None:
        self._known.clear()

    def have_moved(self) -> bool:
        moved = [key for key, (stamp, _) in self._known.items() if _stamp(*key) != stamp]
        for key in moved:
            del self._known[key]
        return bool(moved)


def _stamp(path: Path, base: str) -> object:
    try:
        return repository(path).refs_stamp(base)
    except GitError:
        return None


def _ask(path: Path, base: str) -> RepoFacts:
    try:
        tip, in_the_way = repository(path).tip(base), repository(path).tip("council")
        if in_the_way:
            return RepoFacts(error="its branch called council leaves no room for ours; rename it")
        return RepoFacts(repository(path).task_branches(tip), tip is not None)
    except GitError as error:
        return RepoFacts(error=str(error))
