"""Parses and resolves links between notes, and makes names that links can reach."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from urllib.parse import quote, unquote

from vault_kit.properties import Value

__all__ = ["LinkResolver", "file_name", "fold", "link_targets", "title_of", "wikilink"]

_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]|\[[^\[\]\n]*\]\((?!\w+:)<?([^()<>\n]+)>?\)")
_UNFIT_FOR_NAMES = re.compile(r'[*"\\/<>:|?#^\[\]%`\x00-\x1f\x7f-\x9f]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_NAME_BYTES = 180
_NAME_GROUPS = 20_000  # in a large vault, a key for each name would take three times the memory


def link_targets_in(text: str) -> list[str]:
    """Returns the notes that a text links, without headings and labels."""
    return [note for note, _ in references_in(text)]


def references_in(text: str) -> list[tuple[str, str]]:
    """Returns each link's note, and what follows its `#`."""
    found = []
    for wiki, plain in _LINK.findall(text):
        note, _, part = re.split(r"\\?\|", wiki or plain)[0].partition("#")
        found.append((note.strip(), part.strip()) if wiki else (unquote(note), unquote(part)))
    return found


def link_targets(value: Value) -> list[str]:
    """Returns the notes that a property names, as quoted links, unquoted links or bare names."""
    match value:
        case None:
            return []
        case str():
            return link_targets_in(value) or ([value.strip()] if value.strip() else [])
        case [[*words]] if all(isinstance(word, str) for word in words):
            return [_target(", ".join(map(str, words)))]  # YAML's reading of an unquoted [[link]]
        case list():
            return [target for item in value for target in link_targets(item)]
        case _:
            return [f"{key}: {item}" for key, item in value.items()]


def _target(link: str) -> str:
    return re.split(r"\\?\||#", link, maxsplit=1)[0].strip()


def title_of(path: str) -> str:
    return posixpath.basename(path)[: -len(".md")]


def wikilink(path: str, label: str | None = None) -> str:
    """Returns a wikilink, or a Markdown link if a wikilink cannot hold the name."""
    if re.search(r"[#^\[\]|<`]|%%|::", path):
        return f"[{label or file_name(title_of(path))}]({quote(path)})"
    return f"[[{path[: -len('.md')]}|{label or title_of(path)}]]"


def file_name(title: str) -> str:
    """Returns a name that every platform accepts and that a wikilink can reach."""
    name = " ".join(_UNFIT_FOR_NAMES.sub(" ", unicodedata.normalize("NFC", title)).split())
    name = name.encode(errors="ignore")[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name or "Untitled"


def fold(name: str) -> str:
    """Returns a form for comparing names, which ignores case and how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


class LinkResolver:
    """Resolves links among the caller's paths. It calls `complete` before searching by name."""

    def __init__(
        self,
        paths: Collection[str],
        suffix: str = ".md",
        complete: Callable[[], None] = lambda: None,
    ) -> None:
        self._paths = paths
        self._suffix = suffix
        self._complete = complete
        # Gives the present path for one in a folder that has moved, so that old links still work.
        self.follow: Callable[[str], str] | None = None
        self._by_name: dict[int, list[str]] | None = None  # by `_group_of` the name

    def prepare(self) -> dict[int, list[str]]:
        if self._by_name is None:
            self._complete()
            by_name: dict[int, list[str]] = {}
            for path in self._paths:
                by_name.setdefault(_group_of(fold(path)), []).append(path)
            self._by_name = by_name
        return self._by_name

    def add(self, path: str) -> None:
        if self._by_name is not None:
            group = self._by_name.setdefault(_group_of(fold(path)), [])
            if path not in group:
                group.append(path)

    def remove(self, path: str) -> None:
        if self._by_name is not None:
            with suppress(KeyError, ValueError):
                self._by_name[_group_of(fold(path))].remove(path)

    def resolve(self, target: str, source: str = "") -> str | None:
        """Resolves like Obsidian: the exact path, then the source's folder, then the shortest."""
        if not target:
            return source or None
        as_named = self._find(target, source) if fold(target).endswith(self._suffix) else None
        return as_named or self._find(target + self._suffix, source)

    def _find(self, wanted: str, source: str) -> str | None:
        exact = wanted.removeprefix("/")
        if self.follow and (moved := self.follow(exact)) in self._paths:
            return moved
        if exact in self._paths:
            return exact
        wanted, folder = fold(wanted), fold(posixpath.dirname(source))
        if wanted.startswith(("./", "../")):
            wanted = "/" + posixpath.normpath(posixpath.join(folder, wanted))
        named = {path: fold(path) for path in self.prepare().get(_group_of(wanted), ())}
        if wanted.startswith("/"):
            return min((path for path in named if named[path] == wanted[1:]), default=None)

        def rank(path: str) -> tuple[bool, bool, int, str]:
            return named[path] != wanted, not named[path].startswith(f"{folder}/"), len(path), path

        matches = (path for path in named if f"/{named[path]}".endswith(f"/{wanted}"))
        return min(matches, key=rank, default=None)


def _group_of(folded_path: str) -> int:
    """Returns a number that every path with this file name has, and a few others too."""
    return hash(folded_path.rpartition("/")[2]) % _NAME_GROUPS
