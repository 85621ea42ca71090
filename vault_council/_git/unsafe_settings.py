"""Finds the person's git settings that could run a file which a job wrote in a worktree.

Git runs filters and hooks with the worktree as their current folder. Even one that names no file
there may load some, as `python -m` and `npx` do.
"""

import os
import re
from pathlib import Path

from vault_council._git.command import Git

# These filter commands load no code from the current folder.
_SAFE_FILTER = re.compile(
    r"""(["']?((/|[A-Za-z]:)[\w./\\ -]*[/\\])?git[- ](lfs|crypt)(\.exe)?["']?|cat)( [\w%-]+)*"""
)
_BOOLEANS = ("", "true", "false", "yes", "no", "on", "off", "0", "1")


def without_unsafe_filters(git: Git) -> Git:
    """Returns a Git in which the filters that could run a job's code are turned off."""
    settings: dict[str, str] = {}
    for name in _unsafe_filters(git):
        settings |= {f"{name}.{step}": "" for step in ("clean", "smudge", "process")}
        settings[f"{name}.required"] = "false"
    return git.with_settings(settings)


def running_worktree_code(git: Git, git_folder: Path) -> list[str]:
    """Returns the names of the person's settings and hooks that could run a worktree's files."""
    names = _unsafe_filters(git)
    own = dict(_settings(git, r"^core\.(fsmonitor|hookspath)$"))
    if own.get("core.fsmonitor", "").lower() not in _BOOLEANS:
        names.append("core.fsmonitor")
    if own.get("core.hookspath", os.devnull) != os.devnull:
        names.append("core.hooksPath")
    if "core.hookspath" not in own:
        hooks = sorted(git_folder.glob("hooks/*"))
        names += [f"the {hook.name} hook" for hook in hooks if _is_own_hook(hook)]
    return names


def _is_own_hook(file: Path) -> bool:
    """Returns whether the file is an active hook, as opposed to one of git's samples."""
    return not file.suffix and file.is_file() and os.access(file, os.X_OK)


def _unsafe_filters(git: Git) -> list[str]:
    """Returns the names, such as `filter.x`, of the filters that are not known to be safe."""
    commands = _settings(git, r"^filter\..*\.(clean|smudge|process)$")
    unsafe = (key for key, command in commands if not _SAFE_FILTER.fullmatch(command))
    return sorted({key.rpartition(".")[0] for key in unsafe})


def _settings(git: Git, pattern: str) -> list[tuple[str, str]]:
    """Returns the matching keys and their values, except those that we put on the command line."""
    fields = git("config", "--show-scope", "-z", "--get-regexp", pattern, ok=(0, 1)).fields
    found = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, _, value = setting.partition("\n")
        if scope != "command":
            found.append((key, value))
    return found
