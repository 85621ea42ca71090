"""Rewrites the links that a move has left pointing at a folder's old place."""

import posixpath
import re
from collections.abc import Callable, Container
from urllib.parse import quote, unquote

from vault_council._notes.layout import Layout
from vault_kit.body import Body
from vault_kit.links import fold

# Code is matched only so that it is skipped.
_LINK = re.compile(
    r"`[^`\n]*`|(?<=\[\[)(?P<wiki>[^\[\]|#\\\n]+)"
    r"|(?<=\]\(<)(?P<bracketed>[^<>#\n]+)|(?<=\]\()(?P<plain>[^()<>#\s]+)"
)
_WIKILINK = re.compile(r"\[\[([^\[\]|\n]*)(?:\|[^\[\]\n]*)?\]\]")
_UNFIT_FOR_WIKILINKS = re.compile(r'[#^\[\]|<`"]|%%|::')

Exists = Callable[[str], bool]


def with_bare_links(text: str) -> str:
    """Reduces each wikilink to its note's name, so that a move of that note changes nothing."""
    return _WIKILINK.sub(lambda link: f"[[{link[1].rpartition('/')[2]}]]", text)


def may_need_relinking(text: str, layout: Layout) -> bool:
    """Returns quickly whether a text could link to a former folder."""
    folded = fold(unquote(text))
    return "../" in text or any(f"{fold(old)}/" in folded for old in layout.former)


def relinked(text: str, source: str, layout: Layout, files: Container[str]) -> str:
    """Returns the text of the note at `source`, with each dead link that a move explains mended."""

    def mended(link: re.Match[str]) -> str:
        if link.lastgroup is None:
            return link[0]
        target = link[0].strip() if link.lastgroup == "wiki" else unquote(link[0])
        if (path := _moved_target(target, source, layout, files)) is None:
            return link[0]
        if link.lastgroup != "wiki":
            return quote(path)
        is_in_single_quotes = "'" in path and "'[[" in link.string
        return link[0] if _UNFIT_FOR_WIKILINKS.search(path) or is_in_single_quotes else path

    body = Body(text)
    lines = enumerate(body.lines)
    return "".join(line if body.is_code(n) else _LINK.sub(mended, line) for n, line in lines)


def _moved_target(target: str, source: str, layout: Layout, files: Container[str]) -> str | None:
    """Returns the path at which a dead link's file is now, or None if the link needs no change."""

    def exists(path: str) -> bool:
        return f"{path}.md" in files or path in files

    meant = [target.removeprefix("/")]
    if target.startswith(("./", "../")):  # either end may have moved
        sources = [source, *layout.old_paths(source)]
        meant = [posixpath.normpath(f"{each}/../{target}") for each in sources]
    if exists(meant[0]) and not _exists_elsewhere(meant[0], layout, exists):
        return None
    return next(filter(exists, map(layout.current_path, meant)), None)


def _exists_elsewhere(path: str, layout: Layout, exists: Exists) -> bool:
    """Returns whether a file in a former folder is only a copy of one in the present folder."""
    return (present := layout.current_path(path)) != path and exists(present)
