"""Turns a checklist into steps, and matches the steps of any split with existing tasks."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import count

from vault_council._core.facts import PlanForm
from vault_council._plans.rules.split_reply import PlanStep, Proposal
from vault_kit.body import Body, Checkbox
from vault_kit.note import digest

MAX_PLAN_CHARACTERS = 500_000  # parsing a longer plan would hold up all other work
_TITLE_CHARACTERS = 70
_LABEL_CHARACTERS = 1000  # a title is made from no more
_NOT_WORK = re.compile(r"criteri|acceptance|done when|definition of done|questions", re.IGNORECASE)


def form_of(body: Body) -> PlanForm:
    """Returns whether a plan is a checklist, prose, or too long to be parsed at all."""
    if len(body.text) > MAX_PLAN_CHARACTERS:
        return PlanForm.TOO_LONG
    items = _outermost(body)
    size = len(re.sub(r"(?m)^(#|!\[\[).*|\s", "", body.without_comments()))
    # Prose may happen to hold one checkbox.
    stray = len(items) == 1 and size > 4 * len(body.text_of(range(items[0].line, items[0].end)))
    return PlanForm.CHECKLIST if items and not stray else PlanForm.PROSE


def proposal_of_checklist(body: Body) -> Proposal:
    """Returns a step for each open item, with what is nested under it exactly as typed."""
    steps: dict[str, PlanStep] = {}
    closed = []
    numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
    for box in _outermost(body):
        nested = "".join(body.lines[box.line + 1 : box.end]).replace("\r\n", "\n")
        text, title = f"{box.label}\n\n{textwrap.dedent(nested).strip()}".strip(), _title(box.label)
        key = next(key for n in numbers[title] if (key := digest(f"{title}{n}")[:8]) not in steps)
        steps[key] = PlanStep(key=key, title=title, body=text)
        if box.ticked or re.match(r"[^\[]*\[-\]", body.lines[box.line]):
            closed.append(key)
    for key in closed:
        del steps[key]
    return Proposal(tasks=[*steps.values()], closed=closed)


def _outermost(body: Body) -> list[Checkbox]:
    """Returns the top-level checkboxes, except in quotes, comments, criteria and questions."""
    items: list[Checkbox] = []
    for box in body.checkboxes:
        nested = items and box.line < items[-1].end
        aside = box.quoted or body.is_commented_out(box.line) or not _title(box.label)
        if not (nested or aside or _NOT_WORK.search(body.heading_above(box.line), 0, 200)):
            items.append(box)
    return items


def match(steps: Sequence[PlanStep], titles: Mapping[str, str]) -> dict[str, str]:
    """Maps the key of each step that already has a task to that task's key in `titles`."""
    matched = {step.key: step.key for step in steps if step.key in titles}
    pairs = sorted(
        (-SequenceMatcher(None, step.title.casefold(), title.casefold()).ratio(), step.key, key)
        for step in steps
        if step.key not in matched
        for key, title in titles.items()
        if key not in matched
    )
    new_titles = {step.key: step.title for step in steps}
    for _, new, old in pairs:
        free = new not in matched and old not in matched.values()
        if free and _is_rewording(titles[old], new_titles[new]):
            matched[new] = old
    return matched


def _is_rewording(old: str, new: str) -> bool:
    """Returns whether two titles differ only by added or dropped words, or by typos."""
    shorter, longer = sorted((re.findall(r"\w+", each.casefold()) for each in (old, new)), key=len)
    return bool(shorter) and all(
        word in longer or (word.isalpha() and get_close_matches(word, longer, cutoff=0.85))
        for word in shorter
    )


def _title(label: str) -> str:
    """Returns an item's text as a short title, without link markup or comments."""
    shown = re.sub(
        r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^)]*\)",
        r"\1\2",
        label[:_LABEL_CHARACTERS],
    )
    words = " ".join(Body(shown).without_comments().split())
    if len(words) <= _TITLE_CHARACTERS:
        return words
    return words[:_TITLE_CHARACTERS].rsplit(" ", 1)[0]
