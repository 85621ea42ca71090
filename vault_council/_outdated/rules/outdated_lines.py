"""Finds the lines of a note that speak of something removed as if it were still there."""

import posixpath
import re
from collections.abc import Iterable
from heapq import merge

from vault_council._outdated.rules.findings import OutdatedLine, OutdatedNote, Removal, RemovalKind
from vault_council._outdated.rules.mentions import (
    Mention,
    NameKind,
    is_compound,
    mentions_in,
    possible_classes_in,
)
from vault_council._outdated.rules.removals import is_test
from vault_council._outputs.rules.targets import status_in
from vault_kit.body import Body
from vault_kit.inert import without_gaps
from vault_kit.note import Note, digest

_FEW_NAMES = 20  # up to this many, a search for each is quicker than splitting a note into words
_MAX_LINES = 50
_QUOTED_CHARACTERS = 240
_WORD = re.compile(r"[^\W_]\w*(?<!_)")  # without the underscores that may mean emphasis
_NO_LONGER_IN_FORCE = re.compile(
    r"\W*(superseded|deprecated|rejected|obsolete|outdated|retired|archived|withdrawn)",
    re.IGNORECASE,
)
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_DECISION_HEADING = re.compile(r"^#{1,6} +Decision\b", re.IGNORECASE | re.MULTILINE)
_CONTEXT_HEADING = re.compile(r"(context|background|problem)\b", re.IGNORECASE)
_PAST_HEADING = re.compile(
    r"(alternatives( considered)?|rejected \w+|(revision )?history|change ?log)\s*$", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +(?=[A-Z`*])")
_OF_THE_PAST = re.compile(
    r"\b(formerly|previously|no longer|used to be|retired"
    r"|(was|were|been|be) (removed|deleted|renamed|replaced|dropped))\b"
    r"|^[\W\d]*(remove|delete|drop|rename|replace|deprecate)\b",
    re.IGNORECASE,
)


class RemovedNames:
    """Removals, arranged so that many notes can be checked against them quickly."""

    def __init__(self, removals: Iterable[Removal]) -> None:
        self._by_name = {(_kind_of(each), each.name): each for each in removals}
        self._clues = {_clue_to(name) for _, name in self._by_name}

    def may_be_in(self, text: str) -> bool:
        """Returns False for most texts that have none of the names, at little cost."""
        text = text.replace("\\_", "_")
        if len(self._clues) <= _FEW_NAMES:
            return any(clue in text for clue in self._clues)
        return not self._clues.isdisjoint(_WORD.findall(text))

    def lines_in(self, text: str, note: Note) -> list[OutdatedLine]:
        """Returns the first line that has each name. `note` is the parsed `text`."""
        if not _is_in_force(note):
            return []
        visible = without_gaps(Body(note.body).without_comments())
        background = _background_lines(visible)
        lines, found = visible.split("\n"), dict[Removal, OutdatedLine]()
        likely = "\n".join(line if self.may_be_in(line) else "" for line in lines)
        mentions = merge(mentions_in(likely), possible_classes_in(likely), key=lambda m: m.line)
        for mention in mentions:
            removal = self._by_name.get((mention.kind, mention.name))
            line = lines[mention.line].strip()
            if removal is None or removal in found or mention.line in background:
                continue
            if _means(mention, removal) and not _speaks_of_the_past(line, mention.name):
                number = _number_in_file(text, note, line, mention)
                found[removal] = OutdatedLine(number, _around(line, mention.name), removal)
        return list(found.values())[:_MAX_LINES]


def outdated_note(path: str, note: Note, lines: Iterable[OutdatedLine]) -> OutdatedNote | None:
    """Returns the note with those of its lines that do not know of the rename already."""
    unaware = tuple(each for each in lines if not _knows_new_name(each))
    return OutdatedNote(path, digest(note.body), unaware) if unaware else None


def _clue_to(name: str) -> str:
    """Returns a word that every text with this name has. For a path, it is from the last part."""
    words: list[str] = _WORD.findall(posixpath.basename(name)) or _WORD.findall(name)
    return max(words, key=len, default="")


def _kind_of(removal: Removal) -> NameKind:
    return NameKind.PATH if removal.kind is RemovalKind.PATH else NameKind.SYMBOL


def _is_in_force(note: Note) -> bool:
    """Returns False for a note that says, as a property or on a line, that it no longer holds."""
    stated = [str(value) for name, value in note.properties.items() if name.lower() == "status"]
    stated.append(status_in(note.body))
    return not any(map(_NO_LONGER_IN_FORCE.match, stated))


def _background_lines(text: str) -> set[int]:
    """Returns the lines under headings that introduce the past, or options that were not taken."""
    is_decision_record = bool(_DECISION_HEADING.search(text))
    found, rank = set(), 0  # the rank of the heading that we are under, if it is one of those
    for number, line in enumerate(text.split("\n")):
        if (heading := _HEADING.match(line)) and (not rank or len(heading[1]) <= rank):
            is_past = _PAST_HEADING.match(heading[2])
            is_context = is_decision_record and _CONTEXT_HEADING.match(heading[2])
            rank = len(heading[1]) if is_past or is_context else 0
        if rank:
            found.add(number)
    return found


def _means(mention: Mention, removal: Removal) -> bool:
    """Returns whether the mention is of this symbol. An ordinary word may as well be another."""
    if removal.kind is RemovalKind.PATH or is_compound(mention.name):
        return True
    return removal.kind is RemovalKind.DEFINITION and not is_test(removal.path)


def _speaks_of_the_past(line: str, name: str) -> bool:
    """Returns whether each sentence with the name says that something is gone, or is to go."""
    sentences = [each for each in _SENTENCE_END.split(line) if name in each] or [line]
    return all(map(_OF_THE_PAST.search, sentences))


def _knows_new_name(line: OutdatedLine) -> bool:
    removal = line.removal
    if not removal.renamed_to:
        return False
    named = {each.name for each in mentions_in(line.text)}
    new_names = {removal.renamed_to, posixpath.basename(removal.renamed_to)}
    return bool(named & new_names - {removal.name})


def _number_in_file(text: str, note: Note, line: str, mention: Mention) -> int:
    """Returns a line's number, counting the properties and the comments above it."""
    first = text.count("\n") - note.body.count("\n") + 1
    lines = without_gaps(note.body).split("\n")
    for wanted in (line, mention.name):
        for number in range(mention.line, len(lines)):
            if wanted in lines[number]:
                return first + number
    return first + mention.line


def _around(line: str, name: str) -> str:
    if len(line) <= _QUOTED_CHARACTERS:
        return line
    start = max(0, min(line.find(name) - _QUOTED_CHARACTERS // 2, len(line) - _QUOTED_CHARACTERS))
    end = start + _QUOTED_CHARACTERS
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
