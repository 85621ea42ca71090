"""Walks, compares and clears folders that a job could write. No link is ever followed."""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from vault_council._errors import CouncilError

Inventory = Mapping[str, tuple[int, str]]  # path -> its change time, and its fingerprint

_MAX_HASHED_BYTES = 64_000_000


def walk(root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Parents come first, and may be taken away meanwhile. Closed folders are opened."""
    folders = [""]
    while folders:
        folder, entries = folders.pop(), []
        with suppress(OSError):
            if stat.S_ISDIR(mode := os.lstat(full := root / folder).st_mode):
                if mode & 0o700 != 0o700:
                    full.chmod(mode | 0o700)
                entries = list(os.scandir(full))
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
            yield folder + entry.name, entry


def remove_special_files(root: Path) -> None:
    """Git would wait for ever on a FIFO named `.gitignore`."""
    for _, entry in walk(root):
        if not (entry.is_symlink() or entry.is_file() or entry.is_dir()):
            os.unlink(entry)


def fingerprint(path: str | os.PathLike[str]) -> str:
    found = os.lstat(path)
    if stat.S_ISLNK(found.st_mode):
        return f"link {os.readlink(path)}"
    if stat.S_ISDIR(found.st_mode):
        return f"folder {found.st_mode}"
    if stat.S_ISREG(found.st_mode) and found.st_size <= _MAX_HASHED_BYTES:
        with suppress(PermissionError), open(path, "rb") as file:
            return f"{found.st_mode} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    return f"{found.st_mode} {found.st_ino} {found.st_ctime_ns}"


def inventory(root: Path, earlier: Inventory, less: Collection[str] = ()) -> Inventory:
    """`earlier` saves reading the files that have not changed."""
    known, found = {*less, *folders_of(less)}, {}
    for path, entry in walk(root):
        if path not in known:
            changed = entry.stat(follow_symlinks=False).st_ctime_ns
            then, was = earlier.get(path, (None, ""))
            found[path] = changed, was if changed == then else fingerprint(entry)
    return found


def sweep(
    root: Path,
    discard: Callable[[Path], None],
    listed: Inventory,
    spared: Collection[str] = (),
    since: float = float("inf"),
) -> bool:
    """Leaves only what is as `listed`, and the `spared` files that have not changed `since`.

    Returns whether all that is listed is there.
    """
    folders, found = folders_of([*spared, *listed]), 0
    for path, entry in walk(root):
        changed = entry.stat(follow_symlinks=False).st_ctime_ns
        if path in spared:
            keep = changed <= since and not entry.is_dir(follow_symlinks=False)
        elif path in listed:
            # A package manager's hard links move the change time too, so the content decides.
            keep = changed == listed[path][0] or fingerprint(entry) == listed[path][1]
            found += keep
        else:
            keep = path in folders and entry.is_dir(follow_symlinks=False)
            if keep and changed > since:
                shutil.copymode(root.parent, entry)  # as any new folder is
        if not keep:
            discard(Path(entry))
    return found == len(listed)


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def remove(path: Path) -> None:
    """Whatever is there. Some tools leave read-only folders."""
    if not is_folder(path):
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def remove_within(root: Path, path: str) -> None:
    """Along with the folders that this leaves empty. Nothing behind a link is touched."""
    above = [root / folder for folder in Path(path).parents[:-1]]
    if _is_inside(path) and all(map(is_folder, above)):
        remove(root / path)
        with suppress(OSError):
            for folder in above:
                folder.rmdir()


def make_way(root: Path, path: str) -> Path:
    """`root / path`, with real folders above it."""
    if not _is_inside(path):
        raise CouncilError(f"{path} is not a path inside the repo.")
    for folder in reversed(Path(path).parents[:-1]):
        make_folder(root / folder)
    return root / path


def make_folder(path: Path) -> None:
    if not is_folder(path):
        remove(path)
        path.mkdir(parents=True)


def _is_inside(path: str) -> bool:
    return bool(parts := Path(path).parts) and not Path(path).anchor and ".." not in parts
