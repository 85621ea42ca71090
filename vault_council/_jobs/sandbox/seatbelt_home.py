"""Makes a job's private folders stand in for the person's on macOS, where nothing is mounted.

What bubblewrap would mount in a private folder becomes a link there, and a variable that names a
replaced folder is given the private one.
"""

import hashlib
import os
import shlex
import shutil
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._jobs.sandbox import paths
from vault_council._jobs.sandbox.layout import Mount
from vault_council._jobs.sandbox.permission import Permission

SHARED_TEMP = "/tmp"

_SYSTEM_MKTEMP = "/usr/bin/mktemp"
_MKTEMP_SCRIPT = """#!/bin/sh
# The mktemp of macOS ignores TMPDIR unless it is given a template, so this one gives it a template.
flags= prefix=
if [ "$*" = --directory ]; then
    set -- -d
fi
while getopts :dqut: option; do
    case $option in
        d | q | u) flags="$flags -$option" ;;
        t) prefix=$OPTARG ;;
        *) exec {program} "$@" ;;
    esac
done
shift $((OPTIND - 1))
if [ $# -eq 0 ] || [ -n "$prefix" ]; then
    folder=${{TMPDIR:-/tmp}}
    set -- "${{folder%/}}/${{prefix:-tmp}}.XXXXXXXXXX" "$@"
fi
exec {program} $flags "$@"
"""


def link_mounts(layout: Sequence[Mount]) -> None:
    """Puts a link in a private folder for each mount that lies directly in the one it replaces."""
    by_path = {mount.path: mount for mount in layout}
    for mount in layout:
        above = _nearest(paths.parent(mount.path), by_path)
        if mount.kind != Permission.HIDDEN and above and above.source:
            inner = os.path.relpath(mount.path, above.path)
            _link(Path(above.source), inner, mount.source or mount.path)


def moved_variables(layout: Sequence[Mount], env: Mapping[str, str]) -> dict[str, str]:
    """Returns a new value for each variable that names a path in a replaced folder."""
    by_path = {mount.path: mount for mount in layout}
    moved = {}
    for name, value in env.items():
        if value.startswith("/") and os.pathsep not in value:
            path = paths.normal(value)
            if (mount := _nearest(path, by_path)) and mount.source:
                moved[name] = paths.normal(mount.source + path.removeprefix(mount.path))
    return moved


def link_outer_homes(
    layout: Sequence[Mount], private: Path, env: Mapping[str, str]
) -> dict[str, str]:
    """Makes a private folder for each variable like GEMINI_CLI_HOME, and returns its new value.

    Such a variable names the parent of the folder that is replaced, and not that folder itself.
    """
    homes = {name: paths.normal(value) for name, value in env.items() if name.endswith("_HOME")}
    moved = {}
    for name, home in homes.items():
        for mount in layout:
            if mount.source and paths.parent(mount.path) == home:
                _link(private, f".homes/{name}/{paths.name(mount.path)}", mount.source)
                moved[name] = str(private / ".homes" / name)
    return moved


def make_temp_folder(private: Path) -> str:
    """Makes the job's temporary folder, and returns a short path that leads to it.

    A socket's path may have only 104 bytes. The folder itself lies in the private home, so that it
    is removed along with that.
    """
    folder = _folder(private, ".tmp")
    if (links := _folder_for_short_links()) is None:
        return str(folder)
    link = links / hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    os.utime(link, follow_symlinks=False)  # macOS removes what has been idle in /tmp for days
    for other in links.iterdir():
        if not os.path.exists(other):
            other.unlink(missing_ok=True)
    return str(link)


def add_mktemp(private: Path, search_path: str) -> str:
    """Gives the job a `mktemp` that obeys TMPDIR, and returns the PATH on which it comes first."""
    if shutil.which("mktemp", path=search_path) != _SYSTEM_MKTEMP:
        return search_path  # GNU's obeys TMPDIR already, and reads its options differently
    _write(private, ".bin/mktemp", mktemp_script(_SYSTEM_MKTEMP), 0o755)
    search_path = f"{private / '.bin'}{os.pathsep}{search_path}"
    for name in (".profile", ".zprofile"):  # a login shell takes its PATH from these
        _write(private, name, f"export PATH={shlex.quote(search_path)}\n", 0o644)
    return search_path


def mktemp_script(program: str) -> str:
    """Returns a script that runs that `mktemp` with a template in TMPDIR where it has none."""
    return _MKTEMP_SCRIPT.format(program=shlex.quote(program))


def _nearest(path: str, by_path: Mapping[str, Mount]) -> Mount | None:
    """Returns the deepest mount at or above this path."""
    return next((by_path[each] for each in (path, *paths.parents(path)) if each in by_path), None)


def _folder_for_short_links() -> Path | None:
    """Returns a folder in /tmp that only we can change, unless another user has taken its name."""
    if sys.platform == "win32":
        return None
    folder = Path(SHARED_TEMP, f"council-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    is_ours = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid()
    return folder if is_ours and stat.S_IMODE(found.st_mode) == 0o700 else None


def _link(root: Path, inner: str, target: str) -> None:
    link = _cleared(root, inner)
    with suppress(FileExistsError):  # jobs that share a cache may start at the same time
        link.symlink_to(target)


def _write(root: Path, inner: str, text: str, mode: int) -> None:
    path = _cleared(root, inner)
    with (
        suppress(FileExistsError),  # another job in this home is writing the same
        open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file,
    ):
        file.write(os.fsencode(text))


def _cleared(root: Path, inner: str) -> Path:
    """Returns `root / inner`, after making its parents and removing whatever was there."""
    folder, _, name = inner.rpartition("/")
    path = _folder(root, folder) / name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    return path


def _folder(root: Path, inner: str) -> Path:
    """Makes the folder `root / inner`. An earlier job could write there, so no link is followed."""
    folder = root
    for name in Path(inner).parts:
        folder /= name
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir(exist_ok=True)
    return folder
