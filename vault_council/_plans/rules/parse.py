"""Turns a checklist or a planner's reply into steps, and matches steps with existing tasks."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, count

from pydantic import BaseModel, Field

from vault_council._core.facts import PlanForm
from vault_council._core.reply_form import ReplyForm, ReplyPart, TypedReply
from vault_council._git.rules.scope import overlap
from vault_council._notes import fields as f
from vault_council._notes.kinds import ROLES
from vault_kit.body import Body, Checkbox
from vault_kit.inert import is_plain
from vault_kit.note import digest

MAX_PLAN_CHARACTERS = 500_000  # parsing a longer plan would hold up all other work
MAX_STEPS = 100
MAX_QUESTIONS = 10  # a model is told to ask five at most, and may miscount
_TITLE_CHARACTERS = 70
_LABEL_CHARACTERS = 1000  # a title is made from no more
_NOT_WORK = re.compile(r"criteri|acceptance|done when|definition of done|questions", re.IGNORECASE)


class PlanStep(ReplyPart):
    """One task, as a checklist or a planner proposes it."""

    key: str
    title: str
    body: str = ""
    role: f.Word = "implement"
    scope: f.Globs = ()
    criteria: f.Lines = ()
    depends_on: f.Lines = ()  # keys
    cites: f.Lines = ()  # paths of notes


class OpenQuestion(ReplyPart):
    """A question that a planner asks before it splits the plan."""

    question: str
    options: f.Lines = ()


class Proposal(BaseModel):
    """The result of a split: tasks, or else questions."""

    tasks: list[PlanStep] = []
    questions: list[OpenQuestion] = []
    closed: list[str] = []  # the keys of items that are ticked


class SplitReply(TypedReply):
    """A planner's reply: the tasks, or else the questions that it needs answered first."""

    example = (
        '{"tasks": [{"key": "short-name", "title": "…", "body": "…", "role": "implement", '
        '"scope": ["…"], "criteria": ["…"], "depends_on": ["…"], "cites": ["…"]}]}'
    )
    tasks: tuple[PlanStep, ...] = ()
    questions: tuple[OpenQuestion, ...] = Field((), max_length=MAX_QUESTIONS)

    @property
    def proposal(self) -> Proposal:
        if self.questions:
            return Proposal(questions=list(self.questions))
        return Proposal(tasks=list(self.tasks))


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


def split_form(
    given: Collection[str], existing: Collection[str], *, may_overlap: bool
) -> ReplyForm[SplitReply]:
    """Returns the form of a planner's reply.

    `given` are the notes that it may cite, and `existing` the keys of tasks it may depend on.
    """

    def check(reply: SplitReply) -> Iterable[str]:
        if reply.questions:
            return []
        if not 0 < len(reply.tasks) <= MAX_STEPS:
            return [f"There must be from 1 to {MAX_STEPS} tasks, or some questions."]
        faults = list(_faults(reply.tasks, given, existing))
        return faults or _order_faults(reply.tasks, may_overlap)

    return ReplyForm(SplitReply, check)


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


def _faults(
    steps: Sequence[PlanStep], given: Collection[str], existing: Collection[str]
) -> Iterator[str]:
    keys = [step.key for step in steps]
    for step in steps:
        faults = {
            "its key must be letters, digits and dashes": not f.ID_PATTERN.fullmatch(step.key),
            "its key is used twice": keys.count(step.key) > 1,
            "it has no title": not step.title.strip(),
            "its title is longer than 200 characters": len(step.title) > 200,
            f"its role must be one of {', '.join(ROLES)}": step.role not in ROLES,
            "it has no scope": not step.scope,
            "its scope holds markup": not all(map(is_plain, step.scope)),
            "it has no criteria": not step.criteria,
        }
        faults |= {
            f"it depends on the unknown key {key}": key not in (*keys, *existing)
            for key in step.depends_on
        }
        faults |= {
            f"it cites {path}, which was not given": path not in given for path in step.cites
        }
        yield from (f"Task {step.key}: {fault}." for fault, holds in faults.items() if holds)


def _order_faults(steps: Sequence[PlanStep], may_overlap: bool) -> Iterator[str]:
    """Yields a fault for a dependency cycle, or for unordered steps whose scopes overlap."""
    needs = {step.key: set(step.depends_on) for step in steps}
    try:
        for key in TopologicalSorter(needs).static_order():
            needs[key] = {
                *needs.get(key, ()),
                *(k for each in needs.get(key, ()) for k in needs[each]),
            }
    except CycleError as error:
        yield f"The dependencies form a cycle: {' → '.join(error.args[1])}."
        return
    for first, second in () if may_overlap else combinations(steps, 2):
        ordered = first.key in needs[second.key] or second.key in needs[first.key]
        if not ordered and overlap(first.scope, second.scope):
            yield f"The scopes of {first.key} and {second.key} overlap, with no dependency."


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
