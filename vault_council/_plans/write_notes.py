"""Writes what a round of planning came to: draft tasks or questions, and its record."""

import json
import posixpath
from collections.abc import Mapping
from datetime import datetime

from vault_council._calls.shared_note_parts import (
    NoteOrigin,
    privacy_property,
    usage_properties,
    write_question,
)
from vault_council._core.call_outcome import total
from vault_council._core.facts import Facts, PlanFacts, TaskFacts
from vault_council._core.network import inherited_network
from vault_council._core.task_identity import next_id
from vault_council._folders.rules.relink import with_bare_links
from vault_council._knowledge.lookup.given_notes import GivenNotes
from vault_council._notes.fields import word
from vault_council._notes.other_tools import as_ours, set_task_properties
from vault_council._plans.record import PlanRecord
from vault_council._plans.rules.lifecycle import steps_of
from vault_council._plans.rules.match_steps import match
from vault_council._plans.rules.split_reply import PlanStep, StepDetails
from vault_council._reporting.generated_notes import progress_path
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.report.properties import links_to_given
from vault_kit import inert
from vault_kit.edit import Changes, append, new_note, set_properties, with_body
from vault_kit.links import file_name, fold, title_of, wikilink
from vault_kit.note import Note, digest, parse

_PLANNED = ("role", "scope", "depends_on")
_DROPPED = "dropped"  # in `planned`, so that a step that comes back is a draft again


def conclude(
    vault: Vault, folder: str, plan: PlanFacts, run: PlanRecord, facts: Facts, given: GivenNotes
) -> None:
    """Writes the tasks or the questions of a split, and then the note that records it."""
    if any(split.attempt == run.number for _, split in plan.splits):
        return
    fates = {}
    if run.outcome == "done":
        fates = _TaskWriter(vault, folder, plan, run, facts, given).write()
    if run.outcome == "done" and not any(split.outcome == "done" for _, split in plan.splits):
        embed = f"![[{progress_path(folder, plan.id)[: -len('.md')]}]]"
        vault.update(plan.page.path, lambda t: t if embed in t else append(t, f"\n{embed}\n"))
    if run.outcome == "blocked":
        _ask(vault, folder, plan, run)
    properties = {
        "council": "split",
        "plan": wikilink(plan.page.path),
        "plan_id": plan.id,
        "attempt": run.number,
        "privacy": privacy_property(run.context.privacy),
        "executor": inert.line(run.executor) or None,
        "started": datetime.fromtimestamp(run.began).isoformat(timespec="seconds"),
        "outcome": run.outcome,
        "why": inert.line(run.why) or None,
        **usage_properties(total(each.usage for each in run.replies)),
        "seconds": round(sum(each.seconds for each in run.replies), 1),
        **links_to_given(run.given),
    }
    body = render("notes/split.md", run=run, fates=fates, given=run.given)
    vault.create(f"{folder}/Reports", f"{plan.id} split {run.number}", new_note(properties, body))


def _ask(vault: Vault, folder: str, plan: PlanFacts, run: PlanRecord) -> None:
    """Writes the planner's questions, skipping those that were written before a crash."""
    origin = NoteOrigin(plan.id, plan.page.path, run.number, run.context.privacy)
    already = sum(asked.question.attempt == run.number for asked in plan.questions)
    for each in run.proposal.questions[already:]:
        write_question(
            vault,
            folder,
            origin,
            asker=run.executor,
            question=each.question,
            options=each.options,
            may_remember=True,
        )


class _TaskWriter:
    """Writes a proposal's tasks. One that has started or been edited is never changed."""

    def __init__(
        self,
        vault: Vault,
        folder: str,
        plan: PlanFacts,
        run: PlanRecord,
        facts: Facts,
        given: GivenNotes,
    ) -> None:
        self._vault, self._folder, self._plan, self._run, self._facts = (
            vault,
            folder,
            plan,
            run,
            facts,
        )
        self._given = given
        self._existing = steps_of(plan, facts)
        self._fates: dict[str, str] = {}

    def write(self) -> dict[str, str]:
        """Writes the tasks, and returns what became of each, by its path."""
        steps, existing = self._run.proposal.tasks, self._existing
        closed = self._run.proposal.closed
        titles = {key: title_of(t.page.path) for key, t in existing.items() if key not in closed}
        keys = match(steps, titles, started=[key for key, t in existing.items() if t.started])
        kept = {key: reason for key, task in existing.items() if (reason := self._why_kept(task))}
        # A link in a note that we do not rewrite must go on working.
        rewritten = {existing[key].id for key in keys.values() if key not in kept}
        others = (task for task in self._facts.tasks.values() if task.id not in rewritten)
        linked = {each.task_id for task in others for each in task.dependencies}
        paths = {key: task.page.path for key, task in existing.items()}
        for step in steps:
            if (task := existing.get(key := keys.get(step.key, ""))) is None:
                paths[step.key] = self._create(step)
            elif key in kept:
                paths[step.key], self._fates[task.page.path] = task.page.path, f"kept: {kept[key]}"
            else:
                paths[step.key] = task.page.path if task.id in linked else self._renamed(task, step)
        for step in (step for step in steps if keys.get(step.key) not in kept):
            self._fill(step, paths)
        for task in (task for key, task in existing.items() if key not in keys.values()):
            self._drop(task)
        return self._fates

    def _why_kept(self, task: TaskFacts) -> str | None:
        assert task.note
        if task.started:
            return "it has started"
        path, note = task.page.path, self._vault.index.read(task.page.path)
        unedited = "", _fingerprint(path, note), _fingerprint(path, note, exact_links=True)
        if task.note.planned.removeprefix(f"{_DROPPED} ") not in unedited:
            return "you have edited or renamed it"
        return None

    def _create(self, step: PlanStep) -> str:
        with self._vault.home.id_counter() as counter:
            task_id = next_id([counter.read_text(), *self._facts.tasks])
            counter.write_text(task_id)
        properties = {
            "council": "task",
            "id": task_id,
            "status": "draft",
            "plan": wikilink(self._plan.page.path),
            "step": f"{self._plan.id}/{step.key}",
            "privacy": privacy_property(self._run.context.privacy),
            **inherited_network(self._plan.note),
        }
        path = self._vault.create(
            f"{self._folder}/Tasks", file_name(step.title), new_note(properties, "")
        )
        self._fates[path] = "new"
        return path

    def _renamed(self, task: TaskFacts, step: PlanStep) -> str:
        path, name = task.page.path, file_name(step.title)
        wanted = f"{posixpath.dirname(path)}/{name}.md"
        if fold(wanted) != fold(path) and not (self._vault.home.vault / wanted).exists():
            (self._vault.home.vault / path).rename(self._vault.home.vault / wanted)
            self._vault.refresh(path, wanted)
            return wanted
        return path

    def _fill(self, step: PlanStep, paths: Mapping[str, str]) -> None:
        # A checklist is the person's own text. A planner's is data.
        template = "notes/planned-task.md" if self._run.executor else "notes/checklist-task.md"
        details = self._run.proposal.details.get(step.key, StepDetails())
        body = render(template, step=step, details=details)
        if self._run.executor:
            body = self._given.with_live_links(body, paths[step.key])
        depends_on = [
            *(paths[each] for each in step.depends_on),
            *(f"{name}.md" for name in details.other_tasks),
        ]
        planned: Changes = {
            "role": step.role if self._run.executor else None,
            "scope": step.scope or None,
            "depends_on": [wikilink(each) for each in depends_on] or None,
            **details.model_dump(include={"priority", "due", "not_before"}, exclude_none=True),
        }

        def fill(text: str) -> str:
            before = as_ours(parse(text).properties)
            text = set_properties(with_body(text, body), planned)
            mark = _fingerprint(paths[step.key], parse(text))
            # What was approved was the old text. And a step that had been dropped is back.
            was_dropped = str(before.get("planned")).startswith(_DROPPED)
            is_new = mark != before.get("planned") and word(before.get("status")) != "cancelled"
            anew: Changes = {"status": "draft"} if is_new or was_dropped else {}
            return set_task_properties(text, {"planned": mark, **anew})

        changed = self._vault.update(paths[step.key], fill)
        self._fates.setdefault(paths[step.key], "changed" if changed else "unchanged")

    def _drop(self, task: TaskFacts) -> None:
        assert task.note
        if reason := self._why_kept(task):
            self._fates[task.page.path] = f"no longer in the plan, but kept: {reason}"
        elif task.note.status != "cancelled":
            changes = {"status": "cancelled", "planned": f"{_DROPPED} {task.note.planned}"}
            self._vault.update(task.page.path, lambda text: set_task_properties(text, changes))
            self._fates[task.page.path] = "cancelled: it is ticked, or no longer in the plan"


def _fingerprint(path: str, note: Note, *, exact_links: bool = False) -> str:
    """Returns a digest that a move does not change. Earlier versions used `exact_links`."""
    words = [title_of(path), *note.body.split()]
    values = [note.properties.get(name) for name in _PLANNED]
    if exact_links:
        return "h" + digest(json.dumps([words, *values]))
    return "h" + digest(with_bare_links(f"{' '.join(words)} {json.dumps(values)}"))
