"""Reads what a plan says that an item depends on. Items are named by their place in the list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from vault_council._plans.rules.checklist.items import Item, PlanOutline
from vault_council._plans.rules.checklist.labels import comparable, plain_text, read_label
from vault_council._plans.rules.checklist.sections import LIST_ITEM
from vault_kit.body import Body
from vault_kit.links import link_targets

_IN_LABEL = re.compile(
    r"(?<!not )(?<!no longer )\b(?:depends on\b:?|blocked by\b:?|depends:|deps:)(.*)", re.IGNORECASE
)
_ON_ITS_OWN_LINE = re.compile(
    r"[-*_(#\s]*(?:depends on\b|blocked by\b|(?:dependencies|depends|deps)(?=[*_]*(?::|\s*$)))"
    r"[*_:\s]*(.*)",
    re.IGNORECASE,
)
# These words are mostly said of other things, as in "(requires Docker)".
_PERHAPS_IN_LABEL = re.compile(r"[(,;] ?(?:after|requires|needs)\b:?(.*)", re.IGNORECASE)
_PERHAPS_ON_ITS_OWN_LINE = re.compile(
    r"[-*_(#\s]*(?:after|requires|needs|prerequisites?)(?=[*_]*(?::|\s*$))[*_:\s]*(.*)",
    re.IGNORECASE,
)
_BLOCKS_IN_LABEL = re.compile(r"(?:[(,;\N{EN DASH}\N{EM DASH}]| -) ?blocks\b:?(.*)", re.IGNORECASE)
_BLOCKS_ON_ITS_OWN_LINE = re.compile(
    r"[-*_(#\s]*(?:blocks|blocking|unblocks|required by)(?=[*_]*(?::|\s*$))[*_:\s]*(.*)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,;&+]|\band\b")
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|no|n/a)\b.*)?", re.IGNORECASE)
_RANGE = re.compile(r"(?:tasks? )?(t?\d[\w.]*) ?(?:[-\N{EN DASH}]|to|through) ?(t?\d[\w.]*)")
_STEP_NUMBER = re.compile(r"(\d+)\.[\d.]+")
_TASK_ID = re.compile(r"\bT-\d+\b")
_MAX_LINE = 500


@dataclass
class Dependencies:
    """What one item waits for, and what it says must wait for it."""

    items: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # tasks outside the plan, by name or id
    unknown: list[str] = field(default_factory=list)  # names that match nothing
    blocks: list[int] = field(default_factory=list)  # the items that it says wait for it
    unknown_blocked: list[str] = field(default_factory=list)  # such names that match nothing


def stated_dependencies(item: Item, outline: PlanOutline) -> Dependencies:
    """Returns the open items and the other tasks that an item, or a heading above it, names."""
    items, found = outline.items, Dependencies()
    places: list[int] = []
    for id_ in (id_ for line in (item.line, *item.steps) for id_ in line.waits_for):
        with_id = [place for place, each in enumerate(items) if id_ in each.ids]
        places += with_id
        found.unknown += [] if with_id else [id_]
    for name in _names_in(_phrases(item.line.description, item.details), items):
        if named := _named(name, item, items):
            places += named
        elif notes := _other_tasks(name):
            found.notes += notes
        else:
            found.unknown.append(plain_text(name).strip(" .*_()"))
    perhaps = _PERHAPS_IN_LABEL.findall(item.label.text)
    for name in _names_in([*perhaps, *_below(item.details, _PERHAPS_ON_ITS_OWN_LINE)], items):
        places += _named(name, item, items)
    for section in item.sections:
        # A heading's dependencies are often libraries or documents, so no name is reported.
        for name in _names_in(_phrases(section.typed, outline.openings[section]), items):
            named = _named(name, item, items)
            places += [place for place in named if section not in items[place].sections]
    found.items = _open_others(places, item, items)
    found.blocks, found.unknown_blocked = _blocked(item, outline)
    return found


def _blocked(item: Item, outline: PlanOutline) -> tuple[list[int], list[str]]:
    """Returns the open items that an item or its heading "blocks", and the names of no item."""
    items, places, unknown = outline.items, [], []
    below = _below(item.details, _BLOCKS_ON_ITS_OWN_LINE)
    for name in _names_in((each for each in below if not _NOTHING.fullmatch(each.strip())), items):
        places += (named := _named(name, item, items))
        unknown += [] if named else [plain_text(name).strip(" .*_()")]
    for name in _names_in(_BLOCKS_IN_LABEL.findall(item.label.text), items):
        places += _named(name, item, items)
    for section in item.sections:
        below = _below(outline.openings[section], _BLOCKS_ON_ITS_OWN_LINE)
        for name in _names_in([*_BLOCKS_IN_LABEL.findall(section.label.text), *below], items):
            places += [p for p in _named(name, item, items) if section not in items[p].sections]
    return _open_others(places, item, items), unknown


def _open_others(places: Iterable[int], item: Item, items: Sequence[Item]) -> list[int]:
    return list(dict.fromkeys(p for p in places if items[p] is not item and not items[p].closed))


def _other_tasks(name: str) -> list[str]:
    return link_targets(name) if "[[" in name else _TASK_ID.findall(name)


def _phrases(label: str, details: str) -> Iterator[str]:
    """Yields what follows "depends on": in the label, on a line below it, or as a list."""
    phrases = _IN_LABEL.findall(Body(label).without_comments()[:_MAX_LINE])
    phrases += _below(details, _ON_ITS_OWN_LINE)
    yield from (each.strip() for each in phrases if not _NOTHING.fullmatch(each.strip()))


def _below(details: str, opening: re.Pattern[str]) -> Iterator[str]:
    """Yields the rest of each line that opens so, or else the items of the list below that line."""
    body = Body(Body(details).without_comments())
    lines = [line[:_MAX_LINE] for number, line in enumerate(body.lines) if not body.is_code(number)]
    for number, line in enumerate(lines):
        if found := opening.match(line):
            yield from [found[1]] if found[1].strip() else _listed(lines[number + 1 :], line)


def _listed(lines: Sequence[str], introduction: str) -> list[str]:
    """Returns the items of the list that follows a line such as "Depends on:"."""
    margin = len(introduction) - len(introduction.lstrip())
    indent = margin + 1 if LIST_ITEM.match(introduction) else margin
    below = takewhile(lambda line: not line[:indent].strip(), dropwhile(str.isspace, lines))
    return [found[1] for found in takewhile(bool, map(LIST_ITEM.match, below)) if found]


def _names_in(phrases: Iterable[str], items: Sequence[Item]) -> Iterator[str]:
    for phrase in phrases:
        # A title may itself hold a comma or an "and".
        yield from [phrase] if _titled(phrase, items) else _names(phrase)


def _names(phrase: str) -> list[str]:
    """Splits a list of names. It keeps links whole, and drops explanations in brackets."""
    links = re.findall(r"\[\[[^\[\]]+\]\]", phrase)
    rest = re.sub(r"\[\[[^\[\]]+\]\]|\([^()]*\)", ",", phrase).partition(")")[0]
    return [*links, *(name for name in _SEPARATOR.split(rest) if re.search(r"\w", name))]


def _named(name: str, item: Item, items: Sequence[Item]) -> list[int]:
    """Returns the items that a name means: by title, by number, by a range, or by their phase."""
    if titled := _titled(name, items):
        return titled
    name = comparable(name)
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
    """Returns the item that has this title, or else all under the heading that has it."""
    wanted = comparable(name)
    for place, each in enumerate(items):
        if each.label.comparable_title == wanted:
            return [place]
    sections = {section for each in items for section in each.sections}
    named = {section for section in sections if section.label.comparable_title == wanted}
    return [place for place, each in enumerate(items) if named.intersection(each.sections)]


def _numbered(number: str, item: Item, items: Sequence[Item]) -> list[int]:
    """Returns the item of that number. If several lists have one, it is that of `item`'s list.

    A step such as 2.1, which is no item itself, stands for item 2.
    """
    places = [place for place, each in enumerate(items) if number and each.label.number == number]
    if not places and (step := _STEP_NUMBER.fullmatch(number)):
        with_step = (p for p, each in enumerate(items) if each.label.number == step[1])
        places = [p for p in with_step if number in _numbers_of_steps(items[p])]
    nearby = [place for place in places if items[place].sections == item.sections]
    return (nearby or places)[:1]


def _numbers_of_steps(item: Item) -> list[str]:
    return [read_label(step.description).number for step in item.steps]
