"""Keeps the git objects of one workspace's stand-in repository.

Each object is a file of its own, so that moving to another commit only adds and deletes the few
that differ, and nothing of an earlier commit or another task stays behind.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vault_council._git.command import Git, GitError
from vault_council._git.repository import Repository
from vault_council._git.workspaces.files import remove
from vault_council._git.workspaces.pool import names_in

_BATCH = 1000
_MAX_COMPRESSED_BYTES = 2**20  # larger files are slow to compress, and often compressed already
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

    def compressed(self) -> bytes:
        """Returns the content of the file in which git keeps the object."""
        level = 1 if len(self.data) <= _MAX_COMPRESSED_BYTES else 0
        return zlib.compress(_header(self.kind, self.data) + self.data, level)


class ObjectFolder:
    """A git object folder that holds exactly the objects that it was last asked to."""

    def __init__(self, path: Path, listing: Path) -> None:
        self.path = path
        self._listing = listing  # of the objects; it is missing while they are being changed

    def ids(self) -> list[str]:
        """Returns the ids of the objects, or none if the last change was interrupted."""
        with suppress(FileNotFoundError):
            return self._listing.read_text().split() if self.path.is_dir() else []
        return []

    def files_without(self, ids: Collection[str]) -> list[str]:
        """Returns the relative paths of the folder's files, but for those of these objects."""
        loose = (f"{id_[:2]}/{id_[2:]}" for id_ in self.ids() if id_ not in ids)
        return [*loose, *(f"pack/{name}" for name in names_in(self.path / "pack"))]

    def hold_only(self, repo: Repository, trees: Collection[str], own: Sequence[GitObject]) -> None:
        """Makes the folder hold these trees of the repo with their contents, and `own` objects."""
        listed = stored_git(repo)("rev-list", "--objects", "--no-object-names", *trees, "--").line
        wanted, held = {*listed.split(), *(each.id for each in own)}, set(self.ids())
        self._listing.unlink(missing_ok=True)
        if not held:
            remove(self.path)
            (self.path / "pack").mkdir(parents=True)
        for id_ in held - wanted:
            with suppress(FileNotFoundError):
                os.unlink(_file_of(self.path, id_))
        missing = wanted - held
        for each in own:
            if each.id in missing:
                missing.remove(each.id)
                self._write(each.id, each.compressed())
        self._copy(repo, missing)
        (staged := self._listing.with_suffix(".tmp")).write_text("\n".join(wanted))
        staged.replace(self._listing)

    def _copy(self, repo: Repository, ids: Collection[str]) -> None:
        packed = []
        for id_ in ids:
            if content := _loose_file(repo, id_):
                self._write(id_, content)
            else:
                packed.append(id_)
        for start in range(0, len(packed), _BATCH):
            batch = packed[start : start + _BATCH]
            for id_, found in zip(batch, read_objects(repo, batch), strict=True):
                if found is None:
                    raise GitError(f"The repo lacks the object {id_}.")
                self._write(id_, found.compressed())

    def _write(self, id_: str, content: bytes) -> None:
        path = _file_of(self.path, id_)
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.mkdir(folder)
        with open(path, "wb") as file:
            file.write(content)


def stored_git(repo: Repository) -> Git:
    """Returns a Git that reads objects as they are stored, whatever `git replace` says."""
    return repo.git.with_env(GIT_NO_REPLACE_OBJECTS="1")


def read_object(repo: Repository, name: str) -> GitObject:
    """Returns an object of the repo. A recent one has a file of its own, and so needs no git."""
    if _OBJECT_ID.fullmatch(name) and (content := _loose_file(repo, name)):
        with suppress(zlib.error):
            header, _, data = zlib.decompress(content).partition(b"\0")
            return GitObject(name, header.split()[0].decode(), data)
    if found := next(read_objects(repo, [name])):
        return found
    raise GitError(f"The repo lacks the object {name}.")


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


def _loose_file(repo: Repository, id_: str) -> bytes:
    """Returns the content of the object's own file, or nothing if it is in a pack."""
    with suppress(OSError), open(_file_of(f"{repo.git_folder}/objects", id_), "rb") as file:
        return file.read()
    return b""


def _file_of(folder: Path | str, id_: str) -> str:
    return f"{folder}/{id_[:2]}/{id_[2:]}"


def _header(kind: str, data: bytes) -> bytes:
    return f"{kind} {len(data)}\0".encode()
