"""Finds what an executor changed in a worker's workspace, without asking the workspace's git."""

import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

from vault_council._git.command import Git
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._git.workspaces.files import remove, remove_special_files
from vault_council._remote.archives import files_under, present

_FEW_FILES = 100
_FEW_BYTES = 2**20


class Baseline:
    """The state of a workspace's files after setup, so that what setup made is not seen as work."""

    def __init__(self, root: Path, git_folder: Path, unpacked: Collection[str]) -> None:
        own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for folder in ("objects", "refs"):  # git is only asked to apply the ignore rules
            (git_folder / folder).mkdir(parents=True, exist_ok=True)
        (git_folder / "HEAD").write_text("ref: refs/heads/none\n")
        self._git = Git(root, {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(root), **own})
        self._root = root
        self._before = self._stamps([*unpacked, *self._kept()])
        self._ignored_before = self._ignored()

    def changes(self) -> tuple[list[str], list[str]]:
        """Returns the files that have been written since the baseline, and those deleted."""
        remove_special_files(self._root)
        after = self._stamps([*self._before, *self._kept(), *self._newly_ignored()])
        written = [name for name, stamp in after.items() if self._before.get(name) != stamp]
        return written, [name for name in self._before if name not in after]

    def _kept(self) -> list[str]:
        """Returns the files that git does not ignore, and those in our own folder."""
        # Git does not look into a folder that has its own .git.
        while nested := [name for name in self._listed() if name.endswith("/")]:
            for name in nested:
                remove(self._root / name / ".git")
        return [*self._listed(), *files_under(self._root, OUR_FOLDER)]

    def _newly_ignored(self) -> Iterable[str]:
        """Yields new git-ignored files for the report to name, unless they are many or large."""
        for entry in self._ignored() - self._ignored_before:
            files = present(self._root, islice(files_under(self._root, entry), _FEW_FILES + 1))
            if len(files) <= _FEW_FILES and sum(f.st_size for f in files.values()) <= _FEW_BYTES:
                yield from files

    def _ignored(self) -> set[str]:
        return set(self._listed("--ignored", "--directory"))

    def _listed(self, *options: str) -> list[str]:
        return self._git("ls-files", "--others", "--exclude-standard", "-z", *options).fields

    def _stamps(self, names: Iterable[str]) -> dict[str, tuple[int, ...]]:
        """Returns, for each file that exists, metadata that changes when the file is written."""
        return {
            name: (each.st_ctime_ns, each.st_mtime_ns, each.st_size, each.st_mode, each.st_ino)
            for name, each in present(self._root, dict.fromkeys(names)).items()
        }
