"""Answers queries on the vault: search, savings and the handoff."""

from functools import partial

from vault_council._daemon.decide import decide
from vault_council._git import history
from vault_council._git.repository import repository
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import indexed, searchable
from vault_council._notes.fields import Privacy, may_see
from vault_council._reporting.generated_notes import publish, savings_of
from vault_council._reporting.rules.overview import overview
from vault_council._reporting.rules.savings import Savings
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project, projects_meant
from vault_kit import clock, inert
from vault_kit.edit import append, new_note, set_properties
from vault_kit.search import Hit


def search(
    session: Session, text: str, project: str | None, limit: int, clearance: Privacy = "local-only"
) -> list[Hit]:
    """Searches the projects' notes, leaving out those that this clearance may not see."""
    snapshot, index = session.snapshot(), session.vault.index
    keys = projects_meant(snapshot.catalog, snapshot.allowed, project)
    within = {
        path
        for key in keys
        for path in searchable(index, snapshot.catalog, key, snapshot.facts.cached)
    }
    if clearance != "local-only":
        privacy_filter = PrivacyFilter(index, snapshot.facts, clearance)
        marked = indexed(index, within)
        if not may_see(clearance, privacy_filter.class_of("", {})):
            within = set(marked)
        within -= {
            p
            for p in marked
            if not may_see(clearance, privacy_filter.class_of(p, index.entries[p].properties))
        }
    return session.vault.search.find(text, within, limit)


def savings(session: Session, project: str | None, *, backfill: bool = False) -> Savings:
    """Returns the figures for one project or for all. `backfill` first imports merges from git."""
    snapshot = session.snapshot()
    keys = (
        [find_project(snapshot.catalog, snapshot.allowed, project)]
        if project
        else [*snapshot.facts.projects]
    )
    if backfill:
        for key in (key for key in keys if key in snapshot.catalog.projects):
            _backfill(session, snapshot, key)
        snapshot = session.snapshot()
    return savings_of(snapshot, keys)


def handoff(session: Session, project: str | None, note: str = "") -> list[str]:
    """Writes each project's Handoff.md, and returns their paths."""
    snapshot, now, paths = session.snapshot(), clock.now(), []
    decision = decide(snapshot.facts, now)
    for key in projects_meant(snapshot.catalog, snapshot.allowed, project):
        paths.append(f"{snapshot.catalog.folder_of(key)}/Handoff.md")
        seen = overview(snapshot.facts, decision, [key])
        publish(session.vault, paths[-1], render("views/handoff.md", seen=seen, now=now))
        if note.strip():
            added = render("views/handoff-note.md", note=note, now=now)
            session.vault.update(paths[-1], partial(append, addition=added))
    return paths


def _backfill(session: Session, snapshot: Snapshot, key: str) -> None:
    """Copies the task merges in git's history to a note, so that figures need only the vault."""
    repo, base = repository(snapshot.allowed.repos[key]), snapshot.facts.projects[key].settings.base
    merges = [
        inert.line(f"{each.task_id} | {each.role or 'implement'} | {lines} | {each.executor}")
        for each, lines in history.task_merges(repo, base)
        if each.executor
    ]
    path = f"{snapshot.catalog.folder_of(key)}/Reports/Backfill.md"
    body = "Merges found in git by `council savings --backfill`. Those with no report count too.\n"
    session.vault.writer.create(path, new_note({"council": "backfill"}, body))
    session.vault.update(path, lambda text: set_properties(text, {"merges": merges}))
