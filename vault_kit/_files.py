"""Lists and reads a vault's files. This runs for every note, so it avoids the slower pathlib."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vault_kit.entry import UNREAD, stamp_of
from vault_kit.links import fold
from vault_kit.note import MAX_NOTE_BYTES

_ICLOUD_STUB = re.compile(r"\.(.+\.md)\.icloud", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_BATCH = 500
# Opening a FIFO would otherwise wait for a writer.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Batch(NamedTuple):
    folder: str  # empty, or ending in a slash
    notes: dict[str, int]  # with their stamps
    files: list[str]


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_nameable(path: str) -> bool:
    """Returns whether the path is valid UTF-8, since no link can reach any other."""
    return path.isascii() or not _SURROGATE.search(path)


def walk(root: Path, top: str = "", *, stamps: bool = True) -> Iterator[Batch]:
    """Yields the files under `top`. A folder that cannot be listed is skipped, except the root."""
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            with _listing(f"{root}/{folder}") as listing:
                while children := list(islice(listing, _BATCH)):
                    yield _sorted(root, folder, children, folders, stamps)
        except OSError:
            if not folder:
                raise


@contextmanager
def _listing(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Lists a folder, by descriptor if possible, so that `stat` need not resolve each path."""
    with ExitStack() as stack:
        place: str | int = folder
        if os.scandir in os.supports_fd:
            place = os.open(folder, _READING)
            stack.callback(os.close, place)
        yield stack.enter_context(os.scandir(place))


def _sorted(
    root: Path, folder: str, children: list[os.DirEntry[str]], folders: list[str], stamps: bool
) -> Batch:
    _, notes, others = batch = Batch(folder, {}, [])
    for child in children:
        name = child.name
        try:
            if name[0] == "." or not (name.isascii() or is_nameable(name)):
                if (stub := _ICLOUD_STUB.fullmatch(name)) and is_nameable(name):
                    notes.setdefault(folder + stub[1], UNREAD)
            elif child.is_dir():
                if not (child.is_symlink() and _loops(root, f"{root}/{folder}{name}")):
                    folders.append(f"{folder}{name}/")
            elif name.endswith(".md") or is_note(name):
                notes[folder + name] = stamp_of(child.stat()) if stamps else UNREAD
            else:
                others.append(folder + name)
        except OSError:
            continue  # if it was known it is looked at alone, which tells gone from closed
    return batch


def _loops(root: Path, link: str) -> bool:
    """Returns whether a linked folder overlaps the vault. Like Obsidian, we do not follow those."""
    target = Path(link).resolve()
    above = (parent.resolve() for parent in Path(link).parents)
    inside = target.is_relative_to(root.resolve())
    return inside or any(folder.is_relative_to(target) for folder in above)


def spellings(root: Path, folder: str) -> list[str]:
    """Returns the visible folders of that name, whatever their case, each ending in a slash."""
    found = [""]
    for part in filter(None, folder.split("/")):
        above, found = found, []
        for each in above:
            with suppress(OSError):
                names = (name for name in os.listdir(f"{root}/{each}") if name[0] != ".")
                found += [f"{each}{name}/" for name in names if fold(name) == fold(part)]
    return found


def has_link(root: Path, folder: str) -> bool:
    """Returns whether the folder is reached by a symbolic link, or has one right inside it."""
    with suppress(OSError), os.scandir(root / folder) as listing:
        linked = (root / folder).resolve() != root.resolve() / folder
        return linked or any(child.is_symlink() for child in listing)
    return False


def is_other_spelling(root: Path, path: str) -> bool:
    """Returns whether the path opens only because the file system ignores case."""
    folder, name = os.path.split(f"{root}/{path}")
    with suppress(OSError):
        return os.path.exists(f"{folder}/{name.swapcase()}") and name not in os.listdir(folder)
    return False


def read(root: Path, path: str) -> tuple[os.stat_result, bytes]:
    """Returns the stat from before reading, and the bytes unless there are too many for a note."""
    handle = os.open(f"{root}/{path}", _READING)
    try:
        found = os.fstat(handle)
        if not stat.S_ISREG(found.st_mode):
            raise FileNotFoundError(errno.ENOENT, "it is not a plain file", path)
        data = b""
        while len(data) <= MAX_NOTE_BYTES >= found.st_size and (
            more := os.read(handle, max(found.st_size, 4096))
        ):
            data += more
        return found, data
    finally:
        os.close(handle)
