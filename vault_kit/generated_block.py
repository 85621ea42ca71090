"""Rewrites a generated block in a note, without losing what a person types in or around it."""

import re

from vault_kit.edit import append, newline_of
from vault_kit.note import digest

__all__ = ["with_generated", "without_generated"]

_BLOCK = re.compile(
    r"%% Rewritten from here on \((\w+)\)\. %%\r?\n((?>(?:[^%]++|%(?!% Rewritten ))*))"
    r"%% Rewritten up to here\. %%"
)
_KEPT = re.compile(r"^> \[!note\] Kept from your edit above\r?\n(?:>.*\n?)*", re.MULTILINE)


def with_generated(note: str, text: str) -> str:
    inner = f"\n{text.strip()}\n\n"
    block = f"%% Rewritten from here on ({_mark(inner)}). %%\n{inner}%% Rewritten up to here. %%"
    found = _BLOCK.search(note)
    if found is None:
        return append(note, f"{block}\n")
    edited = note[: found.start()] + block.replace("\n", newline_of(note)) + note[found.end() :]
    if _mark(found[2]) == found[1]:
        return edited
    ours = {line.strip() for line in text.splitlines()}
    typed = [line for line in found[2].splitlines() if line.strip() not in ours]
    kept = "\n".join(f"> {line}" for line in typed)
    return append(edited, f"\n> [!note] Kept from your edit above\n{kept}\n") if typed else edited


def without_generated(note: str) -> str:
    """Removes the block, and the text kept from edits inside it, which may be generated too."""
    return _KEPT.sub("", _BLOCK.sub("", note))


def _mark(text: str) -> str:
    return digest(" ".join(text.split()))[:8]
