"""Moves folders as Obsidian, a file manager and a sync service do."""

import re
import shutil

from vault_kit.index import Index
from vault_kit.links import link_targets_in


def move(world, old, new):
    (world.vault / new).parent.mkdir(parents=True, exist_ok=True)
    (world.vault / old).rename(world.vault / new)


def rewrite_links(world, old, new):
    """As Obsidian does after a move, if it is set to."""
    for file in world.vault.rglob("*.md"):
        if f"[[{old}/" in (text := file.read_text()):
            file.write_text(text.replace(f"[[{old}/", f"[[{new}/"))


def copy(world, old, new):
    shutil.copytree(world.vault / old, world.vault / new)


def notes_in(world, folder):
    top = world.vault / folder
    return sorted(file.relative_to(top).as_posix() for file in top.rglob("*.md"))


def dead_links(world):
    """Returns the links with a path that Obsidian could not follow, as it knows of no move."""
    index = Index(world.vault, world.folder / "links.db")
    index.rescan()
    return [
        (path, link)
        for path in index.entries
        for link in link_targets_in(re.sub(r"`[^`]*`", "", index.text(path)))
        if "/" in link and not (index.links.resolve(link, path) or index.attachment(link, path))
    ]


def notices(world):
    files = world.vault.rglob("Inbox/*.md")
    found = (world.note(file) for file in sorted(files))
    return [n.path.stem for n in found if (n["council"], n["status"]) == ("notice", "open")]
