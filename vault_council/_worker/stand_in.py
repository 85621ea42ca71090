"""Rebuilds, in a worker's workspace, the stand-in repository that the job has on the daemon."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from vault_council._git.command import Git, nul_separated
from vault_council._git.stand_in.git_folder import StandInRefs, write_git_folder
from vault_council._git.workspaces.private_git_dir import create_git_dir
from vault_council._jobs.job import git_objects_of
from vault_council._remote.blob_store import Damaged

_OBJECT_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]+|pack/pack-[0-9a-f]+\.(pack|idx|rev)")


def check_object_files(names: Sequence[str]) -> None:
    """Raises Damaged unless all the names are git objects. Other files could redirect git."""
    if not all(map(_OBJECT_FILE.fullmatch, names)):
        raise Damaged("its git objects hold some other file")


class WorkerStandIn:
    """The stand-in repository of one try at a job. `state` is a folder that no job can reach."""

    def __init__(self, workspace: Path, state: Path, refs: StandInRefs | None) -> None:
        self._workspace, self._state = workspace, state
        self._refs = refs  # None for a job that an earlier version sent

    def build(self, files: Sequence[str]) -> None:
        """Adds the objects that were not sent, which are the workspace's files, and an index."""
        if not (refs := self._refs):
            return
        create_git_dir(self._state, refs.object_format)
        env = {
            "GIT_DIR": str(self._state),
            "GIT_WORK_TREE": str(self._workspace),
            "GIT_OBJECT_DIRECTORY": str(git_objects_of(self._workspace)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        git = Git(self._workspace, env)
        git("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated(files))
        git("read-tree", "--reset", "--end-of-options", refs.refs[refs.head])
        self.reset()

    def reset(self) -> None:
        """Undoes whatever a job has done to the repository."""
        if self._refs and self._workspace.is_dir():
            write_git_folder(self._workspace, self._refs, self._state / "index")
