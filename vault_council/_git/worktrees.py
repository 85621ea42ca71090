"""Manages the real git worktrees that `council open` makes for the person.

`setup` and `teardown` jobs write in them. So we trust only the git settings in the worktree's own
git folder, which is inside the person's repo and also holds the submodules' git folders.
"""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vault_council._git.command import NOT_INTO_SUBMODULES, Git, GitError
from vault_council._git.repository import Repository
from vault_council._git.stand_in.build import StandIn, base_of
from vault_council._git.unsafe_settings import running_worktree_code, without_unsafe_filters
from vault_council._git.workspaces import files
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.pool import names_in
from vault_council._git.workspaces.private_git_dir import (
    SUBMODULE_MODE,
    PrivateGitDir,
    is_read_by_setup,
)
from vault_council._jobs.sandbox.layout import Mount
from vault_council._jobs.sandbox.permission import Permission
from vault_council._state.home import VaultHome
from vault_kit.note import digest

_MAX_GIT_FILE_BYTES = 5000


class Worktree:
    """The worktree of one task's branch, which may not have been created yet."""

    def __init__(self, home: VaultHome, task_id: str) -> None:
        self.path = _folder(home) / task_id
        self._git = Git(self.path)  # the sandbox keeps jobs from changing the `.git` file

    def exists(self) -> bool:
        return (self.path / ".git").exists()

    def add(self, repo: Repository, branch: str) -> None:
        """Creates the worktree.

        The caller must check that the branch is checked out nowhere else. `--force` is needed when
        an earlier worktree at this path was deleted by hand.
        """
        git = without_unsafe_filters(repo.git)
        git("worktree", "add", "--force", str(self.path), branch)

    def check_saved(self) -> None:
        """Raises GitError if removing the worktree could lose work, even in a submodule."""
        self._check_files_saved(self.path, self._git)
        if self._git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).status:
            raise GitError(f"{self.path} is on no branch, so its commits could be lost.")
        if self.own_file("locked").exists():
            raise GitError(f"{self.path} is locked. See `git worktree unlock`.")
        only_here = ("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
        for git_folder in _repos_under(self.own_file("modules")):  # checked out or not
            if _git_with(git_folder, git_folder)(*only_here).data:
                raise GitError(
                    f"The submodule kept in {git_folder} has commits or stashes that are nowhere"
                    " else. Push or drop them first."
                )

    def remove(self) -> None:
        """Removes the worktree and everything in it, saved or not."""
        shared = self._shared_folder()
        # Git cannot remove a very deep or read-only folder, so we remove the contents ourselves.
        for path in (self.path / name for name in os.listdir(self.path) if name != ".git"):
            try:
                files.remove(path)
            except OSError as error:  # the original error names a file without its folder
                raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        Git(shared)("worktree", "remove", "--force", str(self.path))

    def setup_digest(self, commands: tuple[str, ...]) -> str:
        """Returns a digest of the setup commands and of the tracked files that setup reads."""
        rows = self._git("ls-files", "--stage", "-z").fields
        read = [row for row in rows if is_read_by_setup(os.path.basename(row.partition("\t")[2]))]
        return digest(ascii([commands, read]))

    @contextmanager
    def stand_in_mounts(self, repo: Repository, context: GitContext) -> Iterator[list[Mount]]:
        """Yields the sandbox rules that show a stand-in repository in place of the real one."""
        head = self._git("rev-parse", "HEAD").line
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            state, copy = folder / "state", folder / "workspaces/copy"
            (git_dir := PrivateGitDir(repo, state, copy)).export(head, ())
            stand_in, context = StandIn(repo, git_dir, state), replace(context, full_history=False)
            stand_in.build(context, base_of(repo, head, context), (), folder)
            yield [
                Mount(Permission.READ, str(stand_in.objects.path)),
                Mount(Permission.WRITE, str(self._git_folder), str(copy / ".git")),
            ]

    def git_control_paths(self) -> list[Path]:
        """Returns the paths that jobs must not write, because they control what git runs here."""
        return [self.path / ".git", *_submodules(self.path, self._git)]

    def submodule_parents(self) -> list[Path]:
        """Returns the submodules' parent folders, which a job could move aside to plant its own."""
        inner = (path.relative_to(self.path) for path in _submodules(self.path, self._git))
        return sorted({self.path / folder for path in inner for folder in path.parents[:-1]})

    @contextmanager
    def disabling_new_submodules(self) -> Iterator[list[Path]]:
        """Disables, by renaming it, each `.git` that a job plants in a submodule during the block.

        `git status` would obey the settings in it. When the block ends, the yielded list holds the
        new paths.
        """
        before, renamed = self._foreign_submodules(), list[Path]()
        try:
            yield renamed
        finally:
            for dot_git, _ in self._foreign_submodules() - before:
                dot_git.parent.chmod(dot_git.parent.stat().st_mode | 0o700)
                renamed.append(dot_git.rename(f"{dot_git}-disabled-{uuid.uuid4().hex[:8]}"))

    def other_repos(self) -> list[str]:
        """Returns the folders in which git would obey settings that a job could have written."""
        found = set()
        for path, entry in files.walk(self.path, open_closed=False, not_into=(".git",)):
            folder, name = path.rpartition("/")[0], entry.name.lower()
            if name == ".git":
                if folder and not self._trusted_git_folder(self.path / folder):
                    found.add(folder)
            elif name == "head" and _is_git_folder(self.path / folder):
                found.add(folder or ".")
        return sorted(found)

    def settings_that_run_its_code(self) -> list[str]:
        """Returns the names of the person's git settings and hooks that may run files in it."""
        return running_worktree_code(self._git, self._shared_folder())

    def own_file(self, name: str) -> Path:
        """Returns a path in the worktree's own git folder, which is removed along with it."""
        return self._git_folder / name

    @cached_property
    def _git_folder(self) -> Path:
        return Path(self._git("rev-parse", "--absolute-git-dir").line).resolve()

    def _shared_folder(self) -> Path:
        """Returns the git folder that all of the repo's worktrees share."""
        return Path(self._git("rev-parse", "--path-format=absolute", "--git-common-dir").line)

    def _check_files_saved(self, folder: Path, git: Git) -> None:
        """Raises GitError if the folder, or a submodule in it, may have uncommitted changes."""
        if without_unsafe_filters(git)(
            "status", "--porcelain", "-unormal", NOT_INTO_SUBMODULES
        ).data:
            raise GitError(f"{folder} has uncommitted changes. Commit or discard them first.")
        for inner in _submodules(folder, git):
            if git_folder := self._trusted_git_folder(inner):
                self._check_files_saved(inner, _git_with(git_folder, inner))
            elif os.listdir(inner):
                raise GitError(
                    f"{inner} holds files, but not as `git submodule update` checks them out, so"
                    " they may be unsaved. Save what you need of them, and empty that folder."
                )

    def _trusted_git_folder(self, submodule: Path) -> Path | None:
        """Returns the git folder that a submodule's `.git` file names, if no job can write it."""
        with suppress(OSError, ValueError):
            if (file := submodule / ".git").is_file():
                with file.open("rb") as opened_file:
                    text = os.fsdecode(opened_file.read(_MAX_GIT_FILE_BYTES)).rstrip("\r\n")
                named = Path(os.path.realpath(submodule / text.removeprefix("gitdir: ")))
                is_ours = named.is_relative_to(self.own_file("modules")) and _is_git_folder(named)
                if text.startswith("gitdir: ") and is_ours:
                    return named
        return None

    def _foreign_submodules(self) -> set[tuple[Path, int]]:
        """Returns the path and inode of each submodule's `.git` that git did not set up itself."""
        return set(self._foreign_submodules_in(self.path, self._git))

    def _foreign_submodules_in(self, folder: Path, git: Git) -> Iterator[tuple[Path, int]]:
        for inner in _submodules(folder, git):
            if git_folder := self._trusted_git_folder(inner):
                yield from self._foreign_submodules_in(inner, _git_with(git_folder, inner))
            elif os.path.lexists(inner / ".git"):
                yield inner / ".git", (inner / ".git").lstat().st_ino


def _git_with(git_folder: Path, folder: Path) -> Git:
    """Returns a Git that is told its git folder, and so never follows a `.git` in `folder`."""
    return Git(folder, {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(folder)})


def _submodules(folder: Path, git: Git) -> list[Path]:
    """Returns the submodules' folders, except those that are missing or are reached by a link."""
    rows = git("ls-files", "--stage", "-z").fields
    names = (row.partition("\t")[2] for row in rows if row.startswith(SUBMODULE_MODE))
    real = folder.resolve()
    return [
        folder / name
        for name in names
        if os.path.isdir(folder / name) and Path(os.path.realpath(folder / name)) == real / name
    ]


def _is_git_folder(folder: Path) -> bool:
    has = {name: os.path.lexists(folder / name) for name in ("HEAD", "objects", "commondir")}
    return has["HEAD"] and (has["objects"] or has["commondir"])


def _repos_under(modules: Path) -> list[Path]:
    """Returns the git folders of the submodules under `modules`, including nested ones."""
    entries = files.walk(modules, open_closed=False, not_into=("objects",))
    folders = (Path(entry).parent for _, entry in entries if entry.name == "HEAD")
    return [folder for folder in folders if _is_git_folder(folder)]


def open_task_ids(home: VaultHome) -> list[str]:
    """Returns the ids of the tasks that have a worktree."""
    return names_in(_folder(home))


def _folder(home: VaultHome) -> Path:
    return home.root / "open"
