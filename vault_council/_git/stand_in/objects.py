"""Reads and makes git objects, starting git only for those that are in a pack."""

import hashlib
import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vault_council._git.command import Git, GitError
from vault_council._git.repository import Repository
from vault_council._git.workspaces.files import folders_of

TREE_MODE, LINK_MODE = 0o40000, 0o160000  # a link is the commit of a submodule
_BATCH = 1000
# A smaller file takes one block of the disk anyway. A larger one is often compressed already.
_SIZES_TO_COMPRESS = range(4000, 2**20)
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class GitObject:
    """A commit, tree, blob or tag, with its id."""

    id: str
    kind: str
    data: bytes

    @classmethod
    def new(cls, kind: str, data: bytes, object_format: str) -> "GitObject":
        """Returns the object with this content."""
        return cls(hashlib.new(object_format, _header(kind, data) + data).hexdigest(), kind, data)

    @classmethod
    def from_loose(cls, id_: str, content: bytes) -> "GitObject":
        """Returns the object that git keeps in a file with this content."""
        try:
            header, _, data = zlib.decompress(content).partition(b"\0")
        except zlib.error:
            raise GitError(f"The object {id_} is damaged.") from None
        return cls(id_, header.partition(b" ")[0].decode(), data)

    def to_loose(self) -> bytes:
        """Returns the content of the file in which git keeps the object."""
        level = 1 if len(self.data) in _SIZES_TO_COMPRESS else 0
        return zlib.compress(_header(self.kind, self.data) + self.data, level)

    def entries(self) -> list[tuple[bytes, bytes, bytes]]:
        """Returns the mode, the name and the binary id of each entry of a tree."""
        return re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(self.id) // 2), self.data)


def stored_git(repo: Repository) -> Git:
    """Returns a Git that reads objects as they are stored, whatever `git replace` says."""
    return repo.git.with_env(GIT_NO_REPLACE_OBJECTS="1")


def read_object(repo: Repository, name: str) -> GitObject:
    """Returns the object with this id or name. Raises GitError if the repo lacks it."""
    return next(required_objects(repo, [name]))


def required_objects(repo: Repository, names: Iterable[str]) -> Iterator[GitObject]:
    """Yields the objects in any order. A recent one has a file of its own, and so needs no git."""
    packed = []
    for name in names:
        if _OBJECT_ID.fullmatch(name) and (content := _loose_file(repo, name)):
            yield GitObject.from_loose(name, content)
        else:
            packed.append(name)
    for start in range(0, len(packed), _BATCH):
        batch = packed[start : start + _BATCH]
        for name, found in zip(batch, read_objects(repo, batch), strict=True):
            if found is None:
                raise GitError(f"The repo lacks the object {name}.")
            yield found


def read_objects(repo: Repository, names: Sequence[str]) -> Iterator[GitObject | None]:
    """Yields the object with each name, or None if it is missing. A name may be `COMMIT:PATH`."""
    request = [os.fsencode(name) for name in names]
    options = ("--batch", "--buffer", "-z")
    answer = stored_git(repo)("cat-file", *options, stdin=b"\0".join([*request, b""])).data
    position = 0
    for name in request:
        if answer.startswith(missing := name + b" missing\n", position):
            position += len(missing)
            yield None
            continue
        start = answer.index(b"\n", position) + 1
        id_, kind, size = answer[position:start].decode().split()
        position = start + int(size) + 1
        yield GitObject(id_, kind, answer[start : position - 1])


def tree_without(repo: Repository, tree: str, paths: Collection[str]) -> list[GitObject]:
    """Returns the trees that are needed to leave these files out of `tree`, with the root last."""
    folders, left_out = folders_of(paths), set(paths)
    found, level = dict[str, GitObject](), {"": tree}
    while level:  # a level at a time, since each read may start git
        read = {each.id: each for each in required_objects(repo, set(level.values()))}
        found |= {path: read[id_] for path, id_ in level.items()}
        level = {
            inner: binary_id.hex()
            for path in level
            for mode, name, binary_id in found[path].entries()
            if int(mode, 8) == TREE_MODE and (inner := _joined(path, name)) in folders
        }
    made: dict[str, GitObject] = {}
    for path in reversed(found):
        rows = []
        for mode, name, binary_id in found[path].entries():
            if inner_tree := made.get(inner := _joined(path, name)):
                if inner_tree.data:
                    rows.append(b"%s %s\0%s" % (mode, name, bytes.fromhex(inner_tree.id)))
            elif inner not in left_out or int(mode, 8) == TREE_MODE:
                rows.append(b"%s %s\0%s" % (mode, name, binary_id))
        made[path] = GitObject.new("tree", b"".join(rows), repo.object_format)
    return list(made.values())


def _joined(folder: str, name: bytes) -> str:
    return f"{folder}/{os.fsdecode(name)}" if folder else os.fsdecode(name)


def _loose_file(repo: Repository, id_: str) -> bytes:
    """Returns the content of the object's own file, or nothing if it is in a pack."""
    with suppress(OSError), open(loose_path(f"{repo.git_folder}/objects", id_), "rb") as file:
        return file.read()
    return b""


def loose_path(folder: Path | str, id_: str) -> str:
    """Returns the path of the file in which an object folder keeps one object."""
    return f"{folder}/{id_[:2]}/{id_[2:]}"


def _header(kind: str, data: bytes) -> bytes:
    return f"{kind} {len(data)}\0".encode()
