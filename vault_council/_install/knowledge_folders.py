"""Finds the vault's folders that look like a project's own, for `init` to offer as `knowledge`."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._notes.catalog import is_inside
from vault_council._snapshot.command_session import Session
from vault_kit.edit import set_properties
from vault_kit.links import fold, title_of

_MAX_OFFERED = 5
# A repo with such a name says nothing about which folders are its own.
_COMMON_NAMES = ("app", "api", "src", "web", "docs", "notes", "project", "repo", "code", "test")


@dataclass(frozen=True)
class OfferedFolder:
    """A folder of the vault, and the number of notes in and below it."""

    path: str
    notes: int


def folders_like(names: Iterable[str], notes: Collection[str]) -> list[OfferedFolder]:
    """Returns the folders that are named after the project, or whose notes mostly are.

    It goes by paths alone. A folder inside another that is returned is left out.
    """
    wanted = [words for words in map(_words, names) if words]
    counts, titled = Counter[str](), Counter[str]()
    for path in notes:
        folder = posixpath.dirname(path)
        titled[folder] += _is_named(title_of(path), wanted)
        while folder:
            counts[folder] += 1
            folder = posixpath.dirname(folder)
    found: list[str] = []
    for folder in sorted(counts):
        is_mostly_about_it = titled[folder] >= 2 and 2 * titled[folder] > counts[folder]
        is_ours = is_mostly_about_it or _is_named(posixpath.basename(folder), wanted)
        if is_ours and not any(is_inside(folder, other) for other in found):
            found.append(folder)
    largest_first = sorted(found, key=lambda folder: -counts[folder])
    return [OfferedFolder(folder, counts[folder]) for folder in largest_first[:_MAX_OFFERED]]


def folders_to_offer(session: Session, project: str, repo_name: str) -> list[OfferedFolder]:
    """Returns the folders to offer to a project that lists no `knowledge` yet."""
    note = session.snapshot().catalog.project_notes[project].note
    if note is None or note.knowledge:
        return []
    index, ours = session.vault.index, session.vault.folders.layout.folders
    others = set(index.under("")).difference(*map(index.under, ours))
    return folders_like((project, repo_name), others)


def add_knowledge(session: Session, project: str, folders: Sequence[str]) -> None:
    """Writes the folders to the project's note, and allows them."""
    path = session.snapshot().catalog.project_notes[project].path
    session.vault.update(path, lambda text: set_properties(text, {"knowledge": list(folders)}))
    allowed = load_allowed(session.home)
    if settings := allowed.projects.get(project):  # otherwise all its settings wait for `allow`
        allowed.projects[project] = settings.model_copy(update={"knowledge": tuple(folders)})
        save_allowed(session.home, allowed)


def _words(name: str) -> list[str]:
    """Splits a name into words, without a leading number such as the `12.03` of an index."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"^[\d.]+[\s_-]+", "", name)))


def _is_named(name: str, wanted: Sequence[list[str]]) -> bool:
    """Returns whether a name is one of the project's, or has one among its words."""
    words = _words(name)
    for each in wanted:
        if "".join(each) == "".join(words):
            return True
        is_distinctive = "".join(each) not in _COMMON_NAMES and len("".join(each)) > 2
        if is_distinctive and f" {' '.join(each)} " in f" {' '.join(words)} ":
            return True
    return False
