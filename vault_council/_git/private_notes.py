"""Finds private notes that are also files of a repo, so that they are withheld from executors.

A repo may contain the vault, or lie inside it. Its files must not bypass the privacy filter.
"""

import glob
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._git.rules.scope import literal_glob
from vault_council._notes.layout import DEFAULT_COUNCIL_FOLDER, Layout, load_layout
from vault_council._state.home import VaultHome

_GREP = ("grep", "-lziE", "--no-color", "--no-recurse-submodules")
_OBSIDIANS_FOLDERS = (".obsidian", ".trash")
_LOG = (
    *("log", "--full-history", "--root", "--diff-merges=separate", "--no-follow", "--no-renames"),
    *("--no-show-signature", "--no-textconv", "--no-ext-diff"),
)
_COMMITS_AT_ONCE = 200
_PROPERTY = r"^\W*{}\W*:"
_LABEL = r"^\W*(labels\W(.*\W)?)?local-only(\W*$|,)"  # as Backlog.md's tasks state their class
# An unknown privacy class means local-only. A note with a `council` property may inherit its class,
# so it is withheld too.
_PRIVATE = (
    *("-e", _LABEL, "--or"),
    *("-e", _PROPERTY.format("council"), "--or", "-e", _PROPERTY.format("privacy")),
    *("--and", "--not", "-e", r":\W*(public|internal)\W*$"),
)


@dataclass(frozen=True)
class _NotesInRepo:
    """Where a repo holds files of the vault."""

    own_folders: Sequence[str]  # ours and Obsidian's, all of whose files are withheld
    pathspecs: Sequence[str]  # match every other note


def private_notes(repo: Repository, vault: Path, *trees: str) -> list[str]:
    """Returns globs for the notes to withhold: those marked private in a tree or the checkout.

    If the repo contains the vault, our folder and Obsidian's own folders are withheld as well.
    """
    if not (notes := _notes_in(repo, vault)):
        return []
    found = {*_marked_private(repo, notes, trees), *_marked_private(repo, notes, ())}
    return [literal_glob(path) for path in (*notes.own_folders, *sorted(found))]


def private_note_in_history(repo: Repository, vault: Path, commit: str) -> str | None:
    """Returns the path of a note that is or was withheld and is in the commit's history, if any."""
    if not (notes := _notes_in(repo, vault)):
        return None
    if withheld := [*notes.own_folders, *_marked_private(repo, notes, ())]:
        paths = (f":(literal){path}" for path in withheld)
        shown = ("-1", "--format=", "--name-only", "-z")
        if found := repo.git(*_LOG, *shown, commit, "--", *paths).fields:
            return found[0]
    # These commits add or remove one of the properties, so each private note is in one of them.
    mark = f"{_PROPERTY.format('(council|privacy)')}|{_LABEL}"
    marks = ("--format=%H", "--no-patch", "-i", "-G", mark)
    commits = repo.git(*_LOG, *marks, commit, "--", *notes.pathspecs).line.split()
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        if found := _marked_private(repo, notes, commits[start : start + _COMMITS_AT_ONCE]):
            return found[0]
    return None


def _notes_in(repo: Repository, vault: Path) -> _NotesInRepo | None:
    if repo.path.is_relative_to(vault) and repo.path != vault:
        prefix, folders = "", []
    elif vault.is_relative_to(repo.path):
        prefix = "".join(f"{part}/" for part in vault.relative_to(repo.path).parts)
        folders = [prefix + name for name in (*_our_folders(vault), *_OBSIDIANS_FOLDERS)]
    else:
        return None
    others = (f":(exclude,literal){folder}" for folder in folders)
    return _NotesInRepo(folders, [f":(icase){glob.escape(prefix)}*.md", *others])


def _our_folders(vault: Path) -> list[str]:
    """Returns our folders, and where they once were, since the repo's commits may have either."""
    layout = load_layout(VaultHome(vault)) or Layout()
    folders = dict.fromkeys([DEFAULT_COUNCIL_FOLDER, *layout.folders, *layout.former])
    return [each for each in folders if not any(each.startswith(f"{f}/") for f in folders)]


def _marked_private(repo: Repository, notes: _NotesInRepo, trees: Sequence[str]) -> list[str]:
    """Returns the paths of the private notes in these trees or, given none, in the checkout."""
    found = repo.git(*_GREP, *_PRIVATE, *trees, "--", *notes.pathspecs, ok=(0, 1)).fields
    return [row.partition(":")[2] for row in found] if trees else found
