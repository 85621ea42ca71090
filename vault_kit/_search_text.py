"""Prepares text for search: which parts count, how they are spelt, and which passage is shown."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from vault_kit.body import CODE_SPAN, COMMENT, LINE, Body
from vault_kit.links import link_targets_in, title_of
from vault_kit.note import Note

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and variation selectors.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\ufe00-\ufe0f]")
# SQLite takes emoji newer than its Unicode tables for letters, and cannot take a surrogate.
_NO_LETTERS = re.compile("[\ud800-\udfff\U0001f000-\U0001faff]")
_SYLLABIC = "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"  # Han and Hangul
# Thai, Lao, Burmese, Khmer and kana, less their punctuation.
_ALPHABETIC = "\u0e01-\u0edf\u1000-\u1049\u1050-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc"
_UNSPACED = re.compile(f"[{_SYLLABIC}{_ALPHABETIC}]+")
_SYLLABLE = re.compile(f"[{_SYLLABIC}]")
_FENCED = re.compile(r"^[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t>]*\1|\Z)", re.MULTILINE)
_PASSAGE = re.compile(r"\S.{0,199}(?!\S)|\S{1,200}")
_EMBED = re.compile(r"!\[\[[^\[\]]*\]\]\s*")
_NOT_SEARCHED = re.compile(
    r"^.* \^withheld[ \t\r]*$|^## .*\n\s*+%% Not searched\. %%.*(?:\n(?!## ).*)*", re.MULTILINE
)


class Document(NamedTuple):
    names: str
    body: str


def document(path: str, note: Note) -> Document:
    values = [note.properties.get(key) for key in ("title", "aliases", "alias")]
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    said = (COMMENT.sub("", name) for name in names if isinstance(name, str))
    return Document("\n".join(dict.fromkeys([title_of(path), *said])), searched_text(note.body))


def links_of(note: Note) -> set[str]:
    properties = COMMENT.sub("", json.dumps(note.properties, ensure_ascii=False))
    return {*_links(searched_text(note.body)), *link_targets_in(properties)} - {""}


def searched_text(body: str) -> str:
    """Returns a body without its comments, and without the parts that are marked as not searched.

    Those are each line with the block id `^withheld`, and each section of the second rank that
    begins with the comment `%% Not searched. %%`. They may name notes that the searcher cannot see.
    """
    if "^withheld" in body or "%% Not searched. %%" in body:
        body = _NOT_SEARCHED.sub("", body)
    return without_comments(body)


def without_comments(text: str) -> str:
    """Removes comments as `Body` does, but parses Markdown only where a `%%` could be in code."""
    if "%%" not in text:
        return text
    lines: list[str] = LINE.findall(text)
    marked = [line for line in lines if "%%" in line]
    above = LINE.findall(text, 0, text.rindex("%%"))
    fences = [line for line in above if "```" in line or "~~~" in line]
    if _may_be_fenced(marked, fences) or any(map(_may_be_code, marked)):
        return Body(text).without_comments()
    return COMMENT.sub("", text)


def _may_be_fenced(lines: list[str], fences: list[str]) -> bool:
    """Code in a quotation, as in a callout, ends at the first line that is not quoted."""
    if not all(fence.startswith(">") for fence in fences):
        return True
    return bool(fences) and any(line.lstrip().startswith(">") for line in lines)


def _may_be_code(line: str) -> bool:
    in_span = "`" in line and any("%%" in span[0] for span in CODE_SPAN.finditer(line))
    return in_span or any(sign in line for sign in ("\t", "    ", "```", "~~~"))


def _links(body: str) -> list[str]:
    """Returns a note's links. It is faster than `Body`, but counts a link in indented code."""
    prose = _FENCED.sub("", body) if "```" in body or "~~~" in body else body
    lines = (line for line in prose.split("\n") if "[" in line)
    return link_targets_in("\n".join(CODE_SPAN.sub("", s) if "`" in s else s for s in lines))


def spelt(text: str) -> str:
    """Returns the text for FTS5 to split: without accents, and spaced where a script is not."""
    if text.isascii():
        return text
    lines = text.split("\n")
    return "\n".join(s if s.isascii() else _UNSPACED.sub(_pairs, _plain(s)) for s in lines)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _NO_LETTERS.sub(" ", bare))


def _pairs(match: re.Match[str]) -> str:
    """Splits unspaced text into overlapping pairs, which find any word without a dictionary."""
    run = match[0]
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return f" {' '.join(pairs + _SYLLABLE.findall(run)) if pairs else run} "


def excerpt(body: str, terms: Iterable[str]) -> str:
    """Returns the first passage with the first of these terms, or with the next too, and so on.

    An embed on a line of its own shows only a path, so it is chosen only if there is nothing else.
    """
    found = _PASSAGE.findall(body)
    prose = [passage for passage in found if not _EMBED.fullmatch(passage)]
    passages = [(passage, _plain(passage)) for passage in prose or found]
    for term in terms:
        if len(passages) < 2:
            break
        # A stem may end in a letter that its word lacks: "happi", "possibl".
        starts = (term, term[:-1]) if term.isascii() and len(term) > 2 else (term,)
        for start in starts:
            if having := [p for p in passages if start in p[1] and _starts_word(start, p[1])]:
                passages = having
                break
    return passages[0][0].strip() if passages else ""


def _starts_word(start: str, text: str) -> bool:
    before = (part[-1:] for part in text.split(start)[:-1])
    return not start.isascii() or not all(c.isascii() and c.isalnum() for c in before)
