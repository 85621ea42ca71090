"""Runs git. No hook runs, nothing prompts, and no inherited variable chooses the repository.

Git obeys the settings of each submodule that it enters, and a job may have put one there. So a
`status` or `diff` of a real checkout must be given `NOT_INTO_SUBMODULES`.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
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
# It still compares a submodule's commit. As a setting, it would give way to `.gitmodules`.
NOT_INTO_SUBMODULES = "--ignore-submodules=dirty"
_OPTIONS = [part for setting in _SETTINGS for part in ("-c", setting)]
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(CouncilError):
    pass


@dataclass(frozen=True)
class Output:
    status: int
    data: bytes
    errors: str

    @property
    def line(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """Of output made with `-z`."""
        return os.fsdecode(self.data).split("\0")[:-1]


class Git:
    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        # Without the ceiling, a folder that has lost its .git would lead to the repo around it.
        self._env = {**_QUIET, "GIT_CEILING_DIRECTORIES": str(folder.parent), **(env or {})}
        self._folder = folder

    def with_env(self, **env: str) -> "Git":
        return Git(self._folder, self._env | env)

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        """Returns a git in which these override every settings file."""
        first = int((os.environ | self._env).get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_env(**env)

    def __call__(
        self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,), seconds: int | None = None
    ) -> Output:
        for name in _LOCATING:
            os.environ.pop(name, None)  # GitPython can only add to the environment
        program, runner = _runner(os.environ.get("PATH"))
        with tempfile.TemporaryFile() if stdin else nullcontext() as file:
            if file:
                file.write(stdin)
                file.seek(0)
            # -C, since GitPython runs in the current folder when the one it is given is missing.
            status, data, errors = runner.execute(
                [program, "-C", str(self._folder), *_OPTIONS, *args],
                istream=file,
                env=self._env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                kill_after_timeout=None if sys.platform == "win32" else seconds,
                start_new_session=True,  # Ctrl-C must not stop it halfway through a checkout
            )
        if status not in ok:
            raise GitError(f"git says: {' '.join(errors.split())[:500].rstrip('.')}.")
        return Output(status, data, errors)


def nul_separated(fields: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(field) + b"\0" for field in fields)


@cache
def _runner(search_path: str | None) -> tuple[str, Any]:
    with suppress(ImportError):
        import git  # slow to import

        if program := shutil.which("git", path=search_path):
            return program, git.Git()
    raise GitError("git was not found. Install git 2.38 or newer.")
