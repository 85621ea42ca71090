"""Works out which items of a plan wait for which. Items are named by their place in the list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, product

from vault_council._plans.rules.checklist.items import Item, PlanOutline
from vault_council._plans.rules.checklist.sections import Section
from vault_council._plans.rules.checklist.stated_dependencies import (
    Dependencies,
    stated_dependencies,
)
from vault_council._plans.rules.checklist.statements import Statement
from vault_council._plans.rules.checklist.step_words import shown_by_words


def dependencies_of(outline: PlanOutline, apart: Iterable[Statement]) -> list[Dependencies]:
    """Returns what each item waits for, because the plan says so or because of where it stands.

    No item waits for a closed one. An order that the plan only implies gives way to a stated one.
    `apart` is what the plan says in a section or table of dependencies.
    """
    items = outline.items
    found = [Dependencies() if i.closed else stated_dependencies(i, outline) for i in items]
    for earlier, each in enumerate(found):
        for later in each.blocks:
            found[later].items += [] if earlier in found[later].items else [earlier]
    above: defaultdict[int, list[int]] = defaultdict(list)
    for later, earlier in _implied(items):
        above[later].append(earlier)
    for later, places in above.items():
        candidates = list(places)
        for earlier in candidates:
            if waits_for(found, earlier, later):  # it moves ahead of that one, and no further
                candidates += [each for each in above.get(earlier, ()) if each not in candidates]
            elif earlier not in found[later].items:
                found[later].items.append(earlier)
    open_places = [place for place, item in enumerate(items) if not item.closed]
    for later, earlier in _pairs(apart, open_places):
        if not (waits_for(found, later, earlier) or waits_for(found, earlier, later)):
            found[later].items.append(earlier)
    return found


def _pairs(statements: Iterable[Statement], places: Sequence[int]) -> list[tuple[int, int]]:
    """Returns each item with one that it follows. Near ones come first, and so imply far ones."""
    found: set[tuple[int, int]] = set()
    for each in statements:
        later = [place for place in places if place in each.later]
        found.update(product(later, (place for place in places if place in each.earlier)))
    return sorted(found, key=lambda pair: (pair[0], -pair[1]))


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
    for _, places in groupby(open_places, key=lambda place: _phase_of(items[place])):
        follows = _within_phase(items, list(places))
        for later, above in follows.items():
            yield from ((later, earlier) for earlier in above or end_of_last_phase)
        end_of_last_phase = _last_of(list(follows), follows)


def _within_phase(items: Sequence[Item], places: list[int]) -> dict[int, list[int]]:
    """Returns, for each item of a phase, the others that it directly follows."""
    follows: dict[int, list[int]] = {place: [] for place in places}
    for sequence in _sequences(items, places):
        for before, together in pairwise(sequence):
            follows.update(dict.fromkeys(together, before))
    for later, above in shown_by_words(items, places):
        follows[later] = _last_of(sorted({*follows[later], *above}), follows)
    return follows


def _last_of(places: list[int], follows: dict[int, list[int]]) -> list[int]:
    """Returns those of the items that none of the others follows."""
    followed = {earlier for place in places for earlier in follows[place]}
    return [place for place in places if place not in followed]


def _phase_of(item: Item) -> list[Section]:
    """Returns the sections that place an item in the plan's order. "Verification" is one."""
    return [e for e in item.sections if e.label.names_a_phase or e.label.names_verification]


def _sequences(items: Sequence[Item], places: list[int]) -> list[list[list[int]]]:
    """Divides a phase into independent sequences, each a list of groups that run in order.

    An item with no number is a sequence of its own, unless its heading says "in order". Neighbours
    that are marked [P], or whose heading says "(parallel)", form one group.
    """
    sequences: list[list[list[int]]] = []
    numbered: list[list[int]] = []
    for place in places:
        item = items[place]
        if not (item.label.number or any(each.label.says_in_order for each in item.sections)):
            sequences.append([[place]])
            continue
        previous = items[numbered[-1][-1]] if numbered else None
        is_same_section = previous is not None and previous.sections == item.sections
        if previous is None or (item.label.number == "1" and not is_same_section):
            numbered = [[place]]
            sequences.append(numbered)
        elif is_same_section and _is_parallel(item) and _is_parallel(previous):
            numbered[-1].append(place)
        else:
            numbered.append([place])
    return sequences


def _is_parallel(item: Item) -> bool:
    if item.label.parallel or item.label.number.startswith("t"):  # spec-kit marks each one itself
        return item.label.parallel
    return any(each.label.says_in_parallel for each in item.sections[-1:])
