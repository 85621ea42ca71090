"""Walks, compares and clears folders that a job could write in, without ever following a link."""

import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vault_council._errors import CouncilError

Inventory = Mapping[str, tuple[int, str]]  # path -> its change time, and its fingerprint

_MAX_HASHED_BYTES = 64_000_000
_PATH_MAX = {"darwin": 1024, "win32": 32_767}.get(sys.platform, 4096)


def walk(
    root: Path, *, open_closed: bool = True, not_into: Collection[str] = ()
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yields the relative path and the entry of everything under `root`, parents first.

    The caller may remove a folder that it is given. `open_closed` gives the owner full access to
    each folder. A folder is yielded but not entered if its name is in `not_into`, or if its path is
    too long for the system.
    """
    folders = [""]
    while folders:
        folder, entries = folders.pop(), []
        full = os.path.join(root, folder).rstrip("/")  # with the slash, a link would be followed
        with suppress(OSError):
            if stat.S_ISDIR(mode := os.lstat(full).st_mode):
                if open_closed and mode & stat.S_IRWXU != stat.S_IRWXU:
                    os.chmod(full, mode | stat.S_IRWXU)
                entries = list(os.scandir(full))
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name not in not_into:
                folders.append(f"{folder}{entry.name}/")
            yield folder + entry.name, entry


def remove_special_files(root: Path) -> None:
    """Removes what git cannot read: special files, and folders that hold too long a path.

    Git would wait for ever on a FIFO named `.gitignore`.
    """
    too_deep = set()
    for _, entry in walk(root):
        if _is_too_deep(entry):
            too_deep.add(Path(entry).parent)
        elif not (entry.is_symlink() or entry.is_file() or entry.is_dir()):
            os.unlink(entry)
    for folder in too_deep:
        remove(folder)


def _is_too_deep(entry: os.DirEntry[str]) -> bool:
    return len(os.fsencode(entry.path)) >= _PATH_MAX


def fingerprint(path: str | os.PathLike[str]) -> str:
    """Returns a string that changes when the path's content or mode changes."""
    found = os.lstat(path)
    if stat.S_ISLNK(found.st_mode):
        return f"link {os.readlink(path)}"
    if stat.S_ISDIR(found.st_mode):
        return f"folder {found.st_mode}"
    if stat.S_ISREG(found.st_mode) and found.st_size <= _MAX_HASHED_BYTES:
        with suppress(PermissionError), open(path, "rb") as file:
            return f"{found.st_mode} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    return f"{found.st_mode} {found.st_ino} {found.st_ctime_ns}"


def inventory(root: Path, earlier: Inventory, excluded: Collection[str] = ()) -> Inventory:
    """Returns the change time and fingerprint of everything under `root`.

    The paths in `excluded`, and their folders, are left out. Fingerprints in `earlier` are reused
    for the files that have not changed.
    """
    known, found = {*excluded, *folders_of(excluded)}, {}
    for path, entry in walk(root):
        if path not in known and not _is_too_deep(entry):
            changed = entry.stat(follow_symlinks=False).st_ctime_ns
            then, was = earlier.get(path, (None, ""))
            found[path] = changed, was if changed == then else fingerprint(entry)
    return found


def discard_changed(
    root: Path,
    discard: Callable[[Path], None],
    listed: Inventory,
    spared: Collection[str] = (),
    since: float = float("inf"),
) -> bool:
    """Discards everything under `root` except the expected files that are unchanged.

    Those are the entries that still match the inventory `listed`, and the `spared` files that have
    not changed after the time `since`. Returns whether everything in `listed` is intact.
    """
    folders, found, too_deep = folders_of([*spared, *listed]), 0, set()
    for path, entry in walk(root):
        if _is_too_deep(entry):  # we cannot tell whether it has changed
            too_deep.add(Path(entry).parent)
            continue
        changed = entry.stat(follow_symlinks=False).st_ctime_ns
        if path in spared:
            keep = changed <= since and not entry.is_dir(follow_symlinks=False)
        elif path in listed:
            # A package manager's hard links also update the change time, so we compare content.
            keep = changed == listed[path][0] or fingerprint(entry) == listed[path][1]
            if keep:
                found += 1
        else:
            keep = path in folders and entry.is_dir(follow_symlinks=False)
            if keep and changed > since:
                shutil.copymode(root.parent, entry)  # reset it to the mode of a new folder
        if not keep:
            discard(Path(entry))
    for folder in too_deep:
        discard(folder)
    return found == len(listed) and not too_deep


def folders_of(paths: Iterable[str]) -> set[str]:
    """Returns every folder above these relative paths."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def is_folder(path: Path) -> bool:
    """Returns whether the path is a real folder, and not a link to one."""
    return path.is_dir() and not path.is_symlink()


def remove(path: Path) -> None:
    """Removes a file, link or folder if it exists, even a very deep or read-only folder."""
    if is_folder(path):
        _remove_folder(path)
    else:
        if sys.platform == "win32" and path.is_file() and not path.is_symlink():
            path.chmod(stat.S_IWRITE)  # Windows deletes no read-only file
        path.unlink(missing_ok=True)


if sys.platform == "win32":

    def _remove_folder(path: Path) -> None:
        for _, entry in reversed(list(walk(path))):
            if entry.is_dir(follow_symlinks=False):
                os.rmdir(entry)
            else:
                if not entry.is_symlink():
                    os.chmod(entry, stat.S_IWRITE)  # Windows deletes no read-only file
                os.unlink(entry)
        path.rmdir()

else:

    @dataclass(frozen=True)
    class _Level:
        """One folder on the current path, with its subfolders that have yet to be removed."""

        identity: os.stat_result
        left: list[str]

    def _remove_folder(path: Path) -> None:
        """Removes a folder with one descriptor open, no recursion, and no long path.

        `shutil.rmtree` needs a descriptor and a call for each level. Another process may be
        removing the same folder.
        """
        here = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            levels = [_Level(os.fstat(here), [path.name])]
            while levels[0].left:
                if levels[-1].left:
                    try:
                        here = _enter(levels[-1].left[-1], here)
                    except FileNotFoundError:
                        levels[-1].left.pop()
                    else:
                        levels.append(_Level(os.fstat(here), _remove_files_in(here)))
                    continue
                levels.pop()
                here = _enter("..", here)
                if not os.path.samestat(os.fstat(here), levels[-1].identity):
                    raise OSError(f"A folder in {path} was moved while it was being removed")
                with suppress(FileNotFoundError):
                    os.rmdir(levels[-1].left.pop(), dir_fd=here)
        finally:
            os.close(here)

    def _enter(name: str, folder: int) -> int:
        """Opens the subfolder `name`, closes the descriptor `folder`, and returns the new one."""
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        try:
            entered = os.open(name, flags, dir_fd=folder)
        except PermissionError:
            os.chmod(name, stat.S_IRWXU, dir_fd=folder)
            entered = os.open(name, flags, dir_fd=folder)
        os.close(folder)
        return entered

    def _remove_files_in(folder: int) -> list[str]:
        """Removes everything in a folder except its subfolders, and returns their names."""
        if os.fstat(folder).st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.fchmod(folder, stat.S_IRWXU)
        folders = []
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            else:
                with suppress(FileNotFoundError):
                    os.unlink(entry.name, dir_fd=folder)
        return folders


def remove_within(root: Path, path: str) -> None:
    """Removes `root / path` and the folders that this leaves empty, unless a link leads there."""
    above = [root / folder for folder in Path(path).parents[:-1]]
    if _is_inside(path) and all(map(is_folder, above)):
        remove(root / path)
        with suppress(OSError):
            for folder in above:
                folder.rmdir()


def make_parents(root: Path, path: str) -> Path:
    """Returns `root / path`, after making real folders above it in place of any links or files."""
    if not _is_inside(path):
        raise CouncilError(f"{path} is not a path inside the repo.")
    for folder in reversed(Path(path).parents[:-1]):
        make_folder(root / folder)
    return root / path


def make_folder(path: Path) -> None:
    """Makes sure that the path is a real folder, replacing a file or a link."""
    if not is_folder(path):
        remove(path)
        path.mkdir(parents=True)


def _is_inside(path: str) -> bool:
    """Returns whether the path is relative, is not empty, and has no `..` in it."""
    return bool(parts := Path(path).parts) and not Path(path).anchor and ".." not in parts
