"""Fills a plain folder from a repo, and reads it back, through a private git folder.

The private git folder shares the repo's objects and nothing else. So none of the person's or the
executor's settings, hooks or filters apply, and files are copied byte for byte. Its index only ever
holds the export, so the next export writes only the files that differ.
"""

import fnmatch
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vault_council._git.command import Git, GitError, Output, nul_separated
from vault_council._git.repository import Repository, repository
from vault_council._git.rules.change_filter import Change
from vault_council._git.rules.dependency_files import DEPENDENCY_FILES
from vault_council._git.workspaces.files import make_folder, make_parents, remove, remove_within
from vault_kit.note import digest

_VERBATIM = "* -text -filter -ident -working-tree-encoding\n"
_CONFIG = """\
[core]
repositoryFormatVersion = 1
ignoreCase = {ignore_case}
precomposeUnicode = true
protectHFS = true
[extensions]
objectFormat = {object_format}
"""
_PLAIN_RUN = re.compile(r"[a-z0-9._-]+")
SUBMODULE_MODE = "160000"
_READ_BY_SETUP = (
    *DEPENDENCY_FILES,
    *("Makefile", "justfile", "pnpm-workspace.yaml", ".npmrc", ".pnpmfile.cjs", ".yarnrc*"),
    *("uv.toml", ".python-version", ".nvmrc", ".tool-versions", "*.patch"),
)
is_read_by_setup = re.compile("|".join(map(fnmatch.translate, _READ_BY_SETUP))).match


@dataclass
class Export:
    """A record of the tree that was last written to a workspace, and of the files withheld."""

    tree: str = ""
    withheld: list[str] = field(default_factory=list)
    submodules: dict[str, str] = field(default_factory=dict)  # path -> pinned commit
    dependencies: dict[str, str] = field(default_factory=dict)  # path -> blob


class PrivateGitDir:
    """The private git folder of one workspace, or of one submodule in it."""

    def __init__(self, repo: Repository, state: Path, files: Path, prefix: str = "") -> None:
        self._repo = repo
        self._state = state
        self._prefix = prefix  # for a submodule, its path in the outermost repo
        self.root = files
        self.git = Git(
            files,
            {
                "GIT_DIR": str(state),
                "GIT_WORK_TREE": str(files),
                "GIT_OBJECT_DIRECTORY": str(repo.git_folder / "objects"),
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
            },
        )

    def exported(self) -> Export:
        """Returns the last export, or an empty one if there was none or it was interrupted."""
        try:
            return Export(**json.loads((self._state / "export.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return Export()

    def export(self, tree: str, hide: Sequence[str]) -> Export:
        """Makes the tracked files match `tree`, without the files that the `hide` globs match.

        `hide` must be the same in every call for one folder.
        """
        make_folder(self.root)
        if not (export := self.exported()).tree:
            create_git_dir(self._state, self._repo.object_format)
        self.clear_locks()
        if export.tree != tree:
            (self._state / "export.json").unlink(missing_ok=True)
            export = self._update_index(export, tree, hide)
            (self._state / "export.json").write_text(json.dumps(vars(export)))
        try:
            self.restore()
        # A partial clone fetches missing objects only when run with its own settings.
        except GitError:
            self._repo.git("diff-tree", "-r", "--shortstat", self._empty_tree, tree)
            self.restore()
        for path, commit in export.submodules.items():
            if path not in export.withheld:
                self._export_submodule(path, commit, hide)
        return export

    def restore(self) -> None:
        """Rewrites the tracked files that are missing or have been touched."""
        if stale := self.git("diff-files", "--name-only", "-z").data:
            self.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=stale)

    def refresh_index(self) -> None:
        """Restores the files and rewrites the index, so that the index is newer than they are.

        Git rereads, in every command, each file that is not at least a second older than the index.
        """
        self.restore()
        self.git("update-index", "--force-write-index")

    def files(self) -> list[str]:
        """Returns the paths of the exported files, including those in submodules."""
        inner = (f"{path}/{name}" for path, each in self.submodules() for name in each.files())
        return [*self.git("ls-files", "-z").fields, *inner]

    def submodules(self) -> Iterator[tuple[str, "PrivateGitDir"]]:
        """Yields the path and the private git folder of each submodule that was exported."""
        for path in self.exported().submodules:
            if (self._inner_state(path) / "export.json").exists():
                yield path, self._inner(path)

    def ignore(self, paths: Iterable[str]) -> None:
        """Makes git ignore these paths, the submodules, and whatever the person's rules ignore."""
        folders = (f"{path}/" for path in self.exported().submodules)
        ours = os.fsencode("\n".join(map(ignore_rule, (*paths, *folders))))
        (self._state / "info/exclude").write_bytes(self._repo.own_ignore_rules + ours)

    def clean(self, spared: Iterable[str] = ()) -> None:
        """Removes the files that are not tracked, ignored or `spared`."""
        remove(self.root / ".git")
        self.ignore(spared)
        self.git("clean", "-ffdq")
        for _, inner in self.submodules():
            inner.clean()

    def clear_locks(self) -> None:
        """Removes git's lock files. One action at a time uses a workspace, so any lock is stale."""
        for name in ("index", "scratch", "draft", "shown"):
            (self._state / f"{name}.lock").unlink(missing_ok=True)

    def with_index_copy(self) -> Git:
        """Returns a Git that works on a fresh copy of the index, leaving the real one unchanged."""
        (file := self._state / "draft").unlink(missing_ok=True)
        if (self._state / "index").exists():
            # Keep its time, which git compares with files.
            shutil.copy2(self._state / "index", file)
        return self.git.with_env(GIT_INDEX_FILE=str(file))

    def prepare_shown_index(self, export: Export) -> None:
        """Makes `shown_index` match the export."""
        (shown := self._state / "shown").unlink(missing_ok=True)
        if links := [
            Change(path, SUBMODULE_MODE, commit)
            for path, commit in export.submodules.items()
            if path not in export.withheld
        ]:
            _apply(self.with_index_copy(), links)
            (self._state / "draft").replace(shown)

    def show_as_unchanged(self, paths: Iterable[str]) -> None:
        """Marks these tracked files in `shown_index`, so that git there does not compare them."""
        if (shown := self._state / "shown") != self.shown_index():
            shutil.copy2(self.shown_index(), shown)
        index = self.git.with_env(GIT_INDEX_FILE=str(shown))
        index("update-index", "--assume-unchanged", "-z", "--stdin", stdin=nul_separated(paths))

    def shown_index(self) -> Path:
        """Returns an index of the export that, unlike our own, also lists the submodules."""
        shown = self._state / "shown"
        return shown if shown.exists() else self._state / "index"

    def withheld_in(self, tree: str, export: Export, hide: Sequence[str]) -> set[str]:
        """Returns the paths that `hide` matches in the export or in another tree."""
        changes = self._changes(export.tree, tree) if hide else []
        added = [each for each in changes if not (each.is_edit or each.is_deletion)]
        return {*export.withheld, *self._matching(added, hide)}

    def with_changes(self, tree: str, changes: Sequence[Change]) -> str:
        """Returns the tree that results from applying the changes to `tree`."""
        (scratch := self._with_empty_index())("read-tree", tree)
        _apply(scratch, changes)
        return scratch("write-tree").line

    @property
    def _empty_tree(self) -> str:
        return hashlib.new(self._repo.object_format, b"tree 0\0").hexdigest()

    def _update_index(self, old: Export, tree: str, hide: Sequence[str]) -> Export:
        """Updates the index from the old export to `tree`, and removes the files that are gone."""
        changes = self._changes(old.tree or self._empty_tree, tree)
        withheld = set(old.withheld) - {each.path for each in changes if not each.is_edit}
        withheld |= self._matching(
            [each for each in changes if not (each.is_edit or each.is_deletion)], hide
        )
        submodules, dependencies, shown = dict(old.submodules), dict(old.dependencies), []
        for each in changes:
            # With a submodule in the index, git would obey any .git that an executor put there.
            is_link = each.mode == SUBMODULE_MODE
            gone = each.is_deletion or is_link or each.path in withheld
            shown.append(Change(each.path, "0", each.blob) if gone else each)
            if is_link:
                submodules[each.path] = each.blob
            elif submodules.pop(each.path, None) or each.is_deletion:
                remove_within(self.root, each.path)
            if each.is_deletion:
                dependencies.pop(each.path, None)
            elif is_link or is_read_by_setup(each.path.rpartition("/")[2]):
                dependencies[each.path] = each.blob
        _apply(self.git, shown)
        return Export(tree, sorted(withheld), submodules, dependencies)

    def _changes(self, before: str, after: str) -> list[Change]:
        options = ("-r", "-z", "--ignore-submodules=none")
        return changes_in(self.git("diff-tree", *options, before, after, "--"))

    def _matching(self, added: list[Change], globs: Sequence[str]) -> set[str]:
        """Returns the added paths that match the globs, ignoring case."""
        if not any(_may_match(f"{self._prefix}{each.path}", globs) for each in added):
            return set()
        _apply(scratch := self._with_empty_index(), added, self._prefix)
        matching = ("-c", "core.ignoreCase=true", "ls-files", "--cached", "--ignored", "-z")
        found = scratch(*matching, *(f"--exclude={glob}" for glob in globs)).fields
        return {path.removeprefix(self._prefix) for path in found}

    def _export_submodule(self, path: str, commit: str, hide: Sequence[str]) -> None:
        """Exports a submodule, or makes an empty folder if its commit has not been fetched."""
        folder, source = make_parents(self.root, path), repository(self._repo.path / path)
        if (source.path / ".git").exists() and source.has(commit):
            self._inner(path).export(commit, hide)
        else:
            remove(self._inner_state(path))
            remove(folder)
            folder.mkdir()

    def _inner(self, path: str) -> "PrivateGitDir":
        """Returns the private git folder of the submodule at this path."""
        source = repository(self._repo.path / path)
        return PrivateGitDir(
            source, self._inner_state(path), self.root / path, f"{self._prefix}{path}/"
        )

    def _inner_state(self, path: str) -> Path:
        return self._state / "modules" / digest(ascii(path))

    def _with_empty_index(self) -> Git:
        """Returns a Git that works on an empty temporary index."""
        (self._state / "scratch").unlink(missing_ok=True)
        return self.git.with_env(GIT_INDEX_FILE=str(self._state / "scratch"))


def create_git_dir(folder: Path, object_format: str) -> None:
    """Creates an empty git folder with our own fixed settings."""
    remove(folder / "index")
    for name in ("refs", "info"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "HEAD").write_text("ref: refs/heads/none\n")
    (folder / "info/attributes").write_text(_VERBATIM)
    ignore_case = (folder / "head").exists()
    config = _CONFIG.format(ignore_case=ignore_case, object_format=object_format)
    (folder / "config").write_text(config)


def changes_in(raw_diff: Output) -> list[Change]:
    """Parses the output of a git diff in `--raw -z` format."""
    rows = raw_diff.fields
    return [
        Change(path, mode, blob, is_edit=status == "M", old_blob=old_blob)
        for (_, mode, old_blob, blob, status), path in zip(
            map(str.split, rows[::2]), rows[1::2], strict=True
        )
    ]


def _may_match(path: str, globs: Sequence[str]) -> bool:
    """Returns False if no glob can match the path, which saves starting git twice to ask.

    A path can only match if it contains each run of plain characters in the glob. We look no
    further than a bracket or a backslash.
    """
    starts = (re.split(r"[\[\\]", glob.lower())[0] for glob in globs if not glob.startswith("!"))
    return any(all(run in path.lower() for run in _PLAIN_RUN.findall(each)) for each in starts)


def _apply(git: Git, changes: Sequence[Change], prefix: str = "") -> None:
    """Stages the changes in the index that `git` uses."""
    deletions_first = sorted(changes, key=lambda each: not each.is_deletion)
    rows = (f"{each.mode} {each.blob}\t{prefix}{each.path}" for each in deletions_first)
    git("update-index", "-z", "--index-info", stdin=nul_separated(rows))


def ignore_rule(path: str) -> str:
    """Returns a gitignore line that matches only this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")
