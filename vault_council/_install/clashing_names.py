"""Keeps the notes that `init` writes from taking over the person's links.

A link such as `[[click]]` leads to one note of that name, wherever it is in the vault.
"""

from collections.abc import Collection
from itertools import chain, count

from vault_kit.index import Index
from vault_kit.links import title_of


def name_for_project_note(index: Index, project: str) -> str:
    """Returns the project's own name, or another if the vault already has a note of that name."""
    numbered = (f"{project} project {number}" for number in count(2))
    names = chain([project, f"{project} project"], numbered)
    return next(name for name in names if index.links.resolve(name) is None)


def remarks_on_clashes(index: Index, before: Collection[str]) -> list[str]:
    """Returns a remark for each new note, of a fixed name, that takes the links to an older one.

    `before` holds the paths of the notes that the vault had.
    """
    ours = sorted(index.under("") - set(before))
    taken = {
        title_of(path).casefold(): path
        for path in ours
        if index.links.resolve(title_of(path)) == path
    }
    return [
        f"[[{title_of(path)}]] may now lead to {taken[name]}, not to your {path}."
        " Rename yours in Obsidian to keep its links apart."
        for path in sorted(before)
        if (name := title_of(path).casefold()) in taken
    ]
