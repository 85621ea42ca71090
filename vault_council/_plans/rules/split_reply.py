"""Defines a planner's reply, and the rules that its split must keep."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from vault_council._git.rules.scope import exclusive_part, overlap
from vault_council._notes import fields as f
from vault_council._notes.kinds import ROLES
from vault_council._replies.form import ReplyForm
from vault_council._replies.labelled import labelled, outermost_list
from vault_council._replies.model import ReplyPart, TypedReply
from vault_council._replies.values import (
    RequiredText,
    Texts,
    Vocabulary,
    flattened,
    items,
    keyed_by,
    name_of,
    words_of,
)
from vault_kit.inert import is_plain
from vault_kit.links import title_of

MAX_STEPS = 100
MAX_QUESTIONS = 10  # a model is told to ask five at most, and may miscount
_KEY_CHARACTERS = 60
_NUMBERED = re.compile(r"^\W*(?:task |step )?\d+[.:)]\W*", re.IGNORECASE)
_ROLES = Vocabulary(
    dict.fromkeys(ROLES, "")
    | {
        "implement": "implementation, implementer, backend, frontend, fullstack, code, coder, dev,"
        " developer, engineer, feature, fix, bugfix, refactor, test, tests, testing, qa",
        "docs": "doc, document, documentation",
        "assets": "asset",
        "review": "reviewer",
        "chores": "chore",
    }
)


def _role(value: object) -> object:
    return _ROLES.read(value) or f.word(value)


class PlanStep(ReplyPart):
    """One task, as a checklist or a planner proposes it."""

    other_names = {
        "key": "id task_id slug",
        "title": "name task",
        "body": "description details instructions",
        "role": "type",
        "scope": "files paths globs",
        "criteria": "acceptance_criteria acceptance",
        "depends_on": "dependencies depends deps after requires",
        "cites": "citations sources",
    }
    overflow = "body"

    key: str
    title: str
    body: Annotated[str, BeforeValidator(flattened)] = ""
    role: Annotated[str, BeforeValidator(_role)] = "implement"
    scope: f.Globs = ()
    criteria: Texts = ()
    depends_on: Texts = ()  # keys
    cites: Texts = ()  # paths of notes

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        key = fields.get("key", fields.get("title"))
        if isinstance(key, str) and not f.ID_PATTERN.fullmatch(key):
            key = "-".join(filter(str.isascii, words_of(key.replace("'", ""))))[:_KEY_CHARACTERS]
        return fields | {"key": key}


class OpenQuestion(ReplyPart):
    """A question that a planner asks before it splits the plan."""

    other_names = {"question": "q text prompt", "options": "choices alternatives"}

    question: RequiredText
    options: Texts = ()

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any]:
        """Reads a question, with any "(default: …)" in it and a list of options under it."""
        found = labelled(text, cls.names())
        options, before, after = outermost_list(found.rest)
        fields: dict[str, Any] = {"question": f"{before}\n{after}", "options": options}
        if default := re.search(r"\bdefault\b[*_]*[:=]?[*_]*\s+([^)\n]+)", text, re.IGNORECASE):
            fields["default"] = default[1]
        return fields | cls.sorted_out(found.fields)[0]


def questions_in(text: str) -> dict[str, Any] | None:
    """Returns the fields of a reply that is one labelled question or a plain list of them."""
    single = labelled(text, {"question", "options", "default"}).fields
    if isinstance(question := single.get("question"), str) and "?" in question:
        return {"questions": [single]}
    listed, _, _ = outermost_list(text)
    are_questions = listed and all("?" in each.partition("\n")[0] for each in listed)
    return {"questions": listed} if are_questions else None


def _tasks_in(text: str) -> list[dict[str, Any]]:
    """Returns tasks in Markdown, each a heading or a list item with its fields below it."""
    tasks = []
    sections = re.split(r"(?m)^#{1,6} +", text)[1:]
    for section in sections if len(sections) > 1 else outermost_list(text)[0]:
        heading, _, below = section.partition("\n")
        found = labelled(below, PlanStep.names())
        if len(sections) > 1 and not (found.fields or _NUMBERED.match(heading)):
            continue  # a title or a closing remark, which is kept with the prose
        fields = PlanStep.sorted_out(found.fields)[0]
        if isinstance(scope := fields.get("scope"), str):
            fields["scope"] = [each.strip("` ") for each in re.split(r",(?![^{]*})", scope)]
        title = _NUMBERED.sub("", heading).strip("*: ")
        body = f"{flattened(fields.get('body'))}\n\n{found.rest}".strip()
        tasks.append({"title": title} | fields | {"body": body})
    return tasks if any("scope" in each for each in tasks) else []


class StepDetails(BaseModel):
    """What a checklist says about a step that a planner may not say."""

    headings: list[str] = []  # those above it in the plan, outermost first
    priority: str | None = None
    due: str | None = None
    not_before: str | None = None
    other_tasks: list[str] = []  # those outside the plan that it waits for


class Proposal(BaseModel):
    """The result of a split: tasks, or else questions."""

    tasks: list[PlanStep] = []
    questions: list[OpenQuestion] = []
    closed: list[str] = []  # the keys of items that are ticked
    details: dict[str, StepDetails] = {}  # by key
    not_followed: list[str] = []  # a sentence for each thing in a checklist that is left out


class SplitReply(TypedReply):
    """A planner's reply: the tasks, or else the questions that it needs answered first."""

    example = (
        '{"tasks": [{"key": "short-name", "title": "…", "body": "…", "role": "implement", '
        '"scope": ["…"], "criteria": ["…"], "depends_on": ["…"], "cites": ["…"]}]}'
    )
    answer = ("tasks", "questions")
    other_names = {"tasks": "steps subtasks", "questions": "open_questions clarifying_questions"}
    is_a_list = has_keyed_items = True

    tasks: Annotated[tuple[PlanStep, ...], BeforeValidator(keyed_by("key", "title"))] = ()
    questions: Annotated[
        tuple[OpenQuestion, ...], Field(max_length=MAX_QUESTIONS), BeforeValidator(items)
    ] = ()

    @classmethod
    def from_list(cls, items: list[Any]) -> dict[str, Any]:
        asks = all(isinstance(each, dict) and "question" in each for each in items)
        return {"questions" if asks else "tasks": items}

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        return {"tasks": tasks} if (tasks := _tasks_in(text)) else questions_in(text)

    @property
    def proposal(self) -> Proposal:
        if self.questions:
            return Proposal(questions=list(self.questions))
        return Proposal(tasks=list(self.tasks))


def split_form(
    given: Collection[str],
    existing: Collection[str],
    *,
    may_overlap: bool,
    always_in_scope: Sequence[str] = (),
    look_up: Callable[[str], str | None] = lambda source: None,
) -> ReplyForm[SplitReply]:
    """Returns the form of a planner's reply.

    `given` are the notes that it may cite, and `existing` the keys of tasks it may depend on.
    `look_up` returns the path of a note in its knowledge folder, which it may cite too.
    """

    def resolve(reply: SplitReply) -> SplitReply:
        keys = {name_of(step.title): step.key for step in reply.tasks}
        keys |= {name_of(key): key for key in (*existing, *(step.key for step in reply.tasks))}
        exact = {*existing, *(step.key for step in reply.tasks)}
        steps = (_with_keys(_with_notes(step, given, look_up), keys, exact) for step in reply.tasks)
        return reply.model_copy(update={"tasks": tuple(steps)})

    def check(reply: SplitReply) -> Iterable[str]:
        if reply.questions:
            return []
        if not 0 < len(reply.tasks) <= MAX_STEPS:
            return [f"There must be from 1 to {MAX_STEPS} tasks, or some questions."]
        looked_up = [path for step in reply.tasks for path in step.cites if look_up(path) == path]
        faults = list(_faults(reply.tasks, {*given, *looked_up}, existing))
        return faults or _order_faults(reply.tasks, may_overlap, always_in_scope)

    return ReplyForm(SplitReply, check, resolve)


def _with_keys(step: PlanStep, keys: dict[str, str], exact: Collection[str]) -> PlanStep:
    """Resolves dependencies that are named by title, in another case, or several to a string."""
    needs: list[str] = []
    for named in step.depends_on:
        parts = [named] if name_of(named) in keys else map(str.strip, named.split(","))
        needs += (each if each in exact else keys.get(name_of(each), each) for each in parts)
    return step.model_copy(update={"depends_on": tuple(needs)})


def _with_notes(
    step: PlanStep, given: Collection[str], look_up: Callable[[str], str | None]
) -> PlanStep:
    """Resolves notes that are cited by title. A source that is no note is named in the body."""
    paths = {name_of(title_of(path)): path for path in given}
    cites: list[str] = []
    others: list[str] = []
    for source in step.cites:
        title = source.strip("[]").rpartition("/")[2].removesuffix(".md")
        path = source if source in given else paths.get(name_of(title)) or look_up(source) or source
        (cites if path in given or ".md" in path else others).append(path)
    body = f"{step.body}\n\nSee also: {', '.join(others)}" if others else step.body
    return step.model_copy(update={"cites": tuple(cites), "body": body})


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


def _order_faults(
    steps: Sequence[PlanStep], may_overlap: bool, always_in_scope: Sequence[str]
) -> Iterator[str]:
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
        scopes = (exclusive_part(each.scope, always_in_scope) for each in (first, second))
        if not ordered and overlap(*scopes):
            yield f"The scopes of {first.key} and {second.key} overlap, with no dependency."
