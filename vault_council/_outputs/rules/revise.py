"""Works a model's version of a note into the stored one.

What the model left as it was stays as it is stored. What it wrote is made inert. The person's
comments, queries, diagrams, inline fields and tags stay, whatever the model did with them.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from vault_council._errors import CouncilError
from vault_council._outputs.rules.passages import Passage, markup_in, split_note, split_shown
from vault_kit import inert

_WIKILINK = re.compile(r"!?(?P<opening>\[\[(?P<note>[^\[\]|#\\]*)#?).*\]\]")
_FENCES = ("```", "~~~")
# Each of these could pair up with another, and take the model's lines between them with it.
_DELIMITER = re.compile(r"<%|%>|%%|```|~~~")


class CannotRevise(CouncilError):
    """The model's text would expose one of the person's comments, or end up inside a query."""


@dataclass(frozen=True)
class Revision:
    """A note's new body."""

    body: str
    kept: tuple[str, ...]  # the person's queries, diagrams, fields and tags that it had removed


def revise(stored: list[Passage], text: str, links: Collection[str]) -> Revision:
    """Returns the stored note, changed to read as `text` wherever that is allowed.

    Of the model's own wikilinks, only those to the notes named in `links` are live.
    """
    old, new = [each for each in stored if each.shown], split_shown(text)
    places = _places(old, new)
    removed = set(range(len(old))) - set(places.values())
    writer = _InertWriter([old[n] for n in removed if not old[n].is_protected], links)
    parts = [
        old[places[n]].stored if n in places else writer.write(each) for n, each in enumerate(new)
    ]
    # What stays of the old note goes before the new passage that has taken its place.
    remains: defaultdict[int, list[str]] = defaultdict(list)
    kept, anchors, position = list[str](), _anchors(old, new), 0
    for passage in stored:
        remaining = remains[anchors[position]]
        if not passage.shown:
            remaining.append(passage.stored)
            continue
        if position in removed and passage.is_protected:
            kept.append(passage.shown.strip())
            remaining.append(passage.stored)
        elif position in removed:
            kept += (lasting := writer.take_unused(passage))
            remaining += (f"{each}\n" for each in (" ".join(lasting), *passage.comments) if each)
        position += 1
    body = "".join("".join([*remains[n], part]) for n, part in enumerate([*parts, ""]))
    _check(stored, split_note(body))
    return Revision(body, tuple(kept))


def differences(old: list[Passage], new: list[Passage]) -> Iterator[tuple[bool, range, range]]:
    """Yields each stretch of both lists, after whether it is the same in both."""
    matcher = SequenceMatcher(None, [each.key for each in old], [each.key for each in new])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield tag == "equal", range(old_start, old_end), range(new_start, new_end)


def _places(old: list[Passage], new: list[Passage]) -> dict[int, int]:
    """Returns the old position of each new passage that was left in place or only moved."""
    places: dict[int, int] = {}
    spare: defaultdict[str, deque[int]] = defaultdict(deque)
    for is_same, before, after in differences(old, new):
        if is_same:
            places.update(zip(after, before, strict=True))
            continue
        for position in before:
            spare[old[position].key].append(position)
    for position, passage in enumerate(new):
        if position not in places and spare[passage.key]:
            places[position] = spare[passage.key].popleft()
    return places


def _anchors(old: list[Passage], new: list[Passage]) -> list[int]:
    """Returns the new position that corresponds to each old one, and to the end."""
    anchors = [
        min(after.start + offset, after.stop)
        for _, before, after in differences(old, new)
        for offset in range(len(before))
    ]
    return [*anchors, len(new)]


class _InertWriter:
    """Makes a model's passages inert, except for the person's own markup that they repeat.

    A line in which the model changed one word must not lose its tag, its checkbox or its image. In
    a block of code that it changed, the other lines must not gain invisible characters.
    """

    def __init__(self, removed: list[Passage], links: Collection[str]) -> None:
        self._unused = Counter(each.text for passage in removed for each in passage.markup)
        self._unused.update(line for passage in removed for line in _lines_of_code(passage))
        self._links = links

    def write(self, passage: Passage) -> str:
        text = inert.printable(passage.shown)
        if not text.strip():
            return "\n"
        indent, text = text[: len(text) - len(text.lstrip())], text.strip()
        live = set(self._offsets_kept(passage) if passage.is_code else self._live_offsets(text))
        characters, offset = [], 0
        for character in inert.block(text):
            if inert.without_gaps(character):
                offset += 1
            elif offset in live:
                continue
            characters.append(character)
        return f"{indent}{''.join(characters)}\n"

    def take_unused(self, passage: Passage) -> list[str]:
        """Returns the lasting markup of a removed passage that the model has not repeated."""
        return [each.text for each in passage.markup if each.is_lasting and self._take(each.text)]

    def _take(self, markup: str) -> bool:
        self._unused[markup] -= 1
        return self._unused[markup] >= 0

    def _offsets_kept(self, code: Passage) -> Iterator[int]:
        """Yields the offsets, in a block of code, within the lines that are the person's."""
        candidates, start = set(_lines_of_code(code)), 0
        for line in inert.printable(code.shown).splitlines(keepends=True):
            if line in candidates and self._take(line):
                yield from range(start + 1, start + len(line))
            start += len(line)

    def _live_offsets(self, text: str) -> Iterator[int]:
        """Yields the offsets in the text before which no gap is to go."""
        for each in markup_in(text):
            link = _WIKILINK.fullmatch(each.text)
            if self._take(each.text):
                yield from range(each.start + 1, each.start + len(each.text))
            elif link and link["note"].strip() in self._links:
                # An embed becomes a link, and a label stays inert.
                yield each.start + link.start("opening") + 1
                yield each.start + link.end("opening")


def _lines_of_code(passage: Passage) -> list[str]:
    """Returns the lines of a fenced block that are harmless in any other such block."""
    if not (passage.is_code and passage.shown.startswith(_FENCES)):
        return []
    return [line for line in passage.shown.splitlines(keepends=True) if not _DELIMITER.search(line)]


def _check(before: list[Passage], after: list[Passage]) -> None:
    """Raises CannotRevise unless the comments and the blocks that plugins run are the person's."""

    def comments(passages: list[Passage]) -> list[str]:
        return sorted(comment for each in passages for comment in each.comments)

    def active(passages: list[Passage]) -> set[str]:
        fences = ((each, f"```{each.language}") for each in passages if each.language)
        return {each.stored for each, fence in fences if _acts(fence)}

    if comments(before) != comments(after) or not active(after) <= active(before):
        raise CannotRevise(
            "the text would run into one of the note's comments or queries. Check that every block"
            " of code and every comment is closed"
        )


def _acts(fence: str) -> bool:
    """Returns whether a plugin may run a block that opens so."""
    return inert.without_gaps(fence) == fence != inert.block(fence)
