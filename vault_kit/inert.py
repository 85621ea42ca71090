"""Makes untrusted text safe to put in a note: it is shown, and does nothing.

Most constructs are broken by a zero-width space, which works in prose and in code alike. So
nothing depends on our parser agreeing with Obsidian's about where code ends.
"""

import re
from collections.abc import Callable
from functools import lru_cache

__all__ = [
    "block",
    "code",
    "is_plain",
    "line",
    "printable",
    "quote",
    "restore",
    "restore_links",
    "with_links",
    "without_gaps",
]

_GAP = "\u200b"
_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")

# Each pattern matches the empty place where a gap goes.
# Tasks and Dataview read a date after one of these emoji, and Tasks reads a word after the others.
_BEFORE_A_TASK_FIELD = r"""
    (?<=[\u2795\u23f3\u231b\u2705\u274c\U0001f6eb\U0001f4c5\U0001f4c6\U0001f5d3\ufe0f])
    (?=\s*+\d{4}-\d\d-\d\d)
  | (?<=[\u26d4\U0001f194\U0001f501\U0001f3c1])(?=\ufe0f?[ ]*+\w)
"""
_ACTS_EVEN_IN_CODE = r"""
    (?<=<)(?=%)                          # Templater
  | (?<=:)(?=:)                          # Dataview's inline fields
  | (?<=%)(?=%)                          # a comment, which would hide what follows
"""
_ACTS_IN_PROSE = rf"""
    (?<=<)(?=\S)                         # HTML
  | (?<=&)(?=\#?\w+;)                    # entities, which can spell any of these
  | (?<=[!\[])(?=\[)                     # images, embeds and wikilinks
  | (?<=\[)(?=[!^]|.\])                  # callouts, footnotes and checkboxes
  | (?<=\])(?=:|\((?!https?://))         # links, other than to the web
  | (?<=\w)(?<!http)(?<!https)(?=://)    # bare obsidian:// and file:// addresses
  | (?<=\#)(?=[^\s\#])                   # tags
  | (?<=\$)(?=[$=])                      # maths blocks and Dataview's inline JavaScript
  | {_BEFORE_A_TASK_FIELD}
"""
_IN_CODE = re.compile(_ACTS_EVEN_IN_CODE, re.VERBOSE)
_IN_PROSE = re.compile(f"{_ACTS_EVEN_IN_CODE}|{_ACTS_IN_PROSE}", re.VERBOSE)
_INLINE_QUERY = re.compile(r"(^(?:[^\S\n]|[>*+\d.)-])*|`[^\S\n]*)(?==)", re.MULTILINE)
_FENCE_INFO = re.compile(r"((?<!`)`{3,}+(?=[^`\n]*+$)|~{3,})([^\n]*)", re.MULTILINE)
# Plugins run the blocks of other languages: dataviewjs, tasks, query, mermaid and so on.
_HIGHLIGHTED = re.compile(
    r"(bash|c|cpp|cs|css|diff|go|html|java|javascript|js|json|jsx|kotlin|php|py|python|ruby|rust"
    r"|sh|shell|sql|swift|text|toml|ts|tsx|typescript|xml|yaml)?\s*"
)


def printable(text: str) -> str:
    """Removes colours, and spells out other control characters, for notes and terminals."""
    text = _COLOURS.sub("", text.replace("\r\n", "\n"))
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


@lru_cache(maxsize=256)  # the same few are shown in every round
def line(text: str) -> str:
    """Returns the text as one inert line, for a property, a title or a list item."""
    return _FENCE_INFO.sub(lambda found: _GAP.join(found[0]), _prose(" ".join(text.split())))


def is_plain(text: str) -> bool:
    """Returns whether the text is inert already. Values such as globs cannot be altered."""
    return not re.search(r"[<`]|::|%%|!\[|\]\(", text) and printable(text) == text


def block(text: str) -> str:
    """Returns inert Markdown, for the end of a note, where nothing that we read follows."""
    return _FENCE_INFO.sub(_plain_fence, _prose(text.strip()))


def with_links(text: str, may_link: Callable[[str], bool] = lambda link: True) -> str:
    """Works like `block`, but keeps checkboxes and the wikilinks that `may_link` accepts."""
    made = re.sub(rf"^([^\S\n]*[-*+] )\[{_GAP}(?=.\] )", r"\1[", block(text), flags=re.MULTILINE)
    return restore_links(made, may_link)


def restore_links(inert_text: str, may_link: Callable[[str], bool]) -> str:
    """Returns inert text in which the wikilinks that `may_link` accepts work again."""

    def link(found: re.Match[str]) -> str:
        live = without_gaps(found[0])
        return _IN_CODE.sub(_GAP, live) if may_link(live) else found[0]

    return re.sub(rf"\[{_GAP}\[[^\[\]\n]+\]\]", link, inert_text)


def quote(text: str, callout: str | None = None) -> str:
    """Returns inert Markdown in a quote, which also ends any fence or list that it leaves open."""
    return _quoted(block(text), callout)


def code(text: str, callout: str, language: str = "text") -> str:
    """Returns the text verbatim in a callout such as `[!note]- Title`."""
    text = _IN_CODE.sub(_GAP, printable(text)).rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    guard = _GAP if text.lstrip().startswith(("=", "$=")) else ""
    return _quoted(f"{fence}{language}\n{guard}{text}\n{fence}", callout)


def restore(text: str) -> str:
    """Returns inert text as it was first written, for a reader other than Obsidian."""
    if all(each.startswith(">") or not each.strip() for each in text.split("\n")):
        text = re.sub(r"^> ?", "", text, flags=re.MULTILINE)
    return without_gaps(text)


def without_gaps(text: str) -> str:
    return text.replace(_GAP, "")


def _prose(text: str) -> str:
    return _INLINE_QUERY.sub(rf"\1{_GAP}", _IN_PROSE.sub(_GAP, printable(text)))


def _plain_fence(found: re.Match[str]) -> str:
    return found[0] if _HIGHLIGHTED.fullmatch(found[2]) else f"{found[1]}{_GAP}{found[2]}"


def _quoted(text: str, callout: str | None) -> str:
    lines = ([callout] if callout else []) + text.split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines)
