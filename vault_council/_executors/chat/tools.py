"""The tool loop's tools. Their docstrings are what the model is told about them."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from pathspec import GitIgnoreSpec

from vault_council._executors.chat.command_line import KEY_NAMES
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._jobs.job import KNOWLEDGE_FOLDER
from vault_council._jobs.start_process import DETACHED, kill_group, runnable

MAX_CHARACTERS = 20_000
_MAX_SECONDS = 480  # below the ten minutes of silence that count as an outage
_MAX_MATCH_CHARACTERS = 300
_MAX_SEARCHED_BYTES = 2_000_000
_NEVER_LISTED = (".git/", "node_modules/", ".venv/", "__pycache__/", f"/{KNOWLEDGE_FOLDER}/")


class Tools:
    """The tools that a model may call in one workspace.

    On bad input, each raises ValueError or OSError with a message that the model can act on.
    """

    def __init__(self, workspace: Path, limit: int = MAX_CHARACTERS) -> None:
        self._root = workspace.resolve()
        self._limit = limit

    def offered(self, read_only: bool) -> list[Callable[..., str]]:
        """Returns the tools to give the model."""
        reading: list[Callable[..., str]] = [self.read, self.search, self.list_files]
        return reading if read_only else [*reading, self.edit, self.write, self.shell, self.report]

    def read(self, path: str, first_line: int = 1) -> str:
        """Read a text file, from that line on."""
        skipped = max(first_line, 1) - 1
        with self._file(path).open(encoding="utf-8", errors="replace") as file:
            text, lines = self._bounded(islice(file, skipped, None))
        return (
            text if lines is None else f"{text}[cut; go on with first_line={skipped + lines + 1}]"
        )

    def search(self, pattern: str, path: str = ".") -> str:
        """Find the lines that match a regular expression, in a file or under a folder."""
        try:
            expression = re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return self._listing(
            each for f in self._files(path) for each in self._matches(expression, f)
        )

    def list_files(self, path: str = ".") -> str:
        """List the files under a folder."""
        return self._listing(f"{file.relative_to(self._root)}\n" for file in self._files(path))

    def edit(self, path: str, old: str, new: str) -> str:
        """Replace the text `old`, which must occur exactly once in the file, with `new`."""
        file = self._file(path)
        data, before, after = file.read_bytes(), old.encode(), new.encode()
        if data.count(b"\r\n") == data.count(b"\n") > 0:  # `read` showed it with plain newlines
            before, after = (re.sub(rb"\r?\n", b"\r\n", each) for each in (before, after))
        if (found := data.count(before)) != 1:
            raise ValueError(f"`old` occurs {found} times in {path}; it must occur once")
        file.write_bytes(data.replace(before, after))
        return f"Edited {path}."

    def write(self, path: str, content: str) -> str:
        """Create a file, or replace all of it."""
        file = self._file(path) if self._inside(path).exists() else self._inside(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return f"Wrote {path}."

    def shell(self, command: str, timeout_seconds: int = 120) -> str:
        """Run a shell command in the repository's root."""
        seconds = min(max(timeout_seconds, 1), _MAX_SECONDS)
        # Output goes to a file, since any process left running would hold a pipe open.
        with tempfile.TemporaryFile() as output:
            child = subprocess.Popen(
                runnable(["sh", "-c", f"exec </dev/null 2>&1\n{command}"], os.environ),
                stdout=output,
                stderr=output,
                cwd=self._root,
                env=_without_keys(),
                **DETACHED,
            )
            ending = _wait(child, seconds)
            skipped = output.seek(max(0, output.seek(0, os.SEEK_END) - self._limit))
            text = output.read(self._limit).decode(errors="replace")
        notice = f"[cut: the first {skipped} bytes]\n" if skipped else ""
        return f"{notice}{text}\n[{ending}]"

    def report(
        self,
        status: Literal["done", "blocked", "failed"],
        summary: str,
        question: str = "",
        options: tuple[str, ...] = (),
        dissent: str = "",
        lesson: str = "",
    ) -> str:
        """Report how the task ended. Summarise the whole change. `blocked` needs a question."""
        if status == "blocked" and not question:
            raise ValueError("`blocked` needs a `question`")
        details = {"question": question, "options": options, "dissent": dissent, "lesson": lesson}
        lines = [f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in details.items() if v]
        text = f"---\nstatus: {status}\n{''.join(lines)}---\n{summary}\n"
        self.write(f"{OUR_FOLDER}/REPORT.md", text)
        return "Reported. End now, with one short message."

    def _inside(self, path: str) -> Path:
        """Resolves a path, and raises ValueError if it leads outside the workspace."""
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(self._root):
            raise ValueError(f"{path} is outside the workspace")
        return real

    def _file(self, path: str) -> Path:
        if not (file := self._inside(path)).is_file():
            raise ValueError(f"{path} is not a file")
        return file

    def _files(self, path: str) -> Iterator[Path]:
        """Yields the files under a path, without following links.

        Ignored files are left out, unless `path` is itself ignored.
        """
        top, ignored = self._inside(path), self._ignored()
        if not top.is_dir():
            yield self._file(path)
        everything = ignored.match_file(f"{top.relative_to(self._root)}/")
        for folder, folders, names in os.walk(top):
            here = Path(folder).relative_to(self._root)
            folders[:] = sorted(
                name for name in folders if everything or not ignored.match_file(f"{here / name}/")
            )
            kept = (name for name in names if everything or not ignored.match_file(here / name))
            files = (Path(folder, name) for name in sorted(kept))
            yield from (file for file in files if file.is_file() and not file.is_symlink())

    def _ignored(self) -> GitIgnoreSpec:
        """Returns the patterns of the root `.gitignore`, and of the folders never listed."""
        with suppress(ValueError, OSError):
            own = self._file(".gitignore").read_text("utf-8").splitlines()
            return GitIgnoreSpec.from_lines([*_NEVER_LISTED, *own])
        return GitIgnoreSpec.from_lines(_NEVER_LISTED)

    def _matches(self, expression: re.Pattern[str], file: Path) -> Iterator[str]:
        """Yields each matching line of a file, with the file's name and the line's number."""
        name = file.relative_to(self._root)
        with suppress(UnicodeDecodeError, OSError):
            if file.stat().st_size > _MAX_SEARCHED_BYTES:
                yield f"{name}: [too large to search]\n"
                return
            for number, line in enumerate(file.read_text("utf-8").split("\n"), 1):
                if expression.search(line):
                    cut = " [cut]" if len(line) > _MAX_MATCH_CHARACTERS else ""
                    yield f"{name}:{number}: {line[:_MAX_MATCH_CHARACTERS]}{cut}\n"

    def _listing(self, lines: Iterable[str]) -> str:
        text, shown = self._bounded(lines)
        return (text or "Nothing found.") if shown is None else f"{text}[cut; ask for less]"

    def _bounded(self, lines: Iterable[str]) -> tuple[str, int | None]:
        """Joins lines up to the size limit.

        Returns the text, and the number of lines in it if some were cut, or None if all of them
        fit.
        """
        text = ""
        for shown, line in enumerate(lines):
            if len(text) + len(line) > self._limit:
                return (text, shown) if text else (f"{line[: self._limit]} [line cut]\n", 1)
            text += line
        return text, None


def _without_keys() -> dict[str, str]:
    """Returns our environment without the API keys.

    They are matched by value, since `env` can give the same key a second name.
    """
    keys = {os.environ.get(name) for name in KEY_NAMES} - {""}
    return {name: value for name, value in os.environ.items() if value not in keys}


def _wait(child: "subprocess.Popen[bytes]", seconds: int) -> str:
    """Waits for the command, killing it at the timeout, and returns how it ended."""
    try:
        return f"exit code {child.wait(seconds)}"
    except subprocess.TimeoutExpired:
        kill_group(child)
        return f"killed after {seconds} s"
