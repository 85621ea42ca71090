"""Finds the paths and symbols that a note's text names. The note needs no markup for this.

These are only candidates: "and/or" has the shape of a path, and "GitHub" that of a class. They mean
something once they are matched with what a repo really has.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from vault_kit.body import CODE_SPAN

_MAX_LINE_CHARACTERS = 5000  # a longer line is data, such as a drawing or an embedded image
_MAX_NAME_CHARACTERS = 200
_NOT_THE_REPO = re.compile(r"://\S*|\[\[[^\[\]]*\]\]")  # web addresses, and links to notes
_TOKEN = re.compile(r"[\w$@~./\\*{}:+-]+\(?")
_FILE_NAME = re.compile(r"[\w.+-]*[\w+-]\.[A-Za-z]\w{0,9}|\.[a-z][\w-]+|[A-Z][a-z]+file")
_IDENTIFIER = re.compile(r"[^\W\d][\w$]*")
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\A_[^\W_]")
_DOTTED = re.compile(r"[@$]?[^\W\d][\w$]*(?:(?:\.|::)[^\W\d][\w$]*)*")
# Another capitalised word after it makes it part of a proper name, as in "the Open Source licence".
_AFTER_AN_ARTICLE = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Oo]ur|[Ee]ach) \**([A-Z][a-z]{3,})\b(?![ -][A-Z])"
)
# After a dot, these make a file's name. Anything else may as well be a method or a field.
_EXTENSIONS = frozenset(
    """
    bash c cc cfg cjs conf cpp cs css csv cts dart ex exs go gradle h hpp html ini ipynb java jinja
    js json jsonl jsx kt kts lock lua md mdx mjs mod mts php png proto ps1 py pyi rb rs rst scala
    scss sh sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zsh
    """.split()  # noqa: SIM905
)


class NameKind(StrEnum):
    PATH = "path"
    SYMBOL = "symbol"


@dataclass(frozen=True)
class Mention:
    """One place where a text names a path or a symbol."""

    kind: NameKind
    name: str  # a path has forward slashes, and none at its start or end
    line: int  # counted from 0
    owner: str = ""  # `Parser`, in `Parser.read_row`


@dataclass(frozen=True)
class Names:
    """The paths and symbols that a text names."""

    paths: frozenset[str]
    symbols: frozenset[str]


def names_in(text: str) -> Names:
    """Returns what a text names. A path may be only the end of one in the repo, such as `a.py`."""
    found = list(mentions_in(text))
    return Names(
        frozenset(each.name for each in found if each.kind is NameKind.PATH),
        frozenset(each.name for each in found if each.kind is NameKind.SYMBOL),
    )


def mentions_in(text: str) -> Iterator[Mention]:
    """Yields each mention, in prose and in code alike. Only a line feed ends a line."""
    for number, line in enumerate(text.split("\n")):
        line = _NOT_THE_REPO.sub(" ", line[:_MAX_LINE_CHARACTERS])
        spans = {span[0].strip("` ") for span in CODE_SPAN.finditer(line)} if "`" in line else ()
        for token in _TOKEN.findall(line):
            is_ordinary_word = token.isalpha() and token[1:].islower() and token not in spans
            if is_ordinary_word and not token.endswith("file"):
                continue
            if len(token) <= _MAX_NAME_CHARACTERS:
                yield from _read_token(token, number, is_code=token in spans)


def possible_classes_in(text: str) -> Iterator[Mention]:
    """Yields each capitalised word after an article, as in "the Tokenizer". It may be a class."""
    for number, line in enumerate(text.split("\n")):
        for word in _AFTER_AN_ARTICLE.findall(line[:_MAX_LINE_CHARACTERS]):
            yield Mention(NameKind.SYMBOL, word, number)


def is_compound(symbol: str) -> bool:
    """Returns whether a name is spelt as only code is, such as `read_row` or `RowReader`."""
    return bool(_COMPOUND.search(symbol))


def path_endings(path: str) -> list[str]:
    """Returns the ways in which a note may name a path: `a/b.py` gives itself and `b.py`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _read_token(token: str, line: int, *, is_code: bool) -> Iterator[Mention]:
    is_call = token.endswith("(")
    token = _without_emphasis(token.rstrip("(.:")).replace("\\_", "_")
    first, _, rest = token.replace("\\", "/").partition(":")  # as in `a.py:12` or `a.py::test_b`
    if "/" in first or (_FILE_NAME.fullmatch(first) and not is_call):
        if path := _path(first):
            yield Mention(NameKind.PATH, path, line)
        if "/" in first or first.rpartition(".")[2] in _EXTENSIONS:
            token = rest.lstrip(":")
    if not _DOTTED.fullmatch(token):
        return
    parts = _IDENTIFIER.findall(token)
    is_marked = is_code or is_call or any(map(is_compound, parts))
    for place, part in enumerate(parts):
        if is_compound(part) or (is_marked and (place == len(parts) - 1 or part[0].isupper())):
            yield Mention(NameKind.SYMBOL, part, line, parts[place - 1] if place else "")


def _without_emphasis(token: str) -> str:
    """Removes Markdown's stars, and its underscores if they stand singly at both ends."""
    token = token.strip("*").rstrip(".:")
    if token[:1] == token[-1:] == "_" and not token.startswith("__"):
        return token[1:-1]
    return token


def _path(token: str) -> str:
    """Returns a path as a repo would spell it, or "" for a pattern or a path outside any repo."""
    if token.startswith(("/", "~", "$")) or any(mark in token for mark in "*{}"):
        return ""
    return "/".join(part for part in token.split("/") if part not in ("", ".", "..", "@"))
