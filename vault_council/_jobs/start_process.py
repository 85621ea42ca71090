"""Starts and ends programs in the ways that differ between Windows and other systems."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# For Popen: the child outlives us, and Ctrl-C in our terminal does not reach it.
DETACHED: dict[str, Any]
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DETACHED = {"start_new_session": True}

_SUFFIXES = (".exe", ".com", ".cmd", ".bat")
_SHIM_TARGET = re.compile(r'"%~?dp0%?\\([^"%]+)" +%\*')
_SPECIAL_TO_CMD = re.compile(r'["%!^&|<>()\r\n]')


def runnable(argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Returns the arguments with which to start a program here, or raises ValueError if unsafe."""
    return for_windows(argv, env.get("PATH", "")) if sys.platform == "win32" else list(argv)


def for_windows(argv: Sequence[str], path: str) -> list[str]:
    """Resolves the program to a full path, and bypasses a package manager's batch-file shim.

    Left to itself, Windows would search the current folder, and would pass a batch file's arguments
    through a shell. Raises ValueError if the program is missing or an argument is unsafe.
    """
    program = _find(argv[0], path) or (_shell_of_git(path) if argv[0] == "sh" else None)
    if program is None:
        if os.path.dirname(argv[0]):
            return list(argv)
        raise ValueError(f"{argv[0]} was not found on PATH")
    if program.suffix.lower() not in (".cmd", ".bat"):
        return [str(program), *argv[1:]]
    shim = program.read_text("utf-8", errors="replace")
    if found := _SHIM_TARGET.search(shim):  # as npm, pnpm and yarn write them
        target = program.parent.joinpath(*found[1].split("\\"))
        if target.suffix.lower() == ".exe":
            return [str(target), *argv[1:]]
        if "node.exe" in shim and (node := _find("node", f"{program.parent}{os.pathsep}{path}")):
            return [str(node), str(target), *argv[1:]]
    if unsafe := next(filter(_SPECIAL_TO_CMD.search, argv[1:]), None):
        raise ValueError(f"{program.name} is a batch file, which cannot be given {unsafe!r}")
    return [str(program), *argv[1:]]


def kill_group(child: "subprocess.Popen[bytes]") -> None:
    """Kills a child that was started with DETACHED, and the processes that it started."""
    if sys.platform == "win32":
        taskkill = os.path.expandvars(r"%SYSTEMROOT%\System32\taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(child.pid)], capture_output=True)
        child.kill()
    else:
        os.killpg(child.pid, 9)
    child.wait()


def _find(name: str, path: str) -> Path | None:
    """Finds a Windows program on `path`, trying each suffix and skipping relative folders."""
    names = [name] if name.lower().endswith(_SUFFIXES) else [name + each for each in _SUFFIXES]
    folders = [""] if os.path.dirname(name) else path.split(os.pathsep)
    found = (Path(folder, each) for folder in folders for each in names)
    return next((file for file in found if file.is_absolute() and file.is_file()), None)


def _shell_of_git(path: str) -> Path | None:
    """Returns the `sh` of Git for Windows. The launcher in `bin` also puts its tools on PATH."""
    git = _find("git", path)
    shells = (folder / "bin/sh.exe" for folder in (git.parents[1:3] if git else ()))
    return next(filter(Path.is_file, shells), None)
