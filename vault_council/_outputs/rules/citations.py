"""Finds the files and notes that a text cites."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from vault_council._outputs.rules.passages import markup_in, split_shown
from vault_kit.links import references_in

_NOT_A_PATH = re.compile(r"\[\[[^\[\]\n]+\]\]|\b[a-z]{2,10}://\S+")
_WORD = re.compile(r"(?<![\w./@~$*{}<>%+\\-])(?:\./)?\.?[\w@][\w.@%/+-]*+(?![*{<(])")
_SUFFIX = re.compile(r"\.([A-Za-z][A-Za-z0-9]{0,7})$")
_COMMON_SUFFIXES = {
    *("c", "cpp", "cs", "css", "go", "h", "html", "java", "js", "json", "jsx", "kt", "md", "php"),
    *("py", "rb", "rs", "sh", "sql", "swift", "toml", "ts", "tsx", "txt", "yaml", "yml"),
}
_DOMAIN = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev)/")


def cited_notes(text: str) -> list[tuple[str, str]]:
    """Returns the note, and any heading, of each wikilink outside code."""
    links = (
        each.text
        for passage in _prose(text)
        for each in markup_in(passage)
        if each.text.startswith(("[[", "![["))
    )
    return list(dict.fromkeys(found for link in links for found in references_in(link)))


def missing_paths(text: str, files: Collection[str]) -> list[str]:
    """Returns the paths that the text cites, and that are none of these files or their folders.

    A path may leave out its first folders, as `rules/queue.py` does.
    """
    listing = "\n".join(f"/{file}/" for file in files)
    suffixes = _COMMON_SUFFIXES | {found[1] for file in files if (found := _SUFFIX.search(file))}
    top_folders = {file.partition("/")[0] for file in files if "/" in file}
    cited = []
    for word, is_marked in dict.fromkeys(_words(text)):
        path = posixpath.normpath(word)
        suffix = _SUFFIX.search(path)
        is_file = bool(suffix and suffix[1] in suffixes)
        is_folder = word.endswith("/") or ("/" in path and path.split("/")[0] in top_folders)
        # In plain prose, "Node.js" and "tests/docs" are no paths.
        is_path = (is_file or is_folder) if is_marked else (is_file and "/" in path)
        if is_path and f"/{path}/" not in listing and not _DOMAIN.match(word):
            cited.append(word)
    return list(dict.fromkeys(cited))


def _prose(text: str) -> list[str]:
    return [each.shown for each in split_shown(text) if not each.is_code]


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each word that may be a path, and whether it is in a code span or a link."""
    for passage in _prose(text):
        pieces = re.split(r"(`[^`\n]+`|(?<=\])\([^()\s]+\))", _NOT_A_PATH.sub(" ", passage))
        for position, piece in enumerate(pieces):
            is_marked = position % 2 == 1
            yield from ((unquote(word.rstrip(".")), is_marked) for word in _WORD.findall(piece))
