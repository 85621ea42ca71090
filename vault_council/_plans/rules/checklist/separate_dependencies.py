"""Finds the sections and tables in which a plan gives its order apart from its items.

They are free prose or diagrams, often at odds with the numbering, so only a planner reads them.
"""

import re
from collections.abc import Iterator

from vault_council._plans.rules.checklist.items import PlanOutline
from vault_council._plans.rules.checklist.labels import Label
from vault_kit.body import Body

_COLUMN = re.compile(
    r"\s*\|.*\|[ *]*(depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|prerequisites?)[ *]*\|",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:\.\w+)*")
_MOST_CHARACTERS = 20_000  # no more of a section is searched


def separate_dependencies(body: Body, outline: PlanOutline) -> Iterator[str]:
    """Yields the name of each. A list of libraries under "Dependencies" is not one."""
    parts = {item.label for item in outline.items}
    parts |= {section.label for item in outline.items for section in item.sections}
    for section, text in outline.dependency_sections.items():
        words = _words(text[:_MOST_CHARACTERS])
        if sum(_is_mentioned(part, words) for part in parts) > 1:
            yield f"The section “{section.label.text}”"
    for number, line in enumerate(body.lines):
        found = _COLUMN.match(line)
        if found and not (body.is_code(number) or body.is_commented_out(number)):
            yield f"The table's column “{found[1]}”"


def _words(text: str) -> str:
    """Returns the words in lower case, each with a space on both sides."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _is_mentioned(part: Label, words: str) -> bool:
    return any(name.strip() and _words(name) in words for name in (part.number, part.title))
