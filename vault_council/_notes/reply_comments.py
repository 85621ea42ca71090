"""Reads what a reviewer types under the executor's replies, in a second round's report."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from vault_council._notes.diff_callouts import WrittenParts
from vault_council._notes.diff_comments import LineComment
from vault_kit import inert
from vault_kit.body import Body

YOUR_COMMENTS = "Your comments"
NO_REPLY = "**Unanswered.** The executor gave no reply to this comment."
NO_REPLY_TO_FEEDBACK = "It has no reply of its own. See the summary."

_TITLE = re.compile(
    r"> ?\[!\w+\][-+]? (?P<subject>Your feedback on attempt \d+|Comment (?P<number>\d+), on .*)"
)
_OPENING_MARKS = re.compile(r"^(?:[>\s]|\*\*Reply:\*\*)+")


def read_responses(body: Body, written: WrittenParts | None = None) -> Iterator[LineComment]:
    """Yields a comment for each reply that has something typed in or below its callout.

    `written` has each exchange under its comment's number, or "" for the general feedback. Without
    it, only lines that have no quote mark can be told from our own.
    """
    for title, below in exchanges_in(body):
        exchange = (written or {}).get((YOUR_COMMENTS, title["number"] or ""))
        typed = "\n".join(_typed_part(body.lines[n].rstrip(), exchange) for n in below)
        if text := Body(typed).without_comments().strip():
            subject = title["subject"][0].lower() + inert.without_gaps(title["subject"][1:])
            yield LineComment("", text, responds_to=subject.replace("your ", "the earlier ", 1))


def exchanges_in(body: Body) -> Iterator[tuple[re.Match[str], range]]:
    """Yields the title of each comment's callout, and the lines from there to the next."""
    section = body.section(YOUR_COMMENTS) or range(0)
    # Another kind of callout belongs to the next section, whose heading has been deleted.
    lines = list(takewhile(_is_in_section, (body.lines[number].rstrip() for number in section)))
    titles = {n: title for n, line in enumerate(lines) if (title := _TITLE.fullmatch(line))}
    for start, end in pairwise([*titles, len(lines)]):
        yield titles[start], section[start + 1 : end]


def _is_in_section(line: str) -> bool:
    return not line.startswith("> [!") or _TITLE.fullmatch(line) is not None


def _typed_part(line: str, exchange: str | None) -> str:
    """Returns the line if it is not ours, or else any words that were added to its end."""
    if not line.startswith(">"):
        return line
    if exchange is None:
        return ""
    words = _words(line)
    ours = [_words(each) for each in (*exchange.split("\n"), NO_REPLY, NO_REPLY_TO_FEEDBACK)]
    kept = (each for each in ours if f"{words} ".startswith(f"{each} "))
    start = max(kept, key=len, default="")
    return words.removeprefix(start).strip()


def _words(line: str) -> str:
    plain = inert.without_gaps(inert.printable(line)).strip()
    return " ".join(_OPENING_MARKS.sub("", plain).split())
