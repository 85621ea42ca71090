"""Finds the content of a workspace's LFS pointers in the repo's own LFS store.

It runs no filter and downloads nothing.
"""

import os
import stat
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._git.rules.stored_form import MAX_POINTER_BYTES, lfs_object_of
from vault_council._git.workspaces.convert_files import Converter
from vault_council._git.workspaces.private_git_dir import PrivateGitDir

MAX_TOTAL_BYTES = 2 * 2**30  # they are copied for every run of the gates


def has_lfs_store(repo: Repository) -> bool:
    return (repo.git_folder / "lfs/objects").is_dir()


def lfs_files(repo: Repository, git_dir: PrivateGitDir, converter: Converter) -> dict[str, Path]:
    """Returns the stored content of each pointer by its path, as many as fit, smallest first."""
    found = {}
    for path in git_dir.git("ls-files", "-z").fields:
        status = os.lstat(file := git_dir.root / path)
        is_small = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_POINTER_BYTES
        if is_small and (id_ := lfs_object_of(file.read_bytes())):
            content = repo.git_folder / "lfs/objects" / id_[:2] / id_[2:4] / id_
            if content.is_file():
                found[path] = content
    attributes = converter.attributes_of(list(found))
    sizes = {path: found[path].stat().st_size for path in found if attributes[path].filter == "lfs"}
    chosen, total = {}, 0
    for path in sorted(sizes, key=sizes.__getitem__):
        if (total := total + sizes[path]) <= MAX_TOTAL_BYTES:
            chosen[path] = found[path]
    return chosen
