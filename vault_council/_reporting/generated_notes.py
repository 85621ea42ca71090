"""Writes the notes that are generated from the others: boards, savings and plans' progress."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, partial

from vault_council._core.actions import RoundPlan
from vault_council._core.facts import Facts, PlanFacts
from vault_council._core.task_identity import id_order
from vault_council._core.user_input import QUIET_SECONDS, answer_to
from vault_council._meetings.rules.lifecycle import open_questions
from vault_council._notes.catalog import ROOT, Catalog
from vault_council._notes.knowledge_kinds import Backfill
from vault_council._plans.rules.lifecycle import live_tasks_of, progress, tasks_of
from vault_council._reporting import chair_start_summary
from vault_council._reporting.notifier import Notifier
from vault_council._reporting.rules.overview import overview, view_of
from vault_council._reporting.rules.savings import Merge, Savings, savings
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.generated_block import with_generated
from vault_kit.links import title_of


def progress_path(folder: str, plan_id: str) -> str:
    return f"{folder}/Reports/{plan_id} progress.md"


def savings_of(snapshot: Snapshot, projects: Collection[str]) -> Savings:
    return savings(snapshot.facts, projects, _backfilled(snapshot.catalog))


def publish(vault: Vault, path: str, text: str, properties: Changes | None = None) -> None:
    """Writes the generated part of a note, and keeps anything that the person wrote in it."""
    properties = {"council": "view", **(properties or {})}
    if vault.writer.create(path, with_generated(new_note(properties, ""), text)):
        vault.wrote(path, typed_at=0)
    else:
        vault.update(path, lambda old: with_generated(set_properties(old, properties), text))


class Views:
    """Keeps the generated notes, the session digest and the notifications up to date."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._published: dict[str, tuple[str, str]] = {}  # path -> text, the note's digest
        self._notifier = Notifier(vault)

    def refresh(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> None:
        saved = cache(partial(savings_of, snapshot))
        with suppress(OSError):
            chair_start_summary.write(self._vault, snapshot, decision, now, saved)
        if not decision.actions:  # or what needs the person may be about to resolve itself
            self._notifier.tell(snapshot, decision)
        for path, text, properties in _views(self._vault, snapshot, decision, saved):
            entry = self._vault.index.entries.get(path)
            if entry and self._published.get(path) == (text, entry.digest):
                continue
            if entry and now < (quiet_at := self._vault.page(entry, now).typed_at + QUIET_SECONDS):
                if not self._shows(path, text):
                    decision.wake(quiet_at)
                continue
            with suppress(OSError, ValueError):  # a view is not worth stopping work for
                publish(self._vault, path, text, properties)
                self._published[path] = text, self._vault.index.entries[path].digest

    def _shows(self, path: str, text: str) -> bool:
        with suppress(OSError, ValueError):
            return text in self._vault.index.read(path).body
        return True


def _views(
    vault: Vault, snapshot: Snapshot, decision: RoundPlan, saved_in: chair_start_summary.SavingsOf
) -> Iterator[tuple[str, str, Changes]]:
    facts, catalog = snapshot.facts, snapshot.catalog
    ours = [
        key for key, each in facts.projects.items() if not each.foreign and key in catalog.projects
    ]
    places = {catalog.folder_of(key): [key] for key in ours}
    # Two machines must not both write the notes that are about every project.
    if ours and min(facts.projects) in ours:
        places[ROOT] = list(facts.projects)
    for folder, projects in places.items():
        saved = saved_in(frozenset(projects))
        inbox = [
            entry.path
            for project, entry in (*catalog.notices, *catalog.dissents)
            if project in projects and entry.properties.get("status") == "open"
        ]
        held = (each for each in facts.meetings.values() if each.project in projects)
        inbox += [
            q.page.path for each in held for q in open_questions(each) if not answer_to(q).text
        ]
        seen = overview(facts, decision, projects)
        board = render("views/board.md", seen=seen, inbox=inbox, saved=saved, folder=folder)
        yield f"{folder}/Board.md", board, {}
        yield f"{folder}/Savings.md", render("views/savings.md", saved=saved), _headline(saved)
    for plan in facts.plans.values():
        if plan.project in ours and any(split.outcome == "done" for _, split in plan.splits):
            path = progress_path(catalog.folder_of(plan.project), plan.id)
            entry, so_far = vault.index.entries.get(path), progress(plan, facts)
            # A task is cached only once the views show how it ended.
            if (
                live_tasks_of(plan, facts)
                or not entry
                or entry.properties.get("progress") != so_far
            ):
                yield path, _progress(plan, facts, decision), {"progress": so_far}


def _headline(saved: Savings) -> Changes:
    """Returns the totals as properties, for dashboards."""
    return {
        "view": "savings",
        "tokens": saved.total.tokens,
        "tokens_outside_claude": saved.outside_claude.tokens,
        "known_cost_usd": saved.total.usd,
        "estimated_tokens_spared": saved.total.estimated_tokens_spared,
    }


def _progress(plan: PlanFacts, facts: Facts, decision: RoundPlan) -> str:
    tasks = sorted(tasks_of(plan, facts), key=lambda task: id_order(task.id))
    node = {task.id: f"n{number}" for number, task in enumerate(tasks)}
    rows = [
        {
            "node": node[task.id],
            "path": task.page.path,
            "label": f"{task.id} {title_of(task.page.path)}"[:50],
            "status": view_of(task.id, facts, decision).status,
            "after": [node[each.task_id] for each in task.dependencies if each.task_id in node],
        }
        for task in tasks
    ]
    return render("views/progress.md", rows=rows, progress=progress(plan, facts))


def _backfilled(catalog: Catalog) -> Iterator[Merge]:
    for found in catalog.of(Backfill):
        for line in found.note.merges if found.note and found.project else ():
            with suppress(ValueError):
                task_id, role, lines, executor = line.split(" | ", 3)
                yield Merge(task_id, role, int(lines), executor, found.project or "")
