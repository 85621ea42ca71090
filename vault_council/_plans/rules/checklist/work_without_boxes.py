"""Finds the sections that describe work but hold no checkbox, which a split by boxes would lose."""

import re
from collections.abc import Collection

from vault_council._plans.rules.checklist.labels import Label, read_label
from vault_council._plans.rules.checklist.sections import LIST_ITEM, Section, Sections, indentation
from vault_kit.body import Body

_ORDER_TO_WORK = re.compile(
    r"""[^\w✅]*(?:
        (?:add|create|implement|write|fix|remove|refactor|migrate|set\ up|configure|rename|replace
          |delete|rewrite|upgrade|integrate|improve|extract)\ \S
        # Without a word such as "the", these may be nouns, as in "Test plan".
      | (?:build|test|update|deploy|publish|push|move|install|release)\ (?:the|an?|to|all|it)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# These sum up the work, or tell how to go about it.
_ABOUT_THE_WORK = re.compile(
    r"\b(?:goals?|objectives?|overview|summary|scope|context|background|notes?|plan|approach"
    r"|strategy|constraints|rules|guidelines|how|usage|example|contributing|risks?|rollback|files"
    r"|requirements|done|completed?|changelog)\b",
    re.IGNORECASE,
)


def work_without_boxes(
    body: Body,
    sections: Sections,
    without_boxes: Collection[Section],
    with_items: Collection[Section],
    is_numbered: bool,
) -> list[Section]:
    """Returns the outermost of them. A plan that numbers all its items can only lack a phase."""
    kinds = {(each.rank, each.label.word) for each in with_items if each.label.names_a_phase}
    known = {(each.label.word, each.label.number) for each in with_items if each.label.number}
    ranks = {each.rank for each in with_items}
    found: dict[Section, None] = {}
    for each in sections.all:
        path, label = sections.around(each.line), each.label
        if each not in without_boxes or not found.keys().isdisjoint(path):
            continue
        if any(_holds_no_work(e.label) for e in path if e in without_boxes):
            continue
        lines = [body.lines[n] for n in sections.lines_of(each) if not body.is_code(n)]
        if label.names_a_phase and (each.rank, label.word) in kinds:
            is_repeated = (label.word, label.number) in known  # as in a summary of the phases
            is_work = not is_repeated and any(map(_orders_work, [label.rest, *lines]))
        elif each.has_real_heading and not is_numbered:
            listed = [line for line in lines if LIST_ITEM.match(line) and not indentation(line)]
            lists_work = each.rank in ranks and 2 * sum(map(_orders_work, listed)) > len(listed)
            is_work = lists_work or (each.rank > 1 and _orders_work(label.rest))
        else:
            is_work = False
        if is_work:
            found[each] = None
    return list(found)


def _holds_no_work(label: Label) -> bool:
    return (
        label.is_marked_done
        or label.names_what_is_excluded
        or label.names_checks_or_questions
        or label.names_dependencies
        or bool(_ABOUT_THE_WORK.search(label.rest) and not _orders_work(label.rest))
    )


def _orders_work(line: str) -> bool:
    return bool(_ORDER_TO_WORK.match(read_label(line).rest))
