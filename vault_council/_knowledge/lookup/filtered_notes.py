"""Supplies the filtered text of each note in a knowledge folder, and the folder's index."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, islice
from pathlib import Path

from vault_council._knowledge.lookup.covered_notes import CoveredNotes, seems_allowed, warnings_of
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._resources import render
from vault_kit.inert import printable, without_gaps
from vault_kit.links import title_of
from vault_kit.note import digest

MAX_NOTES = 10_000
MAX_BYTES = 50_000_000
INDEX_ROWS = 30
_OPENING_CHARACTERS = 100
_READ_CHARACTERS = 600
# Raise this when a copy's text changes for the same note, so that old copies are not reused.
_FORMAT = 1
# An agent would obey a file of such a name, as if it were the repo's instructions.
_INSTRUCTION_FILES = (
    *("agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"),
)


def copy_key(project: str, privacy: Privacy) -> str:
    """Returns the name that all copies of a project's notes for one class share."""
    return digest(f"{_FORMAT} {privacy} {project}")


class FilteredNotes:
    """The covered notes up to one privacy class, as they are on disk now. It is a `NoteSet`.

    `best` holds the paths of the notes that are most relevant to the job, the best first.
    """

    def __init__(self, covered: CoveredNotes, privacy: Privacy, best: Sequence[str] = ()) -> None:
        self._covered = covered
        self._best = best
        self._filter = PrivacyFilter(covered.index, covered.facts, privacy)
        self._warnings = covered.doubts | warnings_of(covered.facts)
        self._renamed: dict[str, str] = {}  # the paths of the notes whose copies have other names
        self._is_cut = False
        self.key = copy_key(covered.project, privacy)

    def versions(self) -> Mapping[str, int | str]:
        """Returns a value for each note that changes with its text, its class or its warning.

        It asks the disk and not the index, since a note made private must never depend on an event.
        """
        covered = self._covered
        versions, sizes = self._stamps()
        self._is_cut = False
        if len(versions) > MAX_NOTES or sum(sizes) > MAX_BYTES:
            kept = self._within_limit(dict(zip(versions, sizes, strict=True)))
            versions = {path: versions[path] for path in kept}
        for path in versions.keys() & (covered.derived.keys() | self._warnings.keys()):
            privacy = self._filter.class_of(path, covered.derived.get(path, {}))
            versions[path] = f"{versions[path]} {privacy} {self._warnings.get(path, '')}"
        all_paths = "\n".join(versions).lower()
        if any(name in all_paths for name in _INSTRUCTION_FILES):
            self._renamed = {name: path for path in versions if (name := _name_of(path)) != path}
            versions |= {name: versions.pop(path) for name, path in self._renamed.items()}
        return versions

    def _stamps(self) -> tuple[dict[str, int | str], list[int]]:
        """Returns a stamp for each note that exists, and their sizes. It runs before each job."""
        root, stamps, sizes = f"{self._covered.index.root}/", dict[str, int | str](), []
        for path in sorted(self._covered.paths):  # the system finds neighbouring files sooner
            try:
                found = os.stat(root + path)
            except OSError:
                continue
            stamps[path] = hash((found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino))
            sizes.append(found.st_size)
        return stamps, sizes

    def _within_limit(self, sizes: dict[str, int]) -> Iterator[str]:
        """Yields the notes that fit: the relevant ones, plans and decisions, then the newest."""
        index, count, size = self._covered.index, 0, 0
        newest = sorted(sizes, key=lambda path: (-index.modified(path), path))
        for path in dict.fromkeys(chain(self._best, sorted(self._covered.derived), newest)):
            if path in sizes and seems_allowed(index, self._filter, path):
                count, size = count + 1, size + sizes[path]
                if count > MAX_NOTES or size > MAX_BYTES:
                    self._is_cut = True
                    return
                yield path

    def text(self, name: str) -> str | None:
        """Returns a note without its properties and comments, or None if it is withheld."""
        path = self._renamed.get(name, name)
        if (released := self._filter.release(path)) is None:
            return None
        text = without_gaps(released.body.text).replace("\r\n", "\n")
        return f"> {self._warnings[path]}\n\n{text}" if path in self._warnings else text

    def index(self, folder: Path, names: Collection[str]) -> str:
        """Returns INDEX.md. It is made from the copies, so it can name nothing that is withheld."""
        relevant = (name for name in map(_name_of, self._best) if name in names)
        listed = list(islice(dict.fromkeys(relevant), INDEX_ROWS))
        if len(names) <= 4 * INDEX_ROWS:  # among more, any choice of others would be noise
            listed += nsmallest(INDEX_ROWS - len(listed), set(names) - set(listed))
        rows = []
        for name in listed:
            warning = self._warnings.get(self._renamed.get(name, name), "")
            rows.append((name, warning, _opening(folder / name, skip=warning)))
        return render("prompts/index.md", rows=rows, count=len(names), is_cut=self._is_cut)


def _name_of(path: str) -> str:
    """Returns the path of a note's copy."""
    is_obeyed = posixpath.basename(path).lower() in _INSTRUCTION_FILES
    return f"{path[:-3]} (note).md" if is_obeyed else path


def _opening(file: Path, skip: str) -> str:
    """Returns the first words of a copy, after its warning and any heading that is its title."""
    try:
        with file.open(encoding="utf-8", errors="replace") as handle:
            text = handle.read(_READ_CHARACTERS)
    except OSError:
        return ""
    title = title_of(posixpath.basename(file.name)).casefold()
    lines = (line.strip("#> \t") for line in text.splitlines())
    words = " ".join(line for line in lines if line != skip and line.casefold() != title).split()
    opening = printable(" ".join(words))
    if len(opening) <= _OPENING_CHARACTERS:
        return opening
    return f"{opening[:_OPENING_CHARACTERS].rsplit(' ', 1)[0]}…"
