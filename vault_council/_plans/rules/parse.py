"""Decides whether a plan needs a planner, and splits one that does not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from vault_council._core.facts import PlanForm
from vault_council._errors import CouncilError
from vault_council._issues.rules.text import readable_title
from vault_council._notes.line_properties import properties_of_line
from vault_council._plans.rules.checklist.items import Item, PlanOutline, SkipReason, outline_of
from vault_council._plans.rules.checklist.labels import plain_text, shortened
from vault_council._plans.rules.checklist.order import dependencies_of, waits_for
from vault_council._plans.rules.checklist.separate_dependencies import (
    SeparateDependencies,
    separate_dependencies,
)
from vault_council._plans.rules.checklist.stated_dependencies import Dependencies
from vault_council._plans.rules.checklist.step_words import COMMIT
from vault_council._plans.rules.split_reply import MAX_STEPS, PlanStep, Proposal, StepDetails
from vault_kit.body import Body
from vault_kit.note import digest

MAX_PLAN_CHARACTERS = 500_000  # parsing a longer plan would hold up all other work
_LONG_PROSE = 2000  # characters outside the items
_MOST_TO_GROUP = 500  # items
_TASK_IN_TABLE = re.compile(r"(?m)^\| *\**(?:T|Task )(\d[\d.]*)\** *\|")
_SUMMARY = re.compile(r"\b(?:summary|recap)\b|总结|總結", re.IGNORECASE)
_LISTED_PHASE = re.compile(
    r"(?im)^(?:[-*+]|\d+[.)]|#+) [^\w\[\n]{0,8}((?:phase|milestone|stage) ?\d+|第\w[阶階]段)"
)


def form_of(body: Body) -> PlanForm:
    """Returns whether a plan is a checklist, needs a planner, or is too long to be parsed."""
    if len(body.text) > MAX_PLAN_CHARACTERS:
        return PlanForm.TOO_LONG
    outline = outline_of(body)
    is_checklist = (
        _items_are_the_work(body, outline)
        and not _need_grouping(outline.items)
        and separate_dependencies(body, outline).are_clear
    )
    return PlanForm.CHECKLIST if is_checklist else PlanForm.PROSE


def _items_are_the_work(body: Body, outline: PlanOutline) -> bool:
    """Returns whether the items cover the plan. Prose may happen to hold a few checkboxes too."""
    if not outline.items or any(e.reason is SkipReason.WORK_WITHOUT_BOX for e in outline.skipped):
        return False
    shown = body.without_comments()
    if len(set(_TASK_IN_TABLE.findall(shown))) > len(outline.items):
        return False
    in_items = sum(len(item.typed) + len(item.details) + len("- [ ] ") for item in outline.items)
    in_all = len(re.sub(r"(?m)^(#|!\[\[).*|\s", "", shown))
    if len(outline.items) == 1 and in_all > 4 * in_items:
        return False
    if in_all > max(_LONG_PROSE, 10 * in_items):
        return False
    is_unordered = not any(item.phases or item.label.number for item in outline.items)
    if is_unordered and len(set(_LISTED_PHASE.findall(shown))) > 1:  # none of them holds an item
        return False
    with_items = {item.phases[0] for item in outline.items if item.phases}
    named_phases = [each for each in outline.phases if each.label.word in ("phase", "milestone")]
    return 2 * len(with_items.intersection(named_phases)) >= len(named_phases)


def _need_grouping(items: Sequence[Item]) -> bool:
    """Returns whether the items are steps or repeats of the real tasks, which a planner finds."""
    open_items = [item for item in items if not item.closed]
    if MAX_STEPS < len(open_items) <= _MOST_TO_GROUP and any(item.phases for item in open_items):
        return True
    later = dropwhile(lambda item: not item.phases, open_items)
    headings = {
        each for item in later if not item.phases for each in item.sections if each.rank > 1
    }
    if any(_SUMMARY.search(each.label.text) for each in headings):  # it repeats the phases' work
        return True
    named = [(each.label.number, each.label.title) for each in items if each.label.names_a_task]
    if len(set(named)) < len(named):  # as when a summary repeats the tasks' headings
        return True
    return sum(bool(COMMIT.match(item.label.title)) for item in items) > 1


def proposal_of_checklist(body: Body) -> Proposal:
    """Returns a step for each open item. Raises if there are too many, or if they form a cycle."""
    outline = outline_of(body)
    items, keys = outline.items, _keys(outline.items)
    if sum(not item.closed for item in items) > MAX_STEPS:
        raise CouncilError(
            f"It has more than {MAX_STEPS} items; divide it, or set split to model to have"
            " a planner group them."
        )
    apart = separate_dependencies(body, outline)
    waits = dependencies_of(outline, apart.statements if apart.are_clear else ())
    cycle = [item.label.title for place, item in enumerate(items) if waits_for(waits, place, place)]
    if cycle:
        raise CouncilError(f"These items wait for each other: {'; '.join(cycle)}.")
    proposal = Proposal(not_followed=list(_not_followed(outline, apart, waits)))
    for item, key, wait in zip(items, keys, waits, strict=True):
        if item.closed:
            proposal.closed.append(key)
            continue
        text = f"{item.line.description}\n\n{item.details}".strip()
        depends_on = tuple(keys[place] for place in wait.items)
        title = readable_title(item.label.title)
        proposal.tasks.append(PlanStep(key=key, title=title, body=text, depends_on=depends_on))
        proposal.details[key] = _details(item, wait)
    return proposal


def _keys(items: Sequence[Item]) -> list[str]:
    """Returns a key for each item. Tasks store these, so the way they are made cannot change."""
    seen, keys = Counter[str](), []
    for item in items:
        words = shortened(plain_text(item.typed))
        keys.append(digest(f"{words}{seen[words]}")[:8])
        seen[words] += 1
    return keys


def _details(item: Item, wait: Dependencies) -> StepDetails:
    properties = properties_of_line(item.line)
    return StepDetails(
        headings=[shortened(each.label.text) for each in item.sections],
        priority=properties["priority"],
        due=properties["due"],
        not_before=properties["not_before"],
        other_tasks=wait.notes,
    )


def _not_followed(
    outline: PlanOutline, apart: SeparateDependencies, waits: Sequence[Dependencies]
) -> Iterator[str]:
    """Yields a sentence for each thing in the plan that the split leaves out."""
    how = (
        "was read only for lines such as “T2 depends on T1”" if apart.are_clear else "was not read"
    )
    for name in apart.names:
        yield f"{name} {how}; check each task's depends_on against it."
    for each in outline.skipped:
        name = f"“{each.title}”" if each.title else "A checkbox"
        yield f"{name} is no task, since {each.reason.value}."
    for item, wait in zip(outline.items, waits, strict=True):
        for name in wait.unknown:
            yield f"“{item.label.title}” does not wait for “{name}”, which names no item."
        for name in wait.unknown_blocked:
            yield f"“{item.label.title}” does not block “{name}”, which names no item."
        if "repeat" in item.line.fields and not item.closed:
            yield f"“{item.label.title}” runs once; a plan's items do not repeat."
