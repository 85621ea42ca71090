"""Reads what an executor changed, and builds git trees from the changes that may be kept."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vault_council._git.command import Git, nul_separated
from vault_council._git.rules import change_filter
from vault_council._git.rules.change_filter import Bounds, Change, refusals
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._git.workspaces.convert_files import Converter
from vault_council._git.workspaces.files import remove, remove_special_files, remove_within
from vault_council._git.workspaces.private_git_dir import PrivateGitDir, changes_in

_SYMLINK_MODE = "120000"
_FEW_FILES = 5


@dataclass(frozen=True)
class Collected:
    """An executor's changes, as git trees, with the reasons for any that were left out."""

    tree: str  # has the changes that may reach the branch
    all_edits: str  # a tree that also has the edits outside the scope
    changed: bool = False  # whether the executor changed anything at all
    left_out: Mapping[str, str] = field(default_factory=dict)  # path -> reason
    errors: str = ""  # git's messages about files that it could not read


@dataclass(frozen=True)
class ChangedFiles:
    """The paths that `git status` reports in a workspace. A folder's path ends with a slash."""

    # those that differ from HEAD; there is no commit, so that is the whole index
    tracked: list[str]
    edited: list[str]
    new: list[str]
    ignored: list[str]


@dataclass(frozen=True)
class _ChangeScan:
    """The result of one scan of a workspace."""

    index: Git  # its index holds the folder's current content
    status: ChangedFiles
    changes: list[Change]
    too_large: list[str]
    errors: str


def status_of(git_dir: PrivateGitDir, untracked: str = "all") -> ChangedFiles:
    """Compares the workspace with its export. `untracked` is a mode of `git status -u`."""
    options = ("--porcelain", "-z", "--no-renames", "--ignored=matching", f"-u{untracked}")
    rows = git_dir.git("status", *options).fields
    return ChangedFiles(
        tracked=[row[3:] for row in rows if row[0] not in "?!"],
        edited=[row[3:] for row in rows if row[1] not in " ?!"],
        new=[row[3:] for row in rows if row[0] == "?"],
        ignored=[row[3:] for row in rows if row[0] == "!"],
    )


def collect(
    git_dir: PrivateGitDir,
    converter: Converter,
    baseline: str,
    not_work: tuple[str, ...],
    bounds: Bounds,
) -> Collected | None:
    """Returns the executor's changes, or None if the workspace seems to have been wiped.

    `baseline` is the tree that the executor started from, if setup changed the export. `not_work`
    lists the paths that never count as the executor's work.
    """
    export = git_dir.exported()
    git_dir.clear_locks()
    git_dir.ignore(not_work)
    remove_special_files(git_dir.root)
    if not baseline:
        is_whole = not (export.withheld or export.submodules)
        baseline = export.tree if is_whole else git_dir.with_index_copy()("write-tree").line
    scan = _scan(git_dir, converter, baseline, not_work, bounds.only)
    if _was_wiped(git_dir.root, scan):
        return None
    submodules = list(export.submodules)
    bounds = replace(
        bounds, withheld=export.withheld, submodules=submodules, tracked=scan.status.tracked
    )
    left_out = refusals(scan.changes, bounds)
    if rules := [path for path in left_out if os.path.basename(path) == ".gitignore"]:
        # A refused edit to the ignore rules must not affect which other files are kept.
        _undo(git_dir, rules, baseline)
        scan = _scan(git_dir, converter, baseline, not_work, bounds.only)
        left_out = {path: left_out[path] for path in rules} | refusals(scan.changes, bounds)
    saved = (None, change_filter.OUTSIDE_SCOPE)
    converted, unconverted = converter.convert(
        [each for each in scan.changes if left_out.get(each.path) in saved]
    )
    left_out |= unconverted
    kept = [each for each in converted if each.path not in left_out]
    outside_scope = [each for each in converted if each.path in left_out]
    if baseline == export.tree and kept == scan.changes:
        tree = scan.index("write-tree").line
    else:
        tree = git_dir.with_changes(export.tree, kept)
    all_edits = git_dir.with_changes(tree, outside_scope) if outside_scope else tree
    expected = (*not_work, *(f"{path}/" for path in submodules))
    left_out |= dict.fromkeys(scan.too_large, change_filter.TOO_LARGE)
    left_out |= dict.fromkeys(_in_submodules(git_dir), change_filter.IN_SUBMODULE)
    left_out |= {
        p: change_filter.IGNORED for p in scan.status.ignored if not p.startswith(expected)
    }
    return Collected(tree, all_edits, bool(scan.changes), left_out, scan.errors)


def _scan(
    git_dir: PrivateGitDir,
    converter: Converter,
    baseline: str,
    not_work: Sequence[str],
    only: Sequence[str],
) -> _ChangeScan:
    """Adds the workspace's files to a copy of the index, and compares that with `baseline`.

    Adding a file stores it in the person's repo, so `only` can limit that to some paths.
    """
    root, status = git_dir.root, status_of(git_dir)
    # Git would record a folder with its own .git as a link to a commit that nobody else has.
    while nested := [path for path in (*status.new, *status.edited) if _is_repo(root, path)]:
        for path in nested:
            remove(root / path / ".git")
        status = status_of(git_dir)
    lent = {*status.edited}.intersection(not_work)  # in the place of tracked files
    written = [path for path in (*status.edited, *status.new) if path not in lent]
    large = [path for path in written if _is_larger(root / path, change_filter.MAX_FILE_BYTES)]
    too_large = [
        path
        for path, attributes in converter.attributes_of(large).items()
        if attributes.filter != "lfs" or _is_larger(root / path, change_filter.MAX_LFS_BYTES)
    ]
    excluded = (f":(exclude,literal){path}" for path in (*too_large, *lent))
    paths = nul_separated([*(f":(literal){path}" for path in only), *excluded])
    options = ("--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
    index = git_dir.with_index_copy()
    errors = index("add", *options, stdin=paths, ok=(0, 1)).errors
    changes = [
        replace(each, points_out=each.mode == _SYMLINK_MODE and _points_out(root, each.path))
        for each in changes_in(index("diff-index", "--cached", "--raw", "-z", baseline))
        if each.path not in too_large and (not only or each.path in only)
    ]
    return _ChangeScan(index, status, changes, too_large, errors)


def _is_repo(root: Path, path: str) -> bool:
    """Returns whether the path is a folder with its own `.git`, and is not reached by a link."""
    folder = root / path
    return (
        os.path.lexists(folder / ".git") and Path(os.path.realpath(folder)) == root.resolve() / path
    )


def _is_larger(file: Path, limit: int) -> bool:
    return os.path.lexists(file) and file.lstat().st_size > limit


def _in_submodules(git_dir: PrivateGitDir) -> Iterator[str]:
    """Yields the paths that were changed inside submodules. Those changes are never kept."""
    fetched = dict(git_dir.submodules())
    for path in git_dir.exported().submodules:
        folder = git_dir.root.resolve() / path
        if not (
            folder.is_dir() and Path(os.path.realpath(folder)) == folder and any(folder.iterdir())
        ):
            continue
        if inner := fetched.get(path):
            inner.ignore(())
            status = status_of(inner, "normal")
            names = (*status.edited, *status.new, *_in_submodules(inner))
            yield from (f"{path}/{name}" for name in names)
        else:
            yield f"{path}/"


def _was_wiped(root: Path, scan: _ChangeScan) -> bool:
    """Returns whether most of the files, and our TASK.md with them, have been deleted.

    That is the work of a temp-file cleaner or a stray `rm`, and never what a task intends.
    """
    if (root / OUR_FOLDER / "TASK.md").exists():
        return False
    deleted = sum(each.is_deletion for each in scan.changes)
    most_are_gone = deleted > len(scan.index("ls-files", "-z").fields)
    return most_are_gone and (deleted == len(scan.changes) or deleted > _FEW_FILES)


def _points_out(root: Path, path: str) -> bool:
    """Returns whether the symlink points outside the workspace, or into a `.git` folder."""
    target = os.readlink(link := root / path)
    as_written = os.path.normpath(os.path.join(os.path.dirname(path), target)).split(os.sep)
    leaves = as_written[0] in ("", "..") or ".git" in map(str.lower, as_written)
    return leaves or not Path(os.path.realpath(link)).is_relative_to(root.resolve())


def _undo(git_dir: PrivateGitDir, paths: Sequence[str], baseline: str) -> None:
    """Restores the paths to their content in `baseline`, and deletes those that are new."""
    (index := git_dir.with_index_copy())("read-tree", baseline)
    for path in paths:
        remove_within(git_dir.root, path)
    # Git exits with 1 for a file that is not in the baseline.
    index("checkout-index", "-qfz", "--stdin", stdin=nul_separated(paths), ok=(0, 1))
