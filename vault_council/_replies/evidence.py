"""Reads what an executor claims about each acceptance criterion, out of its report's text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vault_council._replies.values import words_of

_HEADING = re.compile(
    r"(?:#{1,6} +)?[*_]{0,2}(?:evidence(?: (?:for|per|of|by) [\w ]{1,40})?"
    r"|(?:acceptance )?criteria(?: (?:and )?evidence| met)?)[*_:]{0,4} *",
    re.IGNORECASE,
)
_ANY_HEADING = re.compile(r"#{1,6} |\*\*[^*\d]{1,40}\*\*:? *$")
_ITEM = re.compile(
    r"(?P<bullet>[-*+] +(?:\[.\] +)?)?"
    r"(?:[*_]{0,2}(?:(?:criterion|AC|C) ?#?|#)?(?P<number>\d{1,3})[*_]{0,2}"
    r"(?:[.):]|(?= [-\N{EN DASH}\N{EM DASH}]))[*_]{0,2}(?:\s+|$))?"
    r"(?P<text>.*)",
    re.IGNORECASE,
)
_TABLE_RULE = re.compile(r"\|[-:| ]+")
_AFTER_A_REPEAT = r'[*_"]*(?:$|[.:][*_"]*(?: |$)| [-\N{EM DASH}] )'
_JOINING = " :.-\N{EN DASH}\N{EM DASH}"


@dataclass(frozen=True)
class ClaimedEvidence:
    """A summary without its evidence, and the claim for each criterion, which may be empty."""

    summary: str
    claims: tuple[str, ...]


@dataclass
class _EvidenceItem:
    """One entry of the list of evidence."""

    number: int | None
    text: str


def read_evidence(summary: str, criteria: Sequence[str]) -> ClaimedEvidence:
    """Takes the claims out of a summary's Evidence section. What fits no criterion stays in it."""
    lines = summary.split("\n")
    start = next((n for n, line in enumerate(lines) if _HEADING.fullmatch(line)), None)
    if start is None or not criteria:
        return ClaimedEvidence(summary, ("",) * len(criteria))
    end = _end_of_list(lines, start + 1)
    items, claims, others = list(_items(lines[start + 1 : end])), [""] * len(criteria), []
    for position, item in enumerate(items):
        index = _criterion_of(item, criteria, position if len(items) == len(criteria) else None)
        if index is None:
            others.append(f"- {item.text}")
        else:
            claims[index] = f"{claims[index]} {_without_repeat(item.text, criteria[index])}".strip()
    kept = [lines[start], *others] if others else []
    parts = ("\n".join(part).strip() for part in (lines[:start], kept, lines[end:]))
    return ClaimedEvidence("\n\n".join(filter(None, parts)), tuple(claims))


def as_section(entries: Sequence[str]) -> str:
    """Returns evidence that a report gave in its header as the section that it should have been."""
    listed = (each if _opens_item(each.partition("\n")[0]) else f"- {each}" for each in entries)
    return "\n".join(["## Evidence", "", *listed]) if entries else ""


def _end_of_list(lines: Sequence[str], start: int) -> int:
    """Returns where the evidence ends: at a heading, or at a paragraph that follows it."""
    has_begun = False
    for position in range(start, len(lines)):
        line = lines[position]
        is_paragraph = line[:1].strip() and not (_opens_item(line) or line.startswith("|"))
        if _ANY_HEADING.match(line) or (has_begun and is_paragraph and not lines[position - 1]):
            return position
        has_begun = has_begun or bool(line.strip())
    return len(lines)


def _opens_item(line: str) -> bool:
    found = _ITEM.fullmatch(line)
    return bool(found and (found["bullet"] or found["number"]))


def _items(lines: Sequence[str]) -> Iterator[_EvidenceItem]:
    items: list[_EvidenceItem] = []
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    for line in (line[indent:] for line in _without_table(lines) if line.strip()):
        found = _ITEM.fullmatch(line)
        if found and (_opens_item(line) or not items):
            items.append(
                _EvidenceItem(int(found["number"]) if found["number"] else None, found["text"])
            )
        else:
            items[-1].text += f" {line.strip().removeprefix('- ')}"
    return (item for item in items if item.text.strip())


def _without_table(lines: Sequence[str]) -> Iterator[str]:
    """Turns each row of a table into a list item, and drops its header."""
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if not line.startswith("|"):
            yield line
        elif not (_TABLE_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(below)):
            yield "- " + ": ".join(cell.strip() for cell in line.strip("| ").split("|"))


def _criterion_of(item: _EvidenceItem, criteria: Sequence[str], position: int | None) -> int | None:
    """Returns the criterion that the item quotes, or else the one at its number or position."""
    said = words_of(item.text)
    quoted = [
        index
        for index, criterion in enumerate(criteria)
        if (words := words_of(criterion)) and said[: len(words)] == words
    ]
    if quoted:
        return max(quoted, key=lambda index: len(criteria[index]))
    if item.number is None:
        return position
    return item.number - 1 if 1 <= item.number <= len(criteria) else None


def _without_repeat(text: str, criterion: str) -> str:
    """Removes the criterion's own words from the start of a claim. They alone are no evidence."""
    repeat = rf'[*_"]*{re.escape(criterion.rstrip("."))}{_AFTER_A_REPEAT}'
    found = re.match(repeat, text.strip(), re.IGNORECASE)
    return text.strip()[found.end() :].lstrip(_JOINING) if found else text.strip()
