"""Supplies the filtered text of each note in a knowledge folder, and the folder's index."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, islice
from pathlib import Path

from vault_council._git.workspaces import note_copies
from vault_council._knowledge.lookup.covered_notes import CoveredNotes, warnings_of
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._resources import render
from vault_kit.inert import printable, without_gaps
from vault_kit.links import title_of
from vault_kit.note import digest

INDEX_ROWS = 30
_LISTED_FOLDERS = 12
_OPENING_CHARACTERS = 100
_READ_CHARACTERS = 2000
# Raise this when a copy's text changes for the same note, so that old copies are not reused.
_FORMAT = 1
# An agent would obey a file of such a name, as if it were the repo's instructions.
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:agents|claude|gemini|qwen)(?:\.local|\.override)?\.md$",
    re.IGNORECASE | re.MULTILINE,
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
        self._warnings = warnings_of(covered.facts)
        self._renamed: dict[str, str] = {}  # the paths of the notes whose copies have other names
        self.key = copy_key(covered.project, privacy)

    def versions(self) -> Mapping[str, int | str]:
        """Returns a value for each note that changes with its text, its class or its warning.

        It asks the disk and not the index, since a note made private must never depend on an event.
        """
        covered, root = self._covered, self._covered.index.root
        found = {}
        for path in covered.paths:
            try:  # noqa: SIM105, since `suppress` would double the time that this takes
                found[path] = os.stat(f"{root}/{path}")
            except OSError:
                pass
        versions: dict[str, int | str] = {
            path: hash((each.st_mtime_ns, each.st_ctime_ns, each.st_size, each.st_ino))
            for path, each in self._best_first(found).items()
        }
        for path in versions.keys() & (covered.derived.keys() | self._warnings.keys()):
            privacy = self._filter.class_of(path, covered.derived.get(path, {}))
            versions[path] = f"{versions[path]} {privacy} {self._warnings.get(path, '')}"
        if _INSTRUCTIONS.search("\n".join(versions)):
            self._renamed = {_name_of(path): path for path in versions}
            return {name: versions[path] for name, path in self._renamed.items()}
        return versions

    def _best_first(self, found: dict[str, os.stat_result]) -> dict[str, os.stat_result]:
        """Orders the notes if not all may fit: the relevant, plans and decisions, the newest."""
        size = sum(each.st_size for each in found.values())
        if len(found) <= note_copies.MAX_NOTES and size <= note_copies.MAX_BYTES // 2:
            return found
        newest = sorted(found, key=lambda path: (-found[path].st_mtime_ns, path))
        order = chain(self._best, sorted(self._covered.derived), newest)
        return {path: found[path] for path in order if path in found}

    def text(self, name: str) -> str | None:
        """Returns a note without its properties and comments, or None if it is withheld."""
        path = self._renamed.get(name, name)
        if (released := self._filter.release(path)) is None:
            return None
        text = without_gaps(released.body.text).replace("\r\n", "\n")
        return f"> {self._warnings[path]}\n\n{text}" if path in self._warnings else text

    def index(self, folder: Path, names: Collection[str], is_cut: bool) -> str:
        """Returns INDEX.md. It is made from the copies, so it can name nothing that is withheld."""
        relevant = (name for name in map(_name_of, self._best) if name in names)
        listed = list(islice(dict.fromkeys(relevant), INDEX_ROWS))
        if len(names) <= 4 * INDEX_ROWS:  # among more, any choice of others would be noise
            listed += nsmallest(INDEX_ROWS - len(listed), set(names) - set(listed))
        rows = []
        for name in listed:
            warning = self._warnings.get(self._renamed.get(name, name), "")
            rows.append((name, warning, _opening(folder / name, skip=warning)))
        return render(
            "prompts/index.md",
            rows=rows,
            count=len(names),
            folders=list(islice(_folders(names), _LISTED_FOLDERS)),
            is_cut=is_cut,
        )


def _name_of(path: str) -> str:
    """Returns the path of a note's copy."""
    return f"{path[:-3]} (note).md" if _INSTRUCTIONS.search(path) else path


def _folders(names: Collection[str]) -> Iterator[str]:
    """Yields the folders that hold notes, the shallowest first."""
    folders = {name.rpartition("/")[0] for name in names} - {""}
    yield from sorted(folders, key=lambda folder: (folder.count("/"), folder))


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
