"""Reads `.council/OUTPUT.md` in the ways that models write it."""

import re
from dataclasses import dataclass

from vault_kit.body import Body
from vault_kit.inert import without_gaps
from vault_kit.note import HEADER

FILE = "OUTPUT.md"
# A report shows all of the note, and must still open on a phone.
MAX_BYTES = 100_000

_WRAPPED = re.compile(
    r"(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>markdown|md|)[ \t]*\n(?P<inner>.*\n)(?P=fence)[`~]*",
    re.IGNORECASE | re.DOTALL,
)
_PROPERTY = re.compile(r"^([\w-]+(?: [\w-]+)?):(?:\s|$)", re.MULTILINE)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


@dataclass(frozen=True)
class OutputText:
    """The text of a note, as its executor meant it."""

    text: str  # empty if the file holds no note
    dropped_properties: tuple[str, ...] = ()


def parse_output(written: str) -> OutputText:
    """Returns the note without a fence around it and without properties."""
    text = re.sub(r"\r\n?", "\n", without_gaps(written))
    text, names = _without_properties(_unwrapped(text))
    text = _unwrapped(text).strip("\n").rstrip()
    return OutputText(_with_fence_closed(f"{text}\n") if text else "", names)


def with_margins_of(before: str, text: str) -> str:
    """Returns the text with the blank lines that `before` has at each end.

    They may be all that parts it from one of the person's comments.
    """
    lines = before.split("\n")[:-1]
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if not filled:
        return text
    return "\n" * filled[0] + text + "\n" * (len(lines) - 1 - filled[-1])


def _unwrapped(text: str) -> str:
    """Removes a fence around the whole text. Models nest fences of the same length inside it."""
    found = _WRAPPED.fullmatch(text.strip())
    if found is None:
        return text
    # With no language, it may as well be a note that begins and ends with a block of code.
    inner_fence = re.search(rf"^{found['fence']}(.*)", found["inner"], re.MULTILINE)
    is_two_blocks = not found["language"] and inner_fence and not inner_fence[1].strip()
    return text if is_two_blocks else found["inner"]


def _without_properties(text: str) -> tuple[str, tuple[str, ...]]:
    """Removes frontmatter, valid or not. Prose between two rules is no frontmatter."""
    header = HEADER.match(text)
    block = header["block"].strip() if header else ""
    if header is None or (block and not _PROPERTY.match(block)):
        return text, ()
    return text[header.end() :], tuple(_PROPERTY.findall(block))


def _with_fence_closed(text: str) -> str:
    """Closes a last block of code that is left open, since it would swallow whatever follows."""
    followed = Body(f"{text}end\n")
    last = followed.code_blocks[-1] if followed.is_code(len(followed.lines) - 1) else None
    opening = _FENCE.match(followed.lines[last.start]) if last else None
    return f"{text}{opening[1]}\n" if opening else text
