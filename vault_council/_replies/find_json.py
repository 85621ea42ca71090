"""Finds the JSON values among a reply's prose and fences, and has broken ones repaired."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vault_council._replies.values import words_of

_MAX_BROKEN = 40  # each costs a pass over the reply
_MAX_REPAIRED_CHARACTERS = 100_000
_START = re.compile(
    r"""\{\s*+(?:["'\u201c\u2018]|\w++\s*:|/[/*])  # an object
      | \[\s*+\{                                   # a list of objects
      | (?<![^\n])\[\s*+["'\u201c\]]               # a list of strings, at the start of a line""",
    re.VERBOSE,
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|[\[\]{}]', re.DOTALL)
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d", '""')
_ANY_WORD = re.compile(r"\w")
_BRACKET = re.compile(r"[\[\]{}]")
_FENCE_END = re.compile(r"^```\s*$", re.MULTILINE)
_COMMENT = re.compile(r"(?<![^\s,])(?://|#\s).*|/\*(?:[^*/]|\*(?!/)){0,500}\*/")
_UNFINISHED_KEY = re.compile(r""",\s*+\{?\s*+["']\w*+["']?\s*+:?\Z""")  # a repair leaves it out
# Half of a surrogate pair, as in an emoji that was cut in two, cannot be stored.
_SURROGATES = re.compile(
    r"(?P<kept>\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}",
    re.IGNORECASE,
)
_BACKSLASH = re.compile(r"""(?P<valid>\\["'\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\""")  # as in `\d+`
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\[\\nrtbf]")


class TooBroken(Exception):
    """A reply holds so many broken objects that we cannot tell which is its last."""


@dataclass(frozen=True)
class FoundJson:
    """A JSON value in a reply."""

    text: str  # the whole reply
    start: int
    end: int
    value: Any  # None if it cannot be repaired without losing some of its words
    error: str = ""  # what the JSON parser said, if it needed repair
    is_closed: bool = True

    @property
    def source(self) -> str:
        return self.text[self.start : self.end]

    @property
    def stands_apart(self) -> bool:
        """True if it starts a line, and so is not a part of a sentence."""
        before = self.text[max(0, self.start - 40) : self.start].rpartition("\n")[2]
        return re.fullmatch(r"\s*(`+\w*\s*|<[\w-]+>)?", before) is not None

    @property
    def ends_the_text(self) -> bool:
        return _ANY_WORD.search(self.text, self.end) is None


def json_values(text: str) -> Iterator[FoundJson]:
    """Yields each outermost object or list, in order. Raises TooBroken."""
    text = _SURROGATES.sub(lambda found: found["kept"] or r"\ufffd", text)
    position = broken = 0
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_contradiction)
    while opening := _START.search(text, position):
        start = opening.start()
        try:
            value, position = decoder.raw_decode(text, start)
            yield FoundJson(text, start, position, value)
        except (ValueError, RecursionError) as error:
            if (broken := broken + 1) > _MAX_BROKEN:
                raise TooBroken from None
            found = _repaired(text, start, getattr(error, "msg", str(error)))
            # What is never closed may be only a brace in the prose, with the reply after it.
            position = found.end if found.is_closed else _next_paragraph(text, start)
            yield found


def _without_contradiction(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    for key, value in pairs:
        if made[key] != value:
            raise ValueError(f"{key} is given twice")
    return made


def _repaired(text: str, start: int, error: str) -> FoundJson:
    fence = _FENCE_END.search(text, start)
    limit = fence.start() if fence else len(text)
    end = _closing(text, start, len(text), _STRING_OR_BRACKET)
    if end is None or end > limit:  # a stray quote may have turned the strings inside out
        end = _closing(text, start, limit, _BRACKET) or end
    source = text[start : end or limit].rstrip()
    if end is None and _only_lacks_a_bracket(source, is_fenced=fence is not None):
        end = start + len(source)
    value = _repair(source, is_closed=end is not None)
    if value is None and '"' not in source:  # the library loses its way among curly quotes
        value = _repair(source.translate(_STRAIGHT_QUOTES), is_closed=end is not None)
    return FoundJson(text, start, start + len(source), value, error, end is not None)


def _only_lacks_a_bracket(source: str, *, is_fenced: bool) -> bool:
    """True if unbalanced JSON shows that its writer got to the end.

    Either its fence is closed, or the outer brace is there and a list inside was left open.
    """
    tokens = _STRING_OR_BRACKET.findall(source)
    last = tokens[-1]
    if last not in ("]", "}") or not source.endswith(last):
        return False
    return is_fenced or (source[0] + last == "{}" and tokens.count("{") == tokens.count("}"))


def _repair(source: str, *, is_closed: bool) -> Any:
    """Returns the value of broken JSON, or None if it cannot be had without losing a word."""
    import json_repair  # few replies need it

    if len(source) > _MAX_REPAIRED_CHARACTERS:
        return None
    try:
        source = _BACKSLASH.sub(lambda found: found["valid"] or "\\\\", source)
        value = json_repair.loads(source)
        whole = source if is_closed else _UNFINISHED_KEY.sub("", source)
        return value if _keeps_every_word(whole, value) else None
    except (ValueError, RecursionError):
        return None


def _closing(text: str, start: int, limit: int, tokens: re.Pattern[str]) -> int | None:
    """Returns the end of the bracket that closes the one at `start`, or None if none does."""
    depth = 0
    for token in tokens.finditer(text, start, limit):
        if token[0] in ("{", "["):
            depth += 1
        elif token[0] in ("}", "]") and (depth := depth - 1) == 0:
            return token.end()
    return None


def _next_paragraph(text: str, start: int) -> int:
    found = re.compile(r"\n\s*?\n|\n```").search(text, start)
    return found.start() if found else len(text)


def _keeps_every_word(source: str, value: object) -> bool:
    """True if a repair changed only punctuation. It would make `true or false` into `true`."""

    def counted(text: str) -> Counter[str]:
        words = words_of(_ESCAPE.sub(" ", text).replace("\\", ""))
        return Counter(word for word in words if word.isascii())

    lost = counted(_COMMENT.sub("", source)) - counted(json.dumps(value, ensure_ascii=False))
    del lost["none"]  # Python's word for null
    return not lost
