"""Packs files into tar archives, and safely unpacks archives from an untrusted source."""

import errno
import hashlib
import os
import re
import shutil
import stat
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from vault_council._git.workspaces.files import make_parents, remove, remove_within
from vault_council._remote.blob_store import Damaged

_MAX_FILES = 500_000
_GROUP_BYTES = 4 * 2**20
_MAX_GROUPS = 256
_UNSAFE_ON_WINDOWS = re.compile(r"[\\:]|[. ](/|$)")
_DELETED = tarfile.CHRTYPE  # marks a deleted file, as in an overlay file system


def files_under(root: Path, name: str) -> Iterator[str]:
    """Yields the files and links at or under `name`, skipping `.git` and following no link.

    It does not use recursion, because a job may nest folders very deeply.
    """
    waiting = [name]
    while waiting:
        path = root / (name := waiting.pop())
        if os.path.islink(path) or os.path.isfile(path):
            yield name
        elif os.path.isdir(path):
            children = sorted(set(os.listdir(path)) - {".git"}, reverse=True)
            waiting += [f"{name.rstrip('/')}/{child}" for child in children]


def present(root: Path, names: Iterable[str]) -> dict[str, os.stat_result]:
    """Returns the `lstat` of each name that is a file or link and is not reached through a link."""
    found, real, direct = {}, os.path.realpath(root), dict[str, bool]()
    for name in names:
        if (folder := os.path.dirname(path := os.path.normpath(f"{real}/{name}"))) not in direct:
            direct[folder] = os.path.realpath(folder) == folder
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(path)
            if direct[folder] and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                found[name] = status
    return found


def split_into_groups(root: Path, names: Iterable[str]) -> list[list[str]]:
    """Splits the files into groups of a few megabytes, each to be packed as one archive.

    A hash of its name decides a file's group, so a commit leaves most archives unchanged.
    """
    files = present(root, names)
    size = sum(each.st_size for each in files.values())
    count = min(_MAX_GROUPS, 1 << (size // _GROUP_BYTES).bit_length())
    split: list[list[str]] = [[] for _ in range(count)]
    for name in files:
        split[hashlib.sha256(os.fsencode(name)).digest()[0] % count].append(name)
    return [group for group in split if group]


@contextmanager
def packed(root: Path, names: Iterable[str], deleted: Iterable[str] = ()) -> Iterator[IO[bytes]]:
    """Yields a temporary tar file of these files, with a marker for each deleted one.

    The same files give the same bytes, whenever and wherever they were written.
    """
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name in sorted(deleted):
                member = tarfile.TarInfo(name)
                member.type = _DELETED
                archive.addfile(member)
            for name, status in sorted(present(root, names).items()):
                member = tarfile.TarInfo(name)
                if stat.S_ISLNK(status.st_mode):
                    member.type, member.linkname = tarfile.SYMTYPE, os.readlink(root / name)
                    archive.addfile(member)
                    continue
                member.size, member.mode = status.st_size, _mode(status.st_mode)
                with (root / name).open("rb") as content:
                    archive.addfile(member, content)
        yield file


def unpack(file: IO[bytes], root: Path) -> list[str]:
    """Unpacks an archive into `root`, never writing outside it, and returns the members' names.

    Raises Damaged, before writing anything, if a member has an unsafe name or type.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            members = list(islice(archive, _MAX_FILES + 1))
            if len(members) > _MAX_FILES or sum(abs(each.size) for each in members) > size:
                raise Damaged("an archive has too many files, or declares more data than it has")
            if unsafe := [each.name for each in members if not _is_safe(each)]:
                raise Damaged(
                    f"an archive holds {unsafe[0][:200]!r}, which is not allowed in a workspace"
                )
            for member in members:
                _extract(archive, member, root)
            return [each.name for each in members]
    except (tarfile.TarError, ValueError) as error:
        raise Damaged(f"an archive cannot be read ({error})") from None
    except OSError as error:
        if error.errno not in (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL):
            raise
        raise Damaged(f"an archive holds a name that cannot be used ({error.strerror})") from None


def _is_safe(member: tarfile.TarInfo) -> bool:
    """Returns whether the member is a file, link or deletion marker with a safe relative name."""
    kind = member.type in (tarfile.REGTYPE, _DELETED) or (member.issym() and member.linkname)
    if sys.platform == "win32" and _UNSAFE_ON_WINDOWS.search(member.name):
        return False
    return bool(kind) and {"", ".", "..", ".git"}.isdisjoint(member.name.lower().split("/"))


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, root: Path) -> None:
    if member.type == _DELETED:
        remove_within(root, member.name)
        return
    remove(path := make_parents(root, member.name))
    if member.issym():
        path.symlink_to(member.linkname)
    elif content := archive.extractfile(member):
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(_mode(member.mode))


def _mode(mode: int) -> int:
    """Returns one of the two file modes that git knows."""
    return 0o755 if mode & stat.S_IXUSR else 0o644
