"""Which of an executor's changes reach its branch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._rules.scope import caseless_matcher, in_scope

OUTSIDE_SCOPE = "outside the scope"
IGNORED = "ignored by git"


@dataclass(frozen=True)
class Change:
    """A rename is two of these."""

    path: str
    mode: str  # "000000" for a deletion
    blob: str
    points_out: bool = False  # a symlink that leaves the repo

    @property
    def is_deletion(self) -> bool:
        return not int(self.mode)


@dataclass(frozen=True)
class Bounds:
    scope: Sequence[str]
    hidden_globs: Sequence[str]
    withheld: Sequence[str] = ()  # tracked files that the executor was not given
    submodules: Sequence[str] = ()
    conflicts: Sequence[str] = ()  # these must be mended, whatever the scope


def refusals(changes: Sequence[Change], bounds: Bounds) -> dict[str, str]:
    """The reason for each change that is left out, by path."""
    hidden, scoped = caseless_matcher(bounds.hidden_globs), in_scope(bounds.scope)
    refused = {}
    for change in changes:
        if hidden(change.path):
            refused[change.path] = "never shared"
        elif any(name in bounds.submodules for name in (change.path, *_folders(change.path))):
            refused[change.path] = "in a submodule"
        elif change.points_out:
            refused[change.path] = "a symlink that points out of the repo"
        elif not scoped(change.path) and change.path not in bounds.conflicts:
            refused[change.path] = OUTSIDE_SCOPE
    # A file that takes the name of a folder, or the reverse, would delete what has to stay.
    stay = {each.path for each in changes if each.is_deletion and each.path in refused}
    stay |= {*bounds.withheld, *bounds.submodules}
    taken = stay | {folder for path in stay for folder in _folders(path)}
    for change in changes:
        if change.path in taken or not stay.isdisjoint(_folders(change.path)):
            refused.setdefault(change.path, "in the place of a file that must stay")
    return refused


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
