"""Finds the sections and tables in which a plan gives its order apart from its items.

Most only repeat the plan's numbering, or add to it. One that goes against the numbering, or that
orders items without numbers, is left to a planner.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._plans.rules.checklist.items import Item, PlanOutline
from vault_council._plans.rules.checklist.labels import Label
from vault_council._plans.rules.checklist.statements import STORY, Statement, statements_in
from vault_kit.body import Body

_COLUMN = re.compile(
    r"[ *]*(depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|prerequisites?)[ *]*", re.IGNORECASE
)
_WORD = re.compile(r"\w+(?:\.\w+)*")
_MOST_CHARACTERS = 20_000  # no more of a section is searched, and no more of them all is read


@dataclass(frozen=True)
class SeparateDependencies:
    names: list[str]  # of the sections and tables
    statements: list[Statement]
    are_clear: bool  # there are none, or they agree with the order that the items' numbers give


def separate_dependencies(body: Body, outline: PlanOutline) -> SeparateDependencies:
    """Returns what the plan says there. A list of libraries under "Dependencies" says nothing."""
    found = [*_sections(outline), *_tables(body)]
    if not found:
        return SeparateDependencies([], [], are_clear=True)
    text = "\n".join(text for _, text in found)
    statements = statements_in(text[:_MOST_CHARACTERS], outline.items)
    are_clear = (
        len(text) <= _MOST_CHARACTERS
        and _are_in_one_order(outline.items)
        and all(each.earlier.stop <= each.later.start for each in statements)
    )
    return SeparateDependencies(list(dict(found)), statements, are_clear)


def _are_in_one_order(items: Sequence[Item]) -> bool:
    """Returns whether the items' numbers order them all. Lists that each start at 1 do not."""
    numbers = [item.label.number for item in items]
    return all(numbers) and (numbers.count("1") < 2 or all(item.phases for item in items))


def _sections(outline: PlanOutline) -> Iterator[tuple[str, str]]:
    """Yields the name and text of each section on dependencies that names parts of the plan."""
    parts = {item.label for item in outline.items}
    parts |= {section.label for item in outline.items for section in item.sections}
    for section, text in outline.dependency_sections.items():
        words = _words(text[:_MOST_CHARACTERS])
        stories = len(set(STORY.findall(words)))
        if sum(_is_mentioned(part, words) for part in parts) + stories > 1:
            yield f"The section “{section.label.text}”", text


def _tables(body: Body) -> Iterator[tuple[str, str]]:
    """Yields the name of each column of dependencies, with each of its rows as a sentence."""
    name, column, word = "", 0, ""
    for number, line in enumerate(body.lines):
        is_row = line.lstrip().startswith("|") and not body.is_code(number)
        cells = line.strip().split("|")[1:] if is_row and not body.is_commented_out(number) else []
        if 0 < column < len(cells):
            yield name, f"{word}{cells[0].strip()} depends on {cells[column]}"
            continue
        column = next((n for n, cell in enumerate(cells) if n and _COLUMN.fullmatch(cell)), 0)
        name = f"The table's column “{cells[column].strip(' *')}”" if column else ""
        word = "Phase " if column and cells[0].strip(" *").casefold() == "phase" else ""


def _words(text: str) -> str:
    """Returns the words in lower case, each with a space on both sides."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _is_mentioned(part: Label, words: str) -> bool:
    return any(name.strip() and _words(name) in words for name in (part.number, part.title))
