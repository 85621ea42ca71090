"""Builds a workspace's stand-in repository: the base as one commit, and the work as one above it.

The same files always give the same commits, so a tool's cache that is keyed by commit stays valid.
"""

import json
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._git.stand_in import history, tags
from vault_council._git.stand_in.git_folder import (
    EMAIL,
    NAME,
    StandInRefs,
    remove_git_folder,
    write_git_folder,
)
from vault_council._git.stand_in.object_folder import ObjectFolder
from vault_council._git.stand_in.objects import GitObject, read_object, tree_without
from vault_council._git.workspaces import files
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.private_git_dir import Export, PrivateGitDir
from vault_council._jobs.job import git_objects_of

_COMMIT_TIME = re.compile(rb"^committer .*> (\d+) ", re.MULTILINE)
_ANY_TIME = 1_700_000_000  # for a tree; tools that date archives by the commit refuse 1970


@dataclass(frozen=True)
class _Source:
    """A real commit or tree that a commit of the stand-in is made from."""

    commit: str  # empty for a tree
    tree: str
    time: int

    @classmethod
    def read(cls, repo: Repository, name: str) -> "_Source":
        if (found := read_object(repo, name)).kind == "tree":
            return cls("", found.id, _ANY_TIME)
        time = _COMMIT_TIME.search(found.data)
        tree = found.data.split(maxsplit=2)[1].decode()
        return cls(found.id, tree, int(time[1]) if time else _ANY_TIME)


def base_of(repo: Repository, tree: str, context: GitContext) -> str:
    """Returns the real commit that the work in `tree`, a commit or tree, is to be compared with."""
    if context.fork:
        return context.fork
    if not (tip := context.trunk and repo.tip(context.trunk)) or tip == tree:
        return tree
    return repo.git("merge-base", tip, tree, ok=(0, 1, 128)).line or tip


class StandIn:
    """The stand-in repository of one workspace. `state` is a folder that no job can reach."""

    def __init__(self, repo: Repository, git_dir: PrivateGitDir, state: Path) -> None:
        self._repo = repo
        self._git_dir = git_dir
        self._record = state / "stand-in.json"
        self.objects = ObjectFolder(git_objects_of(git_dir.root), state / "objects.json")

    def build(self, context: GitContext, base: str, hide: Sequence[str], cache: Path) -> None:
        """Makes the repository for the files that have just been exported.

        `base` is a real commit, `hide` has the globs of the files that were withheld, and `cache`
        is the folder in which workspaces share the packs of a full history.
        """
        repo, git_dir, exported = self._repo, self._git_dir, self._git_dir.exported()
        self._record.unlink(missing_ok=True)
        made = _NewObjects(repo)
        real_work = _Source.read(repo, exported.tree)
        real_base = real_work if base == exported.tree else _Source.read(repo, base)
        work_tree = base_tree = made.tree_without(real_work.tree, exported.withheld)
        if real_base.tree != real_work.tree:
            withheld = git_dir.withheld_in(real_base.tree, exported, hide)
            base_tree = made.tree_without(real_base.tree, withheld)

        base_id = ancestor = self._ancestor(context, real_base)
        if not ancestor or base_tree != _Source.read(repo, ancestor).tree:
            base_id = made.commit(base_tree, ancestor, real_base.time, f"A copy of {context.base}")
        work_id, time = base_id, max(real_work.time, real_base.time)
        if work_tree != base_tree:
            work_id = made.commit(work_tree, base_id, time, "The work on this task so far")

        refs = _branches(context, base_id, work_id)
        old_tags = tags.tags_in_history(repo, ancestor) if ancestor else {}
        nearest = tags.nearest_tags(repo, real_base.commit) if real_base.commit else ()
        for age, name in enumerate(nearest):  # of two tags on a commit, git prefers the newer
            ref = f"refs/tags/{name}"
            refs[ref] = made.tag(name, old_tags.get(ref, base_id), real_base.time - age)

        roots = [(each.id, False) for each in made.all if each.kind != "tree"]
        self.objects.hold_only(repo, [*roots, (base_tree, True), (work_tree, True)], made.all)
        if ancestor:
            history.add_history(repo, context.trunk, cache, self.objects.path / "pack")
        else:
            history.remove_history(self.objects.path / "pack")
        git_dir.prepare_shown_index(exported)
        described = StandInRefs(
            head=f"refs/heads/{context.branch}",
            refs=refs,
            object_format=repo.object_format,
            old_tags=old_tags,
            shallow=history.shallow_commits(repo) if ancestor else (),
            submodules=self._submodule_names(exported),
            ignores_our_folder=context.ignores_our_folder,
        )
        self._record.write_text(json.dumps(vars(described)))
        self.reset()

    def refs(self) -> StandInRefs | None:
        """Returns what the repository holds, or None if it has not been built."""
        with suppress(FileNotFoundError, ValueError):
            return StandInRefs(**json.loads(self._record.read_bytes()))
        return None

    def reset(self, ignored: Sequence[str] = ()) -> None:
        """Undoes whatever a job has done to the repository. The workspace's files stay."""
        if (refs := self.refs()) and files.is_folder(root := self._git_dir.root):
            write_git_folder(root, refs, self._git_dir.shown_index(), ignored)

    def remove(self) -> None:
        """Removes the repository from the workspace, until the next `reset`."""
        if files.is_folder(root := self._git_dir.root):
            remove_git_folder(root, self.refs())

    def _ancestor(self, context: GitContext, base: _Source) -> str:
        """Returns the newest real commit to show, or "" if no history is to be shown.

        It is older than `base` for a task that builds on another's unmerged work.
        """
        if context.full_history and base.commit and (tip := self._repo.tip(context.trunk)):
            return self._repo.git("merge-base", tip, base.commit, ok=(0, 1)).line
        return ""

    def _submodule_names(self, exported: Export) -> dict[str, str]:
        """Returns the path of each submodule by its name."""
        if not exported.submodules:
            return {}
        source = ("--no-includes", "--blob", f"{exported.tree}:.gitmodules")
        asked = ("-z", "--get-regexp", r"^submodule\..*\.path$")
        rows = self._git_dir.git("config", *source, *asked, ok=(0, 1, 128)).fields
        return {
            key.removeprefix("submodule.").removesuffix(".path"): path
            for key, _, path in (row.partition("\n") for row in rows)
            if path in exported.submodules and path not in exported.withheld
        }


class _NewObjects:
    """Makes the objects that only the stand-in has. Each method returns an object's id."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.all: list[GitObject] = []

    def tree_without(self, tree: str, paths: Collection[str]) -> str:
        if not paths:
            return tree
        self.all += tree_without(self._repo, tree, paths)
        return self.all[-1].id

    def commit(self, tree: str, parent: str, time: int, subject: str) -> str:
        headers = [f"tree {tree}", *([f"parent {parent}"] if parent else [])]
        headers += [f"{role} {_signature(time)}" for role in ("author", "committer")]
        return self._add("commit", headers, subject)

    def tag(self, name: str, commit: str, time: int) -> str:
        """Makes an annotated tag, since a plain `git describe` looks for no other kind."""
        headers = [f"object {commit}", "type commit", f"tag {name}", f"tagger {_signature(time)}"]
        return self._add("tag", headers, name)

    def _add(self, kind: str, headers: Sequence[str], message: str) -> str:
        data = os.fsencode("\n".join([*headers, "", message, ""]))
        self.all.append(GitObject.new(kind, data, self._repo.object_format))
        return self.all[-1].id


def _branches(context: GitContext, base: str, work: str) -> dict[str, str]:
    """Returns the local and remote-tracking branches, by their full names."""
    refs = {f"refs/heads/{context.base}": base, f"refs/heads/{context.branch}": work}
    for remote in {"origin", context.remote}:
        refs[f"refs/remotes/{remote}/HEAD"] = f"ref: refs/remotes/{remote}/{context.base}"
        refs[f"refs/remotes/{remote}/{context.base}"] = base
    return refs


def _signature(time: int) -> str:
    return f"{NAME} <{EMAIL}> {time} +0000"
