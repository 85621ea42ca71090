"""Finds private notes that are also files of a repo, so that they are withheld from executors.

A repo may contain the vault, or lie inside it. Its files must not bypass the privacy filter.
"""

import glob
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._git.rules.scope import literal_glob
from vault_council._notes.catalog import ROOT

_GREP = ("grep", "-lziE", "--no-color", "--no-recurse-submodules")
_VAULT_FOLDERS = (ROOT, ".obsidian", ".trash")
_PROPERTY = r"^\W*{}\W*:"
# An unknown privacy class means local-only. A note with a `council` property may inherit its class,
# so it is withheld too.
_PRIVATE = (
    *("-e", _PROPERTY.format("council"), "--or", "-e", _PROPERTY.format("privacy")),
    *("--and", "--not", "-e", r":\W*(public|internal)\W*$"),
)


def private_notes(repo: Repository, vault: Path, tree: str) -> list[str]:
    """Returns globs for the notes to withhold: those marked private in `tree` or the checkout.

    If the repo contains the vault, our folder and Obsidian's own folders are withheld as well.
    """
    if repo.path.is_relative_to(vault) and repo.path != vault:
        prefix, folders = "", []
    elif vault.is_relative_to(repo.path):
        prefix = "".join(f"{part}/" for part in vault.relative_to(repo.path).parts)
        folders = [literal_glob(prefix + name) for name in _VAULT_FOLDERS]
    else:
        return []
    others = (f":(exclude,literal){prefix}{name}" for name in _VAULT_FOLDERS if folders)
    paths = f":(icase){glob.escape(prefix)}*.md", *others
    found = {
        path.removeprefix(f"{tree}:")
        for where in ([tree], [])
        for path in repo.git(*_GREP, *_PRIVATE, *where, "--", *paths, ok=(0, 1)).fields
    }
    return [*folders, *map(literal_glob, sorted(found))]
