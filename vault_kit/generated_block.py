"""Rewrites a generated block in a note, without losing what a person types in or around it."""

import re
from collections.abc import Iterator

from vault_kit.edit import append, newline_of
from vault_kit.note import digest

__all__ = ["was_edited", "with_generated", "without_generated"]

_BLOCK = re.compile(
    r"%% Rewritten from here on \((\w+)\)\. %%[ \t]*\r?\n((?>(?:[^%]++|%(?!% Rewritten ))*))"
    r"%% Rewritten up to here\. %%"
)
_LINK = re.compile(r"\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\([^()\s]*\)")
# List numbers, white space, and the signs of emphasis, headings, tables, quotes and ellipses.
_FORMATTING = re.compile(
    r"^[ \t]*+\d++[.)]|[\s*_+#|:.<>\\'\"\u2018\u2019\u201c\u201d\u2026-]", re.MULTILINE
)
_KEPT = re.compile(r"^> \[!note\] Kept from your edit above\r?\n(?:>.*\n?)*", re.MULTILINE)


def with_generated(note: str, text: str, previous: str = "") -> str:
    """Returns the note with `text` in its block. Lines typed in the old block are kept below it.

    `previous` is the text that the block was last given, if that is known. It tells our outdated
    lines from the person's, when they have typed in the block.
    """
    inner = f"\n{text.strip()}\n\n"
    block = f"%% Rewritten from here on ({_mark(inner)}). %%\n{inner}%% Rewritten up to here. %%"
    found = _BLOCK.search(note)
    if found is None:
        return append(note, f"{block}\n")
    edited = note[: found.start()] + block.replace("\n", newline_of(note)) + note[found.end() :]
    if found[1] in (_mark(found[2]), _exact_mark(found[2])):
        return edited
    ours = [*text.splitlines(), *previous.splitlines()]
    typed = list(_lines_not_among(ours, found[2].splitlines()))
    kept = "\n".join(f"> {line}" for line in typed)
    return append(edited, f"\n> [!note] Kept from your edit above\n{kept}\n") if typed else edited


def without_generated(note: str) -> str:
    """Removes the block, and the text kept from edits inside it, which may be generated too."""
    return _KEPT.sub("", _BLOCK.sub("", note))


def _lines_not_among(ours: list[str], lines: list[str]) -> Iterator[str]:
    exact, reworded = {line.strip() for line in ours}, set(map(_wording, ours))
    for line in lines:
        # Any two bare links have the same wording, so a line counts as ours only by its words.
        has_words = any(map(str.isalnum, _wording(line)))
        if line.strip() not in exact and not (has_words and _wording(line) in reworded):
            yield line


def _wording(text: str) -> str:
    """Returns the text without what Obsidian changes on a rename, or a formatter on a save."""
    return _FORMATTING.sub("", _LINK.sub("@", text)).casefold()


def was_edited(note: str) -> bool:
    """Returns whether a person has typed inside the block, now or before it was last written."""
    found = _BLOCK.search(note)
    return bool(_KEPT.search(note) or (found and _mark(found[2]) != found[1]))


def _mark(text: str) -> str:
    return digest(_wording(text))[:8]


def _exact_mark(text: str) -> str:
    """Returns the mark that earlier versions wrote, which ignored only white space."""
    return digest(" ".join(text.split()))[:8]
