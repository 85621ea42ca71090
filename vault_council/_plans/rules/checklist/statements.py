"""Reads sentences such as "T012 depends on T003" or "Phase 1 → Phase 2" in a plan's free text.

Items are named by their place in the list, and a phase or a user story by the range of its items.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from vault_council._plans.rules.checklist.items import Item

STORY = re.compile(r"\b(?:us-?|user stor(?:y|ies) )(\d+)\b")
_NUMBER = r"\d+(?:\.\d+)*[a-z]?\b"
_NAME = rf"(?P<kind>\b(?:t|us|phases? |tasks? )|(?<![\w.]))(?P<first>{_NUMBER})"
_RANGE_END = rf"(?: ?(?:[-\N{{EN DASH}}]|to|through) ?(?:t|us)?(?P<last>{_NUMBER}))?"
_FOLLOWS = r"\b(?:depends?(?: only)? on|after|requires?|needs?|follows?|blocked by)\b|依赖 "
_PRECEDES = r"\b(?:before|blocks?|unblocks?|then)\b|→|->"
_JOINS_NAMES = re.compile(r"(?:[\s,&+/()*`]|\band\b|\[p\])*")
_SENTENCE_END = re.compile(r"[.;] ")
_DENIAL = re.compile(r"(?:\bnot|\bno|n't|\bnever|不)[ \w]{0,12}$")
_ASIDE = re.compile(r"\b(?:with|of|from) [(*]*$")  # as in "in parallel with US2"
_MOST_WORDS_BETWEEN = 3  # a word such as "after", and the name that it is about
_LONGEST_LINE = 500
_MOST_TITLES = 200


@dataclass(frozen=True)
class Statement:
    later: range
    earlier: range


@dataclass
class _Mention:
    """Names that stand together in a line, such as `T003, T004 and Phase 2`."""

    start: int
    end: int
    parts: list[range]


def statements_in(text: str, items: Sequence[Item]) -> list[Statement]:
    """Returns what the text says of the items' order. A part is never said to follow itself."""
    parts = _parts_by_name(items)
    titles = [re.escape(name) for kind, name in parts if kind == "title"][:_MOST_TITLES]
    title = "|".join(sorted(titles, key=len, reverse=True)) or "(?!)"
    names = re.compile(rf"{_NAME}{_RANGE_END}|\b(?P<title>{title})\b")
    found = []
    for typed in text.casefold().splitlines():
        line = STORY.sub(r"us\1", typed[:_LONGEST_LINE])
        for later, earlier in _related(line, _mentions(line, names, parts)):
            found += [
                Statement(one, other)
                for one, other in product(later.parts, earlier.parts)
                if one.stop <= other.start or other.stop <= one.start
            ]
    return list(dict.fromkeys(found))


def _parts_by_name(items: Sequence[Item]) -> dict[tuple[str, str], range]:
    """Returns the items that each name means, such as ("phase", "2") or ("us", "1")."""
    parts: dict[tuple[str, str], range] = {}
    for place, item in enumerate(items):
        number = item.label.number
        names = [("t", number[1:].lstrip("0")) if re.match(r"t\d", number) else ("task", number)]
        names.append(("title", item.label.comparable_title))
        for phase in item.phases[:1]:
            names += [("phase", phase.label.number), ("title", phase.label.comparable_title)]
            names += [("us", story) for story in STORY.findall(phase.label.text.casefold())]
        for name in (name for name in names if name[1]):
            parts[name] = range(parts[name].start if name in parts else place, place + 1)
    return parts


def _mentions(
    line: str, names: re.Pattern[str], parts: dict[tuple[str, str], range]
) -> list[_Mention]:
    found: list[_Mention] = []
    kind = ""
    for name in names.finditer(line):
        is_joined = bool(found and _JOINS_NAMES.fullmatch(line, found[-1].end, name.start()))
        if name["title"]:
            first = last = parts["title", name["title"]]
        else:
            # A bare number is of the kind before it, as in "Phases 1 and 2", or else a task's.
            kind = _kind(name["kind"]) or (kind if is_joined else "") or "task"
            numbers = (
                n.lstrip("0") if kind == "t" else n for n in name.group("first", "last") if n
            )
            known = [parts[kind, number] for number in numbers if (kind, number) in parts]
            if not known:
                continue
            first, last = known[0], known[-1]
        if not is_joined:
            found.append(_Mention(name.start(), name.end(), []))
        found[-1].end = name.end()
        found[-1].parts.append(range(min(first.start, last.start), max(first.stop, last.stop)))
    return found


def _kind(typed: str) -> str:
    return typed if typed == "us" else typed.strip().removesuffix("s")


def _related(line: str, mentions: Sequence[_Mention]) -> Iterator[tuple[_Mention, _Mention]]:
    """Yields each mention with one that the line says it follows."""
    subjects = [each for each in mentions if not _ASIDE.search(line, 0, each.start)]
    for word in re.finditer(rf"(?P<follows>{_FOLLOWS})|{_PRECEDES}", line):
        candidates = subjects if word[0][0].isalpha() else mentions  # an arrow joins neighbours
        before = [each for each in candidates if each.end <= word.start()]
        named = next((each for each in mentions if each.start >= word.end()), None)
        if not before or not named or _DENIAL.search(line, 0, word.start()):
            continue
        between = line[word.end() : named.start]
        if len(between.split()) > _MOST_WORDS_BETWEEN or _SENTENCE_END.search(between):
            continue
        # A sentence with no name of its own is about the one that starts the line.
        is_own = not _SENTENCE_END.search(line, before[-1].end, word.start())
        subject = before[-1] if is_own else before[0]
        if word["follows"]:
            subjects = [each for each in subjects if each is not named]
            yield subject, named
        else:
            yield named, subject
