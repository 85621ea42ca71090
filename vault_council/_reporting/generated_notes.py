"""Writes the notes that are generated from the others: boards, savings and plans' progress."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from vault_council._core.actions import RoundPlan
from vault_council._core.facts import Facts, PlanFacts
from vault_council._core.task_identity import id_order
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._notes.catalog import Catalog
from vault_council._notes.knowledge_kinds import Backfill
from vault_council._plans.rules.lifecycle import live_tasks_of, progress, tasks_of
from vault_council._reporting import chair_start_summary
from vault_council._reporting.morning_notes import DATA_NOTE, data_properties, markdown_rows
from vault_council._reporting.notifier import Notifier
from vault_council._reporting.read_inbox import InboxReader
from vault_council._reporting.rules.morning import Morning, morning
from vault_council._reporting.rules.overview import overview, view_of
from vault_council._reporting.rules.plan_graph import GraphStep, plan_graph
from vault_council._reporting.rules.savings import Merge, Savings, savings
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._usage.rules.wording import usage_by_executor
from vault_kit import inert
from vault_kit.edit import Changes, as_read, new_note, set_properties
from vault_kit.generated_block import with_generated
from vault_kit.links import title_of

_DATA_NOTE_TEXT = "Both dashboards in this folder take their rows from this note's properties.\n"


def progress_path(folder: str, plan_id: str) -> str:
    return f"{folder}/Reports/{plan_id} progress.md"


def savings_of(snapshot: Snapshot, projects: Collection[str]) -> Savings:
    return savings(snapshot.facts, projects, _backfilled(snapshot.catalog))


def publish(
    vault: Vault, path: str, text: str, properties: Changes | None = None, previous: str = ""
) -> None:
    """Writes the generated part of a note, and keeps anything that the person wrote in it.

    `previous` is the text that was last written there, if that is known.
    """
    properties = {"council": "view", **(properties or {})}
    is_new = path not in vault.index.entries
    if is_new and vault.writer.create(path, with_generated(new_note(properties, ""), text)):
        vault.wrote(path, typed_at=0)
    else:
        vault.update(
            path, lambda old: with_generated(set_properties(old, properties), text, previous)
        )


class _View(NamedTuple):
    """What a generated note should hold."""

    text: str
    properties: Changes


class Views:
    """Keeps the generated notes, the session digest and the notifications up to date."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._published: dict[str, tuple[_View, str]] = {}  # by path, with the note's digest
        self._notifier = Notifier(vault)
        self._inbox_reader = InboxReader(vault.index)

    def refresh(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> None:
        saved = cache(partial(savings_of, snapshot))
        rows = morning(snapshot.facts, decision, self._inbox_reader.read(snapshot), now)
        with suppress(OSError):
            chair_start_summary.write(self._vault, snapshot, rows, now, saved)
        if not decision.actions:  # or what needs the person may be about to resolve itself
            self._notifier.tell(snapshot, decision, rows, now)
        for path, view in (
            *_project_views(snapshot, decision, rows, saved),
            *_plan_views(self._vault, snapshot, decision),
        ):
            entry, last = self._vault.index.entries.get(path), self._published.get(path)
            if entry and last == (view, entry.digest):
                continue
            if entry and now < (quiet_at := self._vault.page(entry, now).typed_at + QUIET_SECONDS):
                if not self._shows(path, view):
                    decision.wake(quiet_at)
                continue
            with suppress(OSError, ValueError):  # a view is not worth stopping work for
                publish(self._vault, path, *view, previous=last[0].text if last else "")
                self._published[path] = view, self._vault.index.entries[path].digest

    def _shows(self, path: str, view: _View) -> bool:
        with suppress(OSError, ValueError):
            note = self._vault.index.read(path)
            values = view.properties.items()
            has_values = all(note.properties.get(name) == as_read(each) for name, each in values)
            return has_values and view.text in note.body
        return True


def _own_projects(snapshot: Snapshot) -> list[str]:
    """Returns the projects whose notes this machine writes."""
    projects, bound = snapshot.facts.projects, snapshot.catalog.projects
    return [key for key, each in projects.items() if not each.foreign and key in bound]


def _project_views(
    snapshot: Snapshot, decision: RoundPlan, rows: Morning, saved_in: chair_start_summary.SavingsOf
) -> Iterator[tuple[str, _View]]:
    """Yields the views in each project's folder, and those of them all in the council folder."""
    facts, ours = snapshot.facts, _own_projects(snapshot)
    places = {snapshot.catalog.folder_of(key): [key] for key in ours}
    # Two machines must not both write the notes that are about every project.
    if ours and min(facts.projects) in ours:
        places[snapshot.catalog.council_folder] = list(facts.projects)
    usage = [inert.line(f"{name}: {words}") for name, words in usage_by_executor(facts).items()]
    for folder, projects in places.items():
        shown, several = rows.of(projects), len(projects) > 1
        lines = markdown_rows(shown, with_project=several)
        seen, saved = overview(facts, decision, projects), saved_in(frozenset(projects))
        board = render("views/board.md", rows=lines, usage=usage, folder=folder)
        yield f"{folder}/Board.md", _View(board, {})
        data = {**data_properties(shown, with_project=several), "usage_rows": usage or None}
        yield f"{folder}/{DATA_NOTE}", _View(_DATA_NOTE_TEXT, data)
        history = render("views/board-history.md", seen=seen, saved=saved, folder=folder)
        yield f"{folder}/Board history.md", _View(history, {})
        savings_text = render("views/savings.md", saved=saved)
        yield f"{folder}/Savings.md", _View(savings_text, _headline(saved))


def _plan_views(
    vault: Vault, snapshot: Snapshot, decision: RoundPlan
) -> Iterator[tuple[str, _View]]:
    facts, ours = snapshot.facts, _own_projects(snapshot)
    for plan in facts.plans.values():
        if plan.project in ours and any(split.outcome == "done" for _, split in plan.splits):
            path = progress_path(snapshot.catalog.folder_of(plan.project), plan.id)
            entry, so_far = vault.index.entries.get(path), progress(plan, facts)
            # A task is cached only once the views show how it ended.
            if (
                live_tasks_of(plan, facts)
                or not entry
                or entry.properties.get("progress") != so_far
            ):
                graph = plan_graph(_steps(vault, path, plan, facts, decision))
                text = render("views/progress.md", graph=graph, progress=so_far)
                yield path, _View(text, {"progress": so_far})


def _headline(saved: Savings) -> Changes:
    """Returns the totals as properties, for dashboards."""
    return {
        "view": "savings",
        "tokens": saved.total.tokens,
        "tokens_outside_claude": saved.outside_claude.tokens,
        "known_cost_usd": saved.total.usd,
        "estimated_tokens_spared": saved.total.estimated_tokens_spared,
    }


def _steps(
    vault: Vault, view_path: str, plan: PlanFacts, facts: Facts, decision: RoundPlan
) -> list[GraphStep]:
    tasks = {task.id: task for task in tasks_of(plan, facts)}
    steps = []
    for id_, task in tasks.items():
        path, title = task.page.path, title_of(task.page.path)
        is_reached_by_title = vault.index.links.resolve(title, view_path) == path
        link_text = title if is_reached_by_title else path.removesuffix(".md")
        after = {each.task_id for each in task.dependencies if each.task_id} & tasks.keys()
        status = view_of(id_, facts, decision).status
        steps.append(GraphStep(id_, path, link_text, status, sorted(after, key=id_order)))
    return steps


def _backfilled(catalog: Catalog) -> Iterator[Merge]:
    for found in catalog.of(Backfill):
        for line in found.note.merges if found.note and found.project else ():
            with suppress(ValueError):
                task_id, role, lines, executor = line.split(" | ", 3)
                yield Merge(task_id, role, int(lines), executor, found.project or "")
