"""Puts back what an editor saved into a file at the moment that we replaced it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from vault_kit.body import LINE
from vault_kit.edit import newline_of
from vault_kit.note import HEADER


def with_lines(now: str, before: str, late: str) -> str:
    """Returns `now` with the lines that `late` added to `before`, each after its neighbour."""
    header, lines = _split(now)
    wanted, present = _bare(_split(late)[1]), _bare(lines)
    added, there = Counter(wanted) - Counter(_bare(_split(before)[1])), Counter(present)
    lacking = Counter(line for line in wanted if line.strip() and line in added) - there
    if not lacking:
        return now
    newline, places = newline_of(now), {line: number for number, line in enumerate(present, 1)}
    if before.endswith("\n") and late.startswith(before):
        places = {}  # what was added at the end goes at the end
    after: defaultdict[int, list[str]] = defaultdict(list)
    place, previous = len(lines), "-"
    for line in wanted:
        if lacking[line] and there[line] <= 0:
            if not previous.strip():
                after[place].append(newline)
            after[place].append(line + newline)
        elif line.strip():
            place = places.get(line, place)
        there[line] -= 1
        previous = line
    pieces = (
        (piece if not piece or piece.endswith(("\n", "\r")) else piece + newline)
        + "".join(after[number])
        if number in after
        else piece
        for number, piece in enumerate([header, *lines])
    )
    return "".join(pieces)


def loses_properties(before: str, late: str, since: Iterable[str]) -> bool:
    """Returns whether `late` has a new line among its properties that no later version has had."""
    seen = {line for text in (before, *since) for line in _bare(LINE.findall(_split(text)[0]))}
    return not seen.issuperset(_bare(LINE.findall(_split(late)[0])))


def _split(text: str) -> tuple[str, list[str]]:
    end = header.end() if (header := HEADER.match(text)) else 0
    return text[:end], LINE.findall(text, end)


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]
