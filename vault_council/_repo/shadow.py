"""A private git folder through which a plain folder is filled from a repo, and read back.

It shares the repo's objects and nothing else. So no setting, hook or filter of the person's or
the executor's applies, and files pass byte for byte.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._repo.git import Git, nul_separated
from vault_council._repo.repository import Repository
from vault_council._rules.scope import caseless_matcher

_VERBATIM = "* -text -filter -ident -working-tree-encoding\n"
_CONFIG = """\
[core]
repositoryFormatVersion = 1
ignoreCase = {ignore_case}
precomposeUnicode = true
[extensions]
objectFormat = {object_format}
"""
_SUBMODULE = re.compile(rb"\x00160000 (\w+) \d\t([^\x00]+)")


@dataclass(frozen=True)
class Export:
    tree: str  # of the files that are there
    withheld: list[str]
    submodules: dict[str, str]  # path -> pinned commit


class Shadow:
    def __init__(self, repo: Repository, state: Path, files: Path) -> None:
        self._repo = repo
        self._state = state
        self._files = files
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
        self._scratch = self.git.with_env(GIT_INDEX_FILE=str(state / "scratch"))

    def create(self) -> None:
        for folder in (self._state / "refs", self._state / "info", self._files):
            folder.mkdir(parents=True, exist_ok=True)
        self.clear_locks()
        (self._state / "HEAD").write_text("ref: refs/heads/none\n")
        (self._state / "info/attributes").write_text(_VERBATIM)
        ignore_case = (self._state / "head").exists()
        config = _CONFIG.format(ignore_case=ignore_case, object_format=self._repo.object_format)
        (self._state / "config").write_text(config)

    def clear_locks(self) -> None:
        """One action at a time uses a workspace, so a lock is one that a crash left."""
        for lock in self._state.glob("*.lock"):
            lock.unlink()

    def export(self, tree: str, hide: Sequence[str]) -> Export:
        """Makes the tracked files match `tree`, less submodules and what the globs match."""
        self._scratch("read-tree", tree)
        matching = ("-c", "core.ignoreCase=true", "ls-files", "--cached", "--ignored", "-z")
        globs = [f"--exclude={glob}" for glob in hide]
        withheld = self._scratch(*matching, *globs).fields if hide else []
        # With a submodule in the index, git would obey any .git that an executor put there.
        links = _SUBMODULE.findall(b"\0" + self._scratch("ls-files", "--stage", "-z").data)
        submodules = {os.fsdecode(path): commit.decode() for commit, path in links}
        left_out = nul_separated([*withheld, *submodules])
        self._scratch("update-index", "--force-remove", "-z", "--stdin", stdin=left_out)
        shown = self._scratch("write-tree").line
        self.git("read-tree", "--reset", "-u", shown)
        return Export(shown, withheld, submodules)

    def export_submodules(self, export: Export, hide: Sequence[str], prefix: str = "") -> None:
        """Each at its pinned commit. One that the person has not fetched stays an empty folder."""
        for path, commit in export.submodules.items():
            if path in export.withheld:
                continue
            remove(self._files / path)
            (self._files / path).mkdir(parents=True)
            source = Repository(self._repo.path / path)
            if not (source.path / ".git").exists() or not source.has(commit):
                continue
            remove(self._state / "submodule")
            inner = Shadow(source, self._state / "submodule", self._files / path)
            inner.create()
            shown = inner.export(commit, ())
            inner.export_submodules(shown, hide, f"{prefix}{path}/")
            is_withheld = caseless_matcher(hide)
            for name in inner.git("ls-files", "-z").fields:
                if is_withheld(f"{prefix}{path}/{name}"):
                    remove(self._files / path / name)

    def with_entries(self, tree: str, entries: Iterable[str]) -> str:
        """`tree`, changed by lines of `mode id<tab>path`. Mode 0 removes."""
        self._scratch("read-tree", tree)
        self._scratch("update-index", "-z", "--index-info", stdin=nul_separated(entries))
        return self._scratch("write-tree").line


def remove(path: Path) -> None:
    """Whatever is there, without following a link. Some tools leave read-only folders."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def make_way(root: Path, path: str) -> Path:
    """`root / path`, with real folders above it. A link on the way is removed, not followed."""
    parts = Path(path).parts
    if not parts or Path(path).anchor or ".." in parts:
        raise CouncilError(f"{path} is not a path inside the repo.")
    for part in parts[:-1]:
        root /= part
        if root.is_symlink() or not root.is_dir():
            remove(root)
            root.mkdir()
    return root / parts[-1]
