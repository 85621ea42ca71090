"""Builds the tree that has only some of a commit's changes."""

import tempfile
from collections.abc import Sequence

from vault_council._git.command import nul_separated
from vault_council._git.repository import Repository
from vault_council._git.rules.change_filter import Change
from vault_council._git.workspaces.private_git_dir import changes_in

# These would make git write to the person's own git folder, or leave out files.
_PLAIN_INDEX = {"core.splitIndex": "false", "core.sparseCheckout": "false"}


def changes_between(repo: Repository, before: str, after: str) -> list[Change]:
    """Returns each path that differs between two commits or trees, with its new content."""
    return changes_in(repo.git("diff-tree", "-r", "--raw", "-z", "--no-renames", before, after))


def tree_with(repo: Repository, base: str, changes: Sequence[Change]) -> str:
    """Returns the tree of `base` with these changes made. The person's index is left alone."""
    rows = nul_separated([f"{each.mode} {each.blob}\t{each.path}" for each in changes])
    with tempfile.TemporaryDirectory() as folder:
        git = repo.git.with_settings(_PLAIN_INDEX).with_env(GIT_INDEX_FILE=f"{folder}/index")
        git("read-tree", base)
        git("update-index", "-z", "--index-info", stdin=rows)
        return git("write-tree").line
