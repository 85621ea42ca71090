"""Real worktrees of tasks' branches, for the person."""

import os
from pathlib import Path

from vault_council._home import VaultHome
from vault_council._repo.git import Git, GitError
from vault_council._repo.pool import names_in
from vault_council._repo.repository import Repository
from vault_council._repo.shadow import SUBMODULE_MODE, is_read_by_setup
from vault_council._rules.display import branch_name
from vault_kit._note import digest


class Worktree:
    def __init__(self, home: VaultHome, task_id: str) -> None:
        self.path = _folder(home) / task_id
        self._branch = branch_name(task_id)
        self._git = Git(self.path)

    def exists(self) -> bool:
        return (self.path / ".git").exists()

    def add(self, repo: Repository) -> None:
        """No other checkout may have the branch. --force is for one that was deleted by hand."""
        repo.git("worktree", "add", "--force", str(self.path), self._branch)

    def check_saved(self) -> None:
        if self._git("status", "--porcelain", "-unormal", "--ignore-submodules=none").data:
            raise GitError(f"{self.path} has uncommitted changes. Commit or discard them first.")
        if self._git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).status:
            raise GitError(f"{self.path} is on no branch, so its commits could be lost.")
        only_here = ("rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags")
        for inner in self._submodules():  # their repos are removed with the worktree
            if (inner / ".git").exists() and Git(inner)(*only_here).data:
                raise GitError(f"{inner} has commits that are nowhere else. Push them first.")

    def remove(self) -> None:
        """With all that is in it."""
        shared = self._git("rev-parse", "--path-format=absolute", "--git-common-dir").line
        Git(Path(shared))("worktree", "remove", "--force", str(self.path))

    def setup_digest(self, commands: tuple[str, ...]) -> str:
        rows = self._git("ls-files", "--stage", "-z").fields
        read = [row for row in rows if is_read_by_setup(os.path.basename(row.partition("\t")[2]))]
        return digest(ascii([commands, read]))

    def obeyed(self) -> list[Path]:
        """Whoever can write these chooses what git runs for the person."""
        return [self.path / ".git", *self._submodules()]

    def own_file(self, name: str) -> Path:
        """One that git keeps apart, and removes with the worktree."""
        return Path(self._git("rev-parse", "--absolute-git-dir").line) / name

    def _submodules(self) -> list[Path]:
        rows = self._git("ls-files", "--stage", "-z").fields
        return [self.path / r.partition("\t")[2] for r in rows if r.startswith(SUBMODULE_MODE)]


def opened(home: VaultHome) -> list[str]:
    return names_in(_folder(home))


def _folder(home: VaultHome) -> Path:
    return home.root / "open"
