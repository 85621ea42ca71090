"""Decides which of an executor's changes may reach its branch."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._git.rules.scope import caseless_matcher, in_scope, matcher, with_lock_files

OUTSIDE_SCOPE = "outside the scope"
IGNORED = "ignored by git"
IN_SUBMODULE = "in a submodule"
MAX_FILE_BYTES = 100 * 2**20  # GitHub would refuse the branch
MAX_LFS_BYTES = 2**30  # a file is held in memory on its way to Git LFS
TOO_LARGE = "larger than 100 MiB"


@dataclass(frozen=True)
class Change:
    """One added, edited or deleted path. A rename is a deletion and an addition."""

    path: str
    mode: str  # "000000" for a deletion
    blob: str
    points_out: bool = False  # it is a symlink that points outside the repo
    is_edit: bool = False  # the path existed before, with the same file type
    old_blob: str = ""  # what an edit replaces

    @property
    def is_deletion(self) -> bool:
        return not int(self.mode)

    @property
    def is_file(self) -> bool:
        """Returns whether the path is now a regular file, and not a link or a submodule."""
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Bounds:
    """The limits on which paths an executor may change."""

    scope: Sequence[str]
    hidden_globs: Sequence[str]
    withheld: Sequence[str] = ()  # tracked files that the executor was not given
    submodules: Sequence[str] = ()
    conflicts: Sequence[str] = ()  # these must be resolved, even outside the scope
    tracked: Sequence[str] = ()  # the files that the executor was given
    always_in_scope: Sequence[str] = ()
    only: Sequence[str] = ()  # if it has any paths, no other file is so much as read


def refusals(changes: Sequence[Change], bounds: Bounds) -> dict[str, str]:
    """Returns the reason for leaving out each change that may not be kept, by path."""
    hidden = caseless_matcher(bounds.hidden_globs)
    own, shared = in_scope(bounds.scope), matcher(bounds.always_in_scope)
    scoped = with_lock_files(lambda p: own(p) or shared(p), [each.path for each in changes])
    refused = {}
    for change in changes:
        if hidden(change.path):
            refused[change.path] = "never shared"
        elif any(name in bounds.submodules for name in (change.path, *_folders(change.path))):
            refused[change.path] = IN_SUBMODULE
        elif change.points_out:
            refused[change.path] = "a symlink that points out of the repo"
        elif not scoped(change.path) and change.path not in bounds.conflicts:
            refused[change.path] = OUTSIDE_SCOPE
    # A file that takes a folder's name, or the reverse, would delete files that must be kept.
    stay = {each.path for each in changes if each.is_deletion and each.path in refused}
    stay |= {*bounds.withheld, *bounds.submodules}
    taken = stay | {folder for path in stay for folder in _folders(path)}
    for change in changes:
        if change.path in taken or not stay.isdisjoint(_folders(change.path)):
            refused.setdefault(change.path, "in the place of a file that must stay")
    kept = [each for each in changes if each.path not in refused]
    return refused | dict.fromkeys(
        _case_collisions(kept, bounds), "differs from another name only in case"
    )


def _case_collisions(changes: Sequence[Change], bounds: Bounds) -> Iterator[str]:
    """Yields the added paths that differ from another path only in case or Unicode form.

    On macOS and Windows such a file would overwrite the other, or be written through a link.
    """
    added = {each.path for each in changes if not (each.is_edit or each.is_deletion)}
    if not (added := added and added.difference(bounds.tracked)):
        return
    others = {*bounds.tracked, *bounds.withheld, *bounds.submodules}
    files = set(map(_folded, others - {each.path for each in changes if each.is_deletion}))
    parents = {path.rpartition("/")[0] for path in files}
    folders = parents.union(*map(_folders, parents))
    for path in sorted(added):
        above = set(_folders(name := _folded(path)))
        if name in files or name in folders or not files.isdisjoint(above):
            yield path
        else:
            files.add(name)
            folders |= above


def _folded(path: str) -> str:
    """Returns the path in the form in which a case-insensitive file system compares it."""
    return unicodedata.normalize("NFC", path).lower()


def _folders(path: str) -> Iterator[str]:
    """Yields the folders above a path, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path
