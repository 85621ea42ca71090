"""Reads plans, decisions and lessons from their notes, and links tasks to them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count

from vault_council._core import facts as f
from vault_council._notes.allowed_settings import Allowed
from vault_council._notes.catalog import Catalog, ParsedNote
from vault_council._notes.fields import strictest
from vault_council._notes.knowledge_kinds import Decision, Lesson, Plan, Split
from vault_council._plans import playbooks
from vault_council._plans.rules.lifecycle import may_be_split
from vault_council._plans.rules.parse import form_of
from vault_council._snapshot.vault import Vault
from vault_council._tasks.read import TaskReader
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit.entry import Entry
from vault_kit.links import fold


def read_decisions(
    vault: Vault, catalog: Catalog, allowed: Allowed, now: float
) -> tuple[f.DecisionFacts, ...]:
    """Returns every decision in a project, with a new id for each that lacks one."""
    notes = [found for found in catalog.of(Decision) if found.project]
    fresh = fresh_ids("D", (found.note.id for found in notes if found.note))
    resolve, decisions = vault.index.links.resolve, []
    replaced = {
        resolve(link, found.path) or link
        for found in notes
        if found.note and found.note.status == "accepted"
        for link in found.note.supersedes
    }
    for found in sorted(notes, key=lambda each: each.path):
        # One that cannot be read just now binds as it last did. Its text is withheld.
        note = found.note or Decision.read(found.entry.properties)[0]
        if note is None or found.project is None:
            continue
        holds_many = fold(found.path) == fold(f"{catalog.folder_of(found.project)}/decisions.md")
        status = note.status or ("accepted" if holds_many else "proposed")
        sound = found.note is not None and not found.entry.is_empty
        decisions.append(
            f.DecisionFacts(
                "" if holds_many or not sound else note.id or next(fresh),
                found.project,
                vault.page(found.entry, now),
                note,
                "superseded" if replaced & {found.path, note.id} else status,
                allowed.check_in_effect(found.path, note.check),
                resolve(note.question, found.path) if note.question else None,
            )
        )
    return tuple(decisions)


def read_lessons(vault: Vault, catalog: Catalog, now: float) -> tuple[f.LessonFacts, ...]:
    """Returns every lesson that can be read."""
    return tuple(
        f.LessonFacts(
            found.project,
            vault.page(found.entry, now),
            found.note,
            vault.resolved(found.note.sources, found.path),
        )
        for found in catalog.of(Lesson)
        if found.note and found.project and not found.problem and not found.entry.is_empty
    )


def read_plans(
    vault: Vault, catalog: Catalog, reader: TaskReader, used_ids: Iterable[str], now: float
) -> tuple[dict[str, f.PlanFacts], list[ParsedNote[Plan]]]:
    """Returns the plans by id, and the notes that repeat another plan's id.

    A plan that has never been set to ready or approved is left out.
    """
    splits = sorted(
        (found for found in catalog.of(Split) if found.note),
        key=lambda found: found.note.attempt if found.note else 0,
    )
    ids = [found.note.id or "" for found in catalog.of(Plan) if found.note]
    fresh = fresh_ids(
        "P", [*ids, *used_ids, *(found.note.plan_id for found in splits if found.note)]
    )
    linked = {
        s.note.plan_id: vault.index.links.resolve(s.note.plan, s.path) for s in splits if s.note
    }
    plans: dict[str, f.PlanFacts] = {}
    copies = []
    for found in sorted(catalog.of(Plan), key=lambda each: each.path not in linked.values()):
        note = found.note
        if not (note and found.project and (note.id or note.status in ("ready", "approved"))):
            continue
        id_ = note.id or next(fresh)
        if id_ in plans:
            copies.append(found)
            continue
        own_splits = [
            (vault.page(s.entry, now), s.note) for s in splits if s.note and s.note.plan_id == id_
        ]
        asked = [reader.asked(q) for q in catalog.questions if q.note and q.note.task_id == id_]
        plans[id_] = _plan(vault, id_, found, own_splits, asked, now)
    return plans, copies


def _plan(
    vault: Vault,
    id_: str,
    found: ParsedNote[Plan],
    splits: list[tuple[f.NoteVersion, Split]],
    asked: list[f.QuestionFacts],
    now: float,
) -> f.PlanFacts:
    note = found.note
    assert note
    assert found.project
    playbook = playbooks.find(vault.index, vault.council_folder, note.playbook)
    unknown = None if playbook else f"the playbook {note.playbook} is missing or unreadable"
    classes = [note.privacy, *(split.privacy for _, split in splits)]
    if playbook and "privacy" in playbook[0].model_fields_set:
        classes.append(playbook[0].privacy)
    last_split = splits[-1][1] if splits else None
    return f.PlanFacts(
        id_,
        found.project,
        vault.page(found.entry, now),
        note,
        strictest(*classes),
        found.problem or unknown,
        _form(vault, found.entry, note) if may_be_split(note, last_split) else None,
        tuple(splits),
        tuple(asked),
    )


def _form(vault: Vault, entry: Entry, note: Plan) -> f.PlanForm:
    """Returns the form that the `split` property names, or else the one that the text has."""
    form = vault.reading(entry, form_of)
    if form is f.PlanForm.TOO_LONG or note.split is None:
        return form
    return f.PlanForm.CHECKLIST if note.split == "checklist" else f.PlanForm.PROSE


def with_plan_and_decisions(
    task: f.TaskFacts,
    vault: Vault,
    plans: Mapping[str, f.PlanFacts],
    superseded: Mapping[str, str],
) -> f.TaskFacts:
    """Returns the task with its plan, and with the superseded decisions that it was given."""
    if (note := task.note) is None:
        return task
    if made_from := plans.get(note.step.partition("/")[0]):
        task = replace(task, plan=made_from.page.path, inherited=made_from.privacy)
    elif note.plan:
        task = replace(task, plan=vault.index.links.resolve(note.plan, task.page.path))
    briefed = next((a.decisions for a in task.attempts[::-1] if a.report.executor), ())
    if (outdated := [superseded[p] for p in briefed if p in superseded]) and not is_merged(task):
        task = replace(task, outdated=tuple(outdated))
    return task


def fresh_ids(prefix: str, taken: Iterable[str]) -> Iterator[str]:
    """Returns ids such as P-003, counting up from the highest one that is taken."""
    numbers = (int(found[1]) for id_ in taken if (found := re.fullmatch(rf"{prefix}-(\d+)", id_)))
    return (f"{prefix}-{number:03}" for number in count(max(numbers, default=0) + 1))
