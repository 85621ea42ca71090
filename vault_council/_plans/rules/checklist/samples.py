"""Keeps a block of code whole although it holds fences of its own, as a sample of Markdown does.

To Markdown, the first inner fence ends the block. The sample's other headings and checkboxes would
then count as the plan's, and its last fence would hide the part of the plan that follows.
"""

import re
from collections.abc import Iterator, Sequence

_FENCE = re.compile(r"(`{3,}+|~{3,}+) ?([^`]*)")
_SHORT, _LONG = "`" * 3, "`" * 16


def with_whole_samples(lines: Sequence[str]) -> str:
    """Returns the text, with longer fences around each block that holds other blocks."""
    mended, end_of_last = list(lines), -1
    for first, last in sorted(_blocks_with_blocks(lines)):
        if first > end_of_last:
            mended[first], mended[last] = (lines[n].replace(_SHORT, _LONG) for n in (first, last))
            end_of_last = last
    return "".join(mended)


def _blocks_with_blocks(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yields the first and last line of each. Fences are paired as brackets are."""
    opened: list[int] = []
    previous = -1
    for number, language in _short_fences(lines):
        if language or not opened or _introduces_text(lines, number):
            opened.append(number)
        elif (first := opened.pop()) != previous and lines[first].strip() != _SHORT:
            yield first, number
        previous = number


def _short_fences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yields the line and language of each fence of three backticks that is in no longer fence."""
    longer = ""
    for number, line in enumerate(lines):
        if not (found := _FENCE.fullmatch(" ".join(line.split()))):
            continue
        fence, language = found.groups()
        if longer:
            longer = "" if fence.startswith(longer) and not language else longer
        elif fence == _SHORT:
            yield number, language
        else:
            longer = fence


def _introduces_text(lines: Sequence[str], number: int) -> bool:
    """Returns whether a fence stands as opening ones do: after a gap or a colon, and above text."""
    above, below = lines[number - 1].strip(), "".join(lines[number + 1 : number + 2]).strip()
    return (not above or above.endswith((":", ":**"))) and bool(below)
