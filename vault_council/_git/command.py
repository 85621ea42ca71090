"""Runs git with hooks and prompts turned off, ignoring inherited variables such as GIT_DIR.

Git obeys the settings of each submodule that it enters, and a job may have put one there. So a
`status` or `diff` of a real checkout must be given `NOT_INTO_SUBMODULES`.

Paths must always follow a `--`. What precedes it is never taken for a path.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from vault_council._errors import CouncilError

_LOCATING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_LITERAL_PATHSPECS"),
)
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"),
    *("core.quotePath=false", "gc.auto=0", "maintenance.auto=0"),
)
# With this option git still compares a submodule's commit. It cannot be one of `_SETTINGS`, because
# `.gitmodules` would override a setting.
NOT_INTO_SUBMODULES = "--ignore-submodules=dirty"
_OPTIONS = [part for setting in _SETTINGS for part in ("-c", setting)]
# Without a `--`, these take an argument for a path if a file has that name, such as `HEAD`.
_TAKING_REVISIONS_AND_PATHS = (
    *("diff", "diff-files", "diff-index", "diff-tree", "log", "reset", "rev-list", "show"),
)
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(CouncilError):
    """A git command failed, or the repo is not in the state that an operation needs."""


@dataclass(frozen=True)
class Output:
    """The exit status, standard output and standard error of one git command."""

    status: int
    data: bytes
    errors: str

    @property
    def line(self) -> str:
        """Returns the whole output as text, without its final newline."""
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """Returns the NUL-terminated fields of a command that was run with `-z`."""
        return os.fsdecode(self.data).split("\0")[:-1]


class GitProgram:
    """Starts the git processes. A simulation puts a model of git in its place, with `using`."""

    def run(
        self,
        folder: Path,
        args: Sequence[str],
        env: Mapping[str, str],
        stdin: bytes,
        seconds: int | None,
    ) -> Output:
        """Runs one command to its end, whatever its exit status."""
        for name in _LOCATING:
            os.environ.pop(name, None)  # GitPython can only add to the environment
        program, runner = _runner(os.environ.get("PATH"))
        with tempfile.TemporaryFile() if stdin else nullcontext() as file:
            if file:
                file.write(stdin)
                file.seek(0)
            # We pass -C because GitPython runs in the current folder if the given one is missing.
            status, data, errors = runner.execute(
                [program, "-C", str(folder), *_OPTIONS, *_unambiguous(args)],
                istream=file,
                env=env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                kill_after_timeout=None if sys.platform == "win32" else seconds,
                start_new_session=True,  # Ctrl-C must not stop it halfway through a checkout
            )
        return Output(status, data, errors)


_program = GitProgram()


@contextmanager
def using(program: GitProgram) -> Iterator[None]:
    """Makes the whole process run its git commands through this program during the block."""
    global _program
    before, _program = _program, program
    try:
        yield
    finally:
        _program = before


class Git:
    """Runs git commands in one folder. Call it with the arguments: `git("status")`."""

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        # Without the ceiling, git would use an enclosing repo if this folder had lost its .git.
        self._env = {**_QUIET, "GIT_CEILING_DIRECTORIES": str(folder.parent), **(env or {})}
        self._folder = folder

    def with_env(self, **env: str) -> "Git":
        """Returns a Git that also sets these environment variables."""
        return Git(self._folder, self._env | env)

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        """Returns a Git in which these settings override every settings file."""
        first = int((os.environ | self._env).get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_env(**env)

    def __call__(
        self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,), seconds: int | None = None
    ) -> Output:
        """Runs git, and raises GitError unless its exit status is in `ok`.

        `seconds` is a timeout, which is not enforced on Windows.
        """
        output = _program.run(self._folder, args, self._env, stdin, seconds)
        if output.status not in ok:
            raise GitError(f"git says: {' '.join(output.errors.split())[:500].rstrip('.')}.")
        return output


def _unambiguous(args: Sequence[str]) -> Sequence[str]:
    """Returns the arguments with a final `--`, if they hold none and could be taken for paths."""
    values_of_c = {place + 1 for place, each in enumerate(args) if each == "-c"}
    words = (each for place, each in enumerate(args) if place not in values_of_c)
    command = next((each for each in words if not each.startswith("-")), "")
    return (*args, "--") if command in _TAKING_REVISIONS_AND_PATHS and "--" not in args else args


def nul_separated(fields: Iterable[str]) -> bytes:
    """Encodes the fields as input for a git command that is run with `-z`."""
    return b"".join(os.fsencode(field) + b"\0" for field in fields)


@cache
def _runner(search_path: str | None) -> tuple[str, Any]:
    """Returns the path of the git program, and the GitPython object that runs it."""
    with suppress(ImportError):
        import git  # slow to import

        if program := shutil.which("git", path=search_path):
            return program, git.Git()
    raise GitError("git was not found. Install git 2.38 or newer.")
