"""Keeps the git objects of one workspace's stand-in repository.

Each object is a file of its own, and we count the trees that refer to it. So moving to another
commit touches only what differs, and yet nothing of an earlier commit or another task stays behind.
"""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._git.command import GitError
from vault_council._git.repository import Repository
from vault_council._git.stand_in.objects import (
    LINK_MODE,
    TREE_MODE,
    GitObject,
    loose_path,
    required_objects,
)
from vault_council._git.workspaces.files import remove
from vault_council._git.workspaces.pool import names_in

Reference = tuple[str, bool]  # an object's id, and whether it is a tree


class ObjectFolder:
    """A git object folder that holds exactly the objects that it was last asked to."""

    def __init__(self, path: Path, record: Path) -> None:
        self.path = path
        self._record = record  # it is missing while the objects are being changed
        self._further = Counter[str]()  # the references to each object, beyond its first

    def hold_only(
        self, repo: Repository, roots: Sequence[Reference], own: Sequence[GitObject]
    ) -> None:
        """Makes the folder hold these objects and, for a tree, everything in it.

        Objects are taken from `own`, or else from the repo.
        """
        made = {each.id: each for each in own}
        try:
            record = json.loads(self._record.read_bytes())
            self._record.unlink()
            self._further = Counter(record["further"])
            self._add(repo, roots, made)
            self._release([(id_, is_tree) for id_, is_tree in record["roots"]])
        except (FileNotFoundError, ValueError, GitError):  # it is new, half changed or damaged
            remove(self.path)
            (self.path / "pack").mkdir(parents=True)
            self._further = Counter()
            self._add(repo, roots, made)
        self._record.write_text(json.dumps({"roots": roots, "further": +self._further}))

    def files_without(self, ids: Collection[str]) -> list[str]:
        """Returns the relative paths of the folder's files, but for those of these objects."""
        return [
            f"{folder}/{name}"
            for folder in names_in(self.path)
            for name in names_in(self.path / folder)
            if folder + name not in ids
        ]

    def _add(
        self, repo: Repository, roots: Sequence[Reference], made: Mapping[str, GitObject]
    ) -> None:
        """Counts a reference to each root, and writes what is missing."""
        missing, files, level = set[str](), list[str](), list(roots)
        while level:  # a level of trees at a time, since each read may start git
            trees = list[str]()
            for id_, is_tree in level:
                if id_ in missing or os.access(loose_path(self.path, id_), os.F_OK):
                    self._further[id_] += 1
                else:
                    missing.add(id_)
                    (trees if is_tree else files).append(id_)
            level = []
            for tree in _read(repo, trees, made):
                self._write(tree)
                level += _references_in(tree)
        for each in _read(repo, files, made):
            self._write(each)

    def _release(self, references: list[Reference]) -> None:
        """Takes back these references, and deletes what nothing refers to any more."""
        while references:
            id_, is_tree = references.pop()
            if self._further[id_]:
                self._further[id_] -= 1
                continue
            file = Path(loose_path(self.path, id_))
            if is_tree:
                references += _references_in(GitObject.from_loose(id_, file.read_bytes()))
            file.unlink()

    def _write(self, each: GitObject) -> None:
        path = loose_path(self.path, each.id)
        with suppress(FileNotFoundError), open(path, "wb") as file:
            file.write(each.to_loose())
            return
        os.mkdir(os.path.dirname(path))
        self._write(each)


def _read(
    repo: Repository, ids: Sequence[str], made: Mapping[str, GitObject]
) -> Iterator[GitObject]:
    yield from (made[id_] for id_ in ids if id_ in made)
    yield from required_objects(repo, [id_ for id_ in ids if id_ not in made])


def _references_in(tree: GitObject) -> Iterator[Reference]:
    for mode, _, binary_id in tree.entries():
        if (kind := int(mode, 8)) != LINK_MODE:
            yield binary_id.hex(), kind == TREE_MODE
