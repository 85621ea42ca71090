"""Turns a checklist or a planner's reply into steps, and matches steps with existing tasks."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from pydantic import BaseModel, ConfigDict, ValidationError

from vault_council._notes import fields as f
from vault_council._notes.kinds import ROLES
from vault_council._rules.scope import overlap
from vault_kit._body import Body, Checkbox
from vault_kit._inert import is_plain
from vault_kit._note import digest

MAX_STEPS = 100
MAX_QUESTIONS = 5
_TITLE_CHARACTERS = 70
_SAME_STEP = 0.75  # how alike two titles must be
_NOT_WORK = re.compile(r"criteri|acceptance|done when|definition of done|questions", re.IGNORECASE)


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    key: str
    title: str
    body: str = ""
    role: f.Word = "implement"
    scope: f.Globs = ()
    criteria: f.Lines = ()
    depends_on: f.Lines = ()  # keys
    cites: f.Lines = ()  # paths of notes


class OpenQuestion(BaseModel):
    question: str
    options: f.Lines = ()


class Proposal(BaseModel):
    tasks: list[Step] = []
    questions: list[OpenQuestion] = []


def checklist_items(body: Body) -> list[Checkbox]:
    """The outermost boxes, other than the plan's own criteria or questions."""
    items: list[Checkbox] = []
    for box in body.checkboxes:
        nested = items and box.line < items[-1].end
        if box.label and not (
            nested or box.quoted or _NOT_WORK.search(body.heading_above(box.line))
        ):
            items.append(box)
    return items


def steps_of_checklist(body: Body) -> list[Step]:
    """Each open item, with all that is nested under it exactly as it was typed."""
    steps: dict[str, Step] = {}
    for box in checklist_items(body):
        line = body.lines[box.line].rstrip("\r\n")
        if box.ticked or re.match(r"[^\[]*\[-\]", line):
            continue
        nested = "".join(body.lines[box.line + 1 : box.end]).replace("\r\n", "\n")
        text = f"{box.label}\n\n{textwrap.dedent(nested).strip()}".strip()
        title = _title(box.label)
        key = next(
            k for n in range(len(steps) + 1) if (k := digest(f"{title}{n}")[:8]) not in steps
        )
        steps[key] = Step(key=key, title=title, body=text)
    return list(steps.values())


def json_in(reply: str) -> object:
    """The last JSON object in a reply, which models like to wrap in prose or a fence."""
    found, position = None, 0
    while (position := reply.find("{", position)) >= 0:
        try:
            found, position = json.JSONDecoder().raw_decode(reply, position)
        except (ValueError, RecursionError):
            position += 1
    return found


def read_proposal(
    reply: str, given: Collection[str], existing: Collection[str], *, may_overlap: bool
) -> tuple[Proposal, list[str]]:
    """The proposal, and all that is wrong with it. `existing` are keys that it may depend on."""
    if (found := json_in(reply)) is None:
        return Proposal(), ["The reply holds no JSON object."]
    try:
        proposal = Proposal.model_validate(found)
    except ValidationError as error:
        return Proposal(), [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
    if proposal.questions:
        return Proposal(questions=proposal.questions[:MAX_QUESTIONS]), []
    if not 0 < len(proposal.tasks) <= MAX_STEPS:
        return proposal, [f"There must be from 1 to {MAX_STEPS} tasks, or some questions."]
    errors = list(_faults(proposal.tasks, given, existing))
    return proposal, errors or list(_order_faults(proposal.tasks, may_overlap))


def match(steps: Sequence[Step], titles: Mapping[str, str]) -> dict[str, str]:
    """For each step that is an existing one, that one's key. `titles` are theirs, by key."""
    matched = {step.key: step.key for step in steps if step.key in titles}
    pairs = sorted(
        (-SequenceMatcher(None, step.title.casefold(), title.casefold()).ratio(), step.key, key)
        for step in steps
        if step.key not in matched
        for key, title in titles.items()
        if key not in matched
    )
    for unlikeness, new, old in pairs:
        if -unlikeness >= _SAME_STEP and new not in matched and old not in matched.values():
            matched[new] = old
    return matched


def _faults(
    steps: Sequence[Step], given: Collection[str], existing: Collection[str]
) -> Iterator[str]:
    keys = [step.key for step in steps]
    for step in steps:
        faults = {
            "its key must be letters, digits and dashes": not f.ID_PATTERN.fullmatch(step.key),
            "its key is used twice": keys.count(step.key) > 1,
            "it has no title": not step.title.strip(),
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


def _order_faults(steps: Sequence[Step], may_overlap: bool) -> Iterator[str]:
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
    shown = re.sub(r"!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]|\[([^\]]*)\]\([^)]*\)", r"\1\2", label)
    words = " ".join(Body(shown).without_comments().split())
    if len(words) <= _TITLE_CHARACTERS:
        return words
    return words[:_TITLE_CHARACTERS].rsplit(" ", 1)[0]
