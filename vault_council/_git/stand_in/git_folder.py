"""Writes a workspace's `.git` folder without starting git. Nothing is ever read back from it.

It holds only refs, settings and an index, so it is cheap to replace after every job. Its objects
are in a folder beside the workspace, which the sandbox shows read-only.
"""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._git.workspaces.files import make_parents, remove, remove_within
from vault_council._git.workspaces.private_git_dir import ignore_rule
from vault_council._jobs.job import git_objects_of

NAME, EMAIL = "vault-council", "vault-council@localhost"
# Outside the sandbox, git also reads the person's own settings, which these override.
_CONFIG = f"""\
[user]
\tname = {NAME}
\temail = {EMAIL}
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
[core]
\tbare = false
\tfileMode = {str(sys.platform != "win32").lower()}
\tautocrlf = false
\tsafecrlf = false
\tfsmonitor = false
\tprecomposeUnicode = true
"""
# A workspace holds files as they are stored, so only their line endings may need converting.
_ATTRIBUTES = "* -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class StandInRefs:
    """Everything in a stand-in repository apart from its objects and its index."""

    head: str  # the ref that is checked out
    refs: Mapping[str, str]  # full name -> an object's id, or `ref: ` and another name
    object_format: str = "sha1"
    old_tags: Mapping[str, str] = field(default_factory=dict)  # full name -> commit
    shallow: Sequence[str] = ()  # the commits at which a shallow clone's history ends
    submodules: Mapping[str, str] = field(default_factory=dict)  # name -> path
    ignores_our_folder: bool = True

    def __post_init__(self) -> None:  # a worker is sent these, and does not trust them
        are_refs = self.head in self.refs and all(name.startswith("refs/") for name in self.refs)
        if not are_refs or self.object_format not in ("sha1", "sha256"):
            raise ValueError("These are not the refs of a git repository.")


def remove_git_folder(workspace: Path, refs: StandInRefs | None) -> None:
    """Removes `.git` from the workspace, and from each submodule that a job has cloned."""
    remove(workspace / ".git")
    for path in refs.submodules.values() if refs else ():
        if os.path.lexists(workspace / path / ".git"):
            remove_within(workspace, f"{path}/.git")


def write_git_folder(
    workspace: Path, refs: StandInRefs, index: Path, ignored: Sequence[str] = ()
) -> None:
    """Replaces whatever is at the workspace's `.git` with a fresh stand-in repository.

    `ignored` has the paths that we put in the workspace, which must not show as untracked.
    """
    remove_git_folder(workspace, refs)
    folder = workspace / ".git"
    for name in (
        "",
        "objects",
        "objects/info",
        "objects/pack",
        "refs",
        "refs/tags",
        "info",
        "hooks",
    ):
        (folder / name).mkdir()
    ours = [OUR_FOLDER] if refs.ignores_our_folder else []
    files = {
        "HEAD": f"ref: {refs.head}\n",
        "objects/info/alternates": f"{git_objects_of(workspace).as_posix()}\n",
        "info/attributes": _ATTRIBUTES,
        "info/exclude": "".join(f"{ignore_rule(path)}\n" for path in (*ours, *ignored)),
        "packed-refs": "".join(f"{id_} {name}\n" for name, id_ in refs.old_tags.items()),
        "shallow": "".join(f"{commit}\n" for commit in refs.shallow),
    }
    for name, text in files.items():
        if text:
            (folder / name).write_bytes(os.fsencode(text))
    for name, target in refs.refs.items():
        make_parents(folder, name).write_bytes(os.fsencode(f"{target}\n"))
    (folder / "config").write_bytes(os.fsencode(_config(workspace, refs)))
    with suppress(FileNotFoundError):  # an empty tree has none
        shutil.copy2(index, folder / "index")  # git compares its time with those of the files


def _config(workspace: Path, refs: StandInRefs) -> str:
    lines = [f"\tignoreCase = {str((workspace / '.git/head').exists()).lower()}"]
    if refs.object_format == "sha1":  # some libraries refuse any repository with extensions
        lines += ["\trepositoryFormatVersion = 0"]
    else:
        lines += ["\trepositoryFormatVersion = 1"]
        lines += ["[extensions]", f"\tobjectFormat = {refs.object_format}"]
    for name, path in refs.submodules.items():
        # `git submodule update` would fail to clone into a folder that already has the files.
        if "\n" not in name and _has_files(workspace / path):
            quoted = name.replace("\\", "\\\\").replace('"', '\\"')
            lines += [f'[submodule "{quoted}"]', "\tupdate = none"]
    return _CONFIG + "".join(f"{line}\n" for line in lines)


def _has_files(folder: Path) -> bool:
    with suppress(OSError):
        return bool(os.listdir(folder))
    return False
