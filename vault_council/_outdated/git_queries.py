"""Asks git what the check needs to know. Each question takes one or two processes."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from vault_council._git.command import nul_separated
from vault_council._git.repository import Repository
from vault_council._outdated.rules.symbols import MAX_SOURCE_BYTES

_MAX_READ_BYTES = 30_000_000
_RENAME_CANDIDATES = 1000  # with more, git finds only the renames of unchanged files
_GREP_SECONDS = 60
_HISTORY_COMMITS = 5000


@dataclass(frozen=True)
class ChangedFile:
    old_path: str  # "" if it was added
    new_path: str  # "" if it was deleted


def changed_files(repo: Repository, before: str, after: str) -> list[ChangedFile]:
    """Returns the files that differ between two commits, with renames as git detects them."""
    options = ("-r", "-z", "--name-status", "-M", f"-l{_RENAME_CANDIDATES}")
    fields = iter(repo.git("diff-tree", *options, before, after).fields)
    changed = []
    for status in fields:
        path = next(fields)
        if status.startswith("R"):
            changed.append(ChangedFile(path, next(fields)))
        else:
            changed.append(
                ChangedFile("" if status == "A" else path, "" if status == "D" else path)
            )
    return changed


def read_sources(
    repo: Repository, files: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], bytes]:
    """Returns the content of files, each given as a commit and a path.

    It leaves out a file that is too large to parse, and those past a limit on the total size.
    """
    wanted = [each for each in dict.fromkeys(files) if "\n" not in each[1]]
    if not wanted:
        return {}
    names = nul_separated(f"{commit}:{path}" for commit, path in wanted)
    rows = repo.git("cat-file", "--batch-check", "-z", stdin=names).line.split("\n")
    blobs, room = {}, _MAX_READ_BYTES
    for file, row in zip(wanted, rows, strict=True):
        match row.split(" "):
            case [blob, "blob", size] if size.isdigit() and int(size) <= min(
                MAX_SOURCE_BYTES, room
            ):
                blobs[file] = blob, int(size)
                room -= int(size)
    if not blobs:
        return {}
    ids = "".join(f"{blob}\n" for blob, _ in blobs.values()).encode()
    data, end, contents = repo.git("cat-file", "--batch", stdin=ids).data, -1, {}
    for file, (_, length) in blobs.items():  # a line of header, the content, and a line feed
        start = data.index(b"\n", end + 1) + 1
        end = start + length
        contents[file] = data[start:end]
    return contents


def files_with_words(repo: Repository, commit: str, words: Collection[str]) -> dict[str, list[str]]:
    """Returns the paths of the text files in which each word occurs."""
    if not words:
        return {}
    # These settings of the person's would change the output.
    git = repo.git.with_settings({"grep.lineNumber": "false", "grep.column": "false"})
    options = ("--no-color", "--no-textconv", "-I", "-F", "-w", "-o", "-z", "-f", "-")
    # Of two words that begin at one place, the first is tried, so the longer must come first.
    patterns = "".join(f"{word}\n" for word in sorted(words, key=len, reverse=True)).encode()
    found = git("grep", *options, commit, "--", stdin=patterns, ok=(0, 1), seconds=_GREP_SECONDS)
    paths = defaultdict(list)
    for row in dict.fromkeys(found.data.split(b"\n")):
        place, _, word = os.fsdecode(row).partition("\0")
        paths[word].append(place.removeprefix(f"{commit}:"))
    return paths


def dated_history(repo: Repository, tip: str) -> list[tuple[int, str]]:
    """Returns the time and id of the branch's own recent commits, the newest first."""
    options = ("--first-parent", "--timestamp", f"--max-count={_HISTORY_COMMITS}")
    rows = repo.git("rev-list", *options, tip).line.split("\n")
    return [(int(seconds), commit) for seconds, commit in map(str.split, rows)]
