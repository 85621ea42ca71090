"""Finds the person's git settings that could run a file which a job wrote in a worktree.

Git runs filters and hooks with the worktree as their current folder. Even one that names no file
there may load some, as `python -m` and `npx` do.
"""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from vault_council._git.command import Git
from vault_council._git.repository import Repository
from vault_council._git.stand_in.objects import read_objects
from vault_council._jobs.sandbox.layout import expand
from vault_council._state.home import council_home

# These filter commands load no code from the current folder.
_SAFE_FILTER = re.compile(
    r"""(["']?((/|[A-Za-z]:)[\w./\\ -]*[/\\])?git[- ](lfs|crypt)(\.exe)?["']?|cat)( [\w%-]+)*"""
)
# A quoted path, which may have spaces in it, or else a run of characters that a shell leaves alone.
_WORD = re.compile(r"""["]([/~.][^"]*)"|'([/~.][^']*)'|([^\s"'`;|&<>()=]+)""")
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


def clean_commands(git: Git) -> dict[str, list[str]]:
    """Returns the commands that `git add` may run, by the name of their filter."""
    found = defaultdict(list)
    for key, command in dict(_settings(git, r"^filter\..*\.(clean|process)$")).items():
        if command:
            found[key.removeprefix("filter.").rpartition(".")[0]].append(command)
    return found


def files_that_git_runs(repo: Repository) -> set[str]:
    """Returns the paths in the repo that the person's filters, merge and diff drivers may name."""
    keys = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|diff\..*\.(command|textconv))$"
    words = (word for _, command in _settings(repo.git, keys) for word in _words_of(command))
    paths = (Path(os.path.normpath(repo.path / os.path.expanduser(word))) for word in words)
    return {p.relative_to(repo.path).as_posix() for p in paths if p.is_relative_to(repo.path)}


def file_a_job_could_write(
    commands: Sequence[str], repo: Repository, trees: Sequence[str], writable: Sequence[str]
) -> str | None:
    """Returns a word of the commands that names a file which a job could have written, if any.

    That is a file in our own folder or in `writable`, or one that is tracked in one of the `trees`,
    since the person's checkout may hold an executor's version of it.
    """
    folders = [council_home(), *(expand(each, os.environ) for each in writable)]
    in_repo: dict[str, str] = {}  # path -> the word that names it
    for command in commands:
        words = _words_of(command)
        for word in words[:1] if _SAFE_FILTER.fullmatch(command) else words:
            path = os.path.expandvars(os.path.expanduser(word))
            if not os.path.isabs(path):
                in_repo[os.path.normpath(path)] = word
                path = shutil.which(path) or ""
            for file in {Path(path), Path(os.path.realpath(path))} if os.path.isabs(path) else ():
                if any(file.is_relative_to(os.path.realpath(each)) for each in folders):
                    return word
                if file.is_relative_to(root := repo.path.resolve()):
                    in_repo[file.relative_to(root).as_posix()] = word
    paths = [path for path in in_repo if path.partition("/")[0] not in (".", "..")]
    for tree in trees:
        found = read_objects(repo, [f"{tree}:{path}" for path in paths])
        for path, tracked in zip(paths, found, strict=True):
            if tracked and tracked.kind == "blob":
                return in_repo[path]
    return None


def _words_of(command: str) -> list[str]:
    return ["".join(groups) for groups in _WORD.findall(command)]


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
