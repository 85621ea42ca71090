"""Finds programs on PATH, or in the folders that installers use.

An app that is started from the desktop lacks the PATH that a shell's profile builds.
"""

import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping

_HOMES = {
    "VOLTA_HOME": "bin",
    "PNPM_HOME": "",
    "NVM_DIR": "versions/node/*/bin",
    "ASDF_DATA_DIR": "shims",
    "MISE_DATA_DIR": "shims",
    "APPDATA": "npm",
    "USERPROFILE": ".local/bin",
    "XDG_DATA_HOME": "fnm/node-versions/*/installation/bin",
}
_UNDER_HOME = (
    ".local/bin",
    "bin",
    ".claude/local",
    ".opencode/bin",
    ".grok/bin",
    ".npm-global/bin",
    ".npm-packages/bin",
    ".volta/bin",
    ".bun/bin",
    ".yarn/bin",
    ".local/share/pnpm",
    "Library/pnpm",
    ".nvm/versions/node/*/bin",
    ".config/nvm/versions/node/*/bin",
    ".fnm/node-versions/*/installation/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    "Library/Application Support/fnm/node-versions/*/installation/bin",
    ".asdf/shims",
    ".local/share/mise/shims",
    ".nix-profile/bin",
    ".cargo/bin",
)
_SYSTEM = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin")


def find(program: str, environment: Mapping[str, str]) -> str | None:
    """Returns the absolute path of a program, or None if it is not found.

    A relative path also gives None, since it only has a meaning inside a workspace.
    """
    if not program or (os.path.dirname(program) and not os.path.isabs(program)):
        return None
    return _on_path(program, environment) or _off_path(program, environment)


def path_setting(program: str, environment: Mapping[str, str]) -> list[str]:
    """Returns a `PATH=…` setting if the program, or the node that runs it, is not on PATH."""
    found = find(program, environment)
    if found is None:
        return []
    # The folder goes first, so that a CLI that nvm installed runs on the node beside it.
    folders = [] if _on_path(program, environment) else [os.path.dirname(found)]
    path = [*folders, environment.get("PATH", os.defpath)]
    if not shutil.which("node", path=os.pathsep.join(path)) and _is_script(found):
        beside = shutil.which("node", path=os.path.dirname(found))
        if node := beside or _off_path("node", environment):
            path.append(os.path.dirname(node))
    return [f"PATH={os.pathsep.join(path)}"] if len(path) > 1 else []


def _is_script(file: str) -> bool:
    try:
        with open(file, "rb") as handle:
            return handle.read(2) == b"#!"
    except OSError:
        return False


def _on_path(program: str, environment: Mapping[str, str]) -> str | None:
    folders = filter(os.path.isabs, environment.get("PATH", os.defpath).split(os.pathsep))
    return shutil.which(program, path=os.pathsep.join(folders))


def _off_path(program: str, environment: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=os.pathsep.join(_usual_folders(environment)))


def _usual_folders(environment: Mapping[str, str]) -> Iterator[str]:
    """Yields the folders in which installers put programs, with newer versions first."""
    for variable, pattern in (*_HOMES.items(), *(("HOME", each) for each in _UNDER_HOME)):
        if os.path.isabs(root := environment.get(variable, "")):
            folders = glob.glob(os.path.join(glob.escape(root), pattern))
            yield from sorted(folders, key=_version, reverse=True)
    yield from _SYSTEM


def _version(folder: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder)]
