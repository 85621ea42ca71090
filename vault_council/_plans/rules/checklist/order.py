"""Works out which items of a plan wait for which. Items are named by their place in the list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from vault_council._plans.rules.checklist.items import Item
from vault_council._plans.rules.checklist.labels import plain_text, read_label
from vault_kit.body import Body
from vault_kit.links import link_targets

_IN_LABEL = re.compile(r"\b(?:depends on|blocked by)\b:?(.*)", re.IGNORECASE)
_ON_ITS_OWN_LINE = re.compile(
    r"[-*_(\s]*(?:depends on\b|blocked by\b|dependencies(?=[*_]*:))[*_:\s]*(.*)", re.IGNORECASE
)
_SEPARATOR = re.compile(r"[,;&+]|\band\b")
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|no|n/a)\b.*)?", re.IGNORECASE)
_RANGE = re.compile(r"(?:tasks? )?(t?\d[\w.]*) ?(?:[-\N{EN DASH}]|to|through) ?(t?\d[\w.]*)")
_TASK_ID = re.compile(r"\bT-\d+\b")
_MAX_LINE = 500


@dataclass
class Dependencies:
    """What one item waits for."""

    items: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # tasks outside the plan, by name or id
    unknown: list[str] = field(default_factory=list)  # names that match nothing


def dependencies_of(items: Sequence[Item]) -> list[Dependencies]:
    """Returns what each item waits for, because it says so or because of where it stands.

    No item waits for a closed one. An order that the plan only implies gives way to a stated one.
    """
    found = [Dependencies() if item.closed else _stated(item, items) for item in items]
    for later, earlier in _implied(items):
        if earlier not in found[later].items and not waits_for(found, earlier, later):
            found[later].items.append(earlier)
    return found


def waits_for(found: Sequence[Dependencies], later: int, earlier: int) -> bool:
    """Returns whether one item waits for another, directly or through others."""
    seen: set[int] = set()
    pending = list(found[later].items)
    while pending and earlier not in seen:
        if (place := pending.pop()) not in seen:
            seen.add(place)
            pending += found[place].items
    return earlier in seen


def _implied(items: Sequence[Item]) -> Iterator[tuple[int, int]]:
    """Yields each item with one that it follows, since phases and numbered items run in order."""
    open_places = (place for place, item in enumerate(items) if not item.closed)
    end_of_last_phase: list[int] = []
    for _, places in groupby(open_places, key=lambda place: items[place].phases):
        ends = []
        for sequence in _sequences(items, list(places)):
            before = end_of_last_phase
            for together in sequence:
                yield from ((later, earlier) for later in together for earlier in before)
                before = together
            ends += before
        end_of_last_phase = ends


def _sequences(items: Sequence[Item], places: list[int]) -> list[list[list[int]]]:
    """Divides a phase into independent sequences, each a list of groups that run in order.

    An item with no number is a sequence of its own. Neighbours that are marked [P] form one group.
    """
    sequences: list[list[list[int]]] = []
    numbered: list[list[int]] = []
    for place in places:
        item = items[place]
        if not item.label.number:
            sequences.append([[place]])
            continue
        previous = items[numbered[-1][-1]] if numbered else None
        is_same_section = previous is not None and previous.sections == item.sections
        if previous is None or (item.label.number == "1" and not is_same_section):
            numbered = [[place]]
            sequences.append(numbered)
        elif is_same_section and item.label.parallel and previous.label.parallel:
            numbered[-1].append(place)
        else:
            numbered.append([place])
    return sequences


def _stated(item: Item, items: Sequence[Item]) -> Dependencies:
    found = Dependencies()
    places: list[int] = []
    for id_ in item.line.waits_for:
        with_id = [place for place, each in enumerate(items) if each.line.fields.get("id") == id_]
        places += with_id
        found.unknown += [] if with_id else [id_]
    for phrase in _dependency_phrases(item):
        # A title may itself hold a comma or an "and".
        for name in [phrase] if _titled(phrase, items) else _names(phrase):
            if named := _named(name, item, items):
                places += named
            elif notes := link_targets(name) if "[[" in name else _TASK_ID.findall(name):
                found.notes += notes
            else:
                found.unknown.append(plain_text(name).strip(" .*_()"))
    others = (place for place in places if items[place] is not item and not items[place].closed)
    found.items = list(dict.fromkeys(others))
    return found


def _dependency_phrases(item: Item) -> Iterator[str]:
    """Yields what follows "depends on", in the label or at the start of a line below it."""
    details = Body(Body(item.details).without_comments())
    label = Body(item.line.description).without_comments()
    lines = (line for number, line in enumerate(details.lines) if not details.is_code(number))
    matches = (_ON_ITS_OWN_LINE.match(line[:_MAX_LINE]) for line in lines)
    for found in (_IN_LABEL.search(label[:_MAX_LINE]), *matches):
        if found and not _NOTHING.fullmatch(found[1].strip()):
            yield found[1].strip()


def _names(phrase: str) -> list[str]:
    """Splits a list of names. It keeps links whole, and drops explanations in brackets."""
    links = re.findall(r"\[\[[^\[\]]+\]\]", phrase)
    rest = re.sub(r"\[\[[^\[\]]+\]\]|\([^()]*\)", ",", phrase).partition(")")[0]
    return [*links, *(name for name in _SEPARATOR.split(rest) if re.search(r"\w", name))]


def _named(name: str, item: Item, items: Sequence[Item]) -> list[int]:
    """Returns the items that a name means: by title, by number, by a range, or by their phase."""
    if titled := _titled(name, items):
        return titled
    name = _normalised(name)
    if span := _RANGE.match(name):
        first, last = (_numbered(number, item, items) for number in span.groups())
        if first and last:
            return list(range(first[0], last[0] + 1))
    label = read_label(re.sub(r"^(task|phase|step)s\b", r"\1", name).upper() + " ")
    if label.word and not label.names_a_task:
        wanted = label.word, label.number
        in_phase = [
            place
            for place, each in enumerate(items)
            if wanted in [(phase.label.word, phase.label.number) for phase in each.phases]
        ]
        if in_phase:
            return in_phase
    return _numbered(label.number or name.lstrip("#"), item, items)


def _titled(name: str, items: Sequence[Item]) -> list[int]:
    wanted = _normalised(name)
    return [place for place, each in enumerate(items) if _normalised(each.label.title) == wanted][
        :1
    ]


def _numbered(number: str, item: Item, items: Sequence[Item]) -> list[int]:
    """Returns the item of that number. If several lists have one, it is that of `item`'s list."""
    places = [place for place, each in enumerate(items) if number and each.label.number == number]
    nearby = [place for place in places if items[place].sections == item.sections]
    return (nearby or places)[:1]


def _normalised(name: str) -> str:
    return plain_text(name).casefold().strip(" .*_`()\"'“”")
