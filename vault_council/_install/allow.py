"""Accepts changed settings on this machine."""

import os
from collections.abc import Iterable
from pathlib import Path

from vault_council._capture.earlier_lines import list_earlier_lines
from vault_council._install.vault_files import update_dashboards
from vault_council._notes.allowed_settings import Allowed, save_allowed
from vault_council._notes.catalog import conditions_in
from vault_council._notes.knowledge_kinds import Decision
from vault_council._notes.meeting_kinds import Meeting
from vault_council._remote import allowlist
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.choose_vault_and_project import VAULT_VARIABLE
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome, council_home, this_machine


def allow(home: VaultHome, shown: Snapshot) -> None:
    """Accepts the settings in the snapshot that the user was shown, even if the notes changed
    since.
    """
    allowed, catalog = shown.allowed, shown.catalog
    folders_before = _folders(allowed)
    for key, project in catalog.project_notes.items():
        if key in allowed.repos and project.note and not project.problem:
            allowed.projects[key] = project.note
    for name, executor in catalog.executor_notes.items():
        if executor.note and not executor.problem:
            allowed.executors[name] = executor.note
    for decision in catalog.of(Decision):
        if decision.note and decision.note.check and not decision.problem:
            allowed.checks[decision.path] = decision.note.check
    valid = (each for each in catalog.of(Meeting) if not each.problem)
    allowed.own_setup = [each.mark for each in valid if each.note and each.note.own_setup]
    if _folders(allowed) != folders_before:  # first, since a daemon may capture at once
        with open_session(home) as session:
            list_earlier_lines(session.vault, session.glance().catalog, _folders(allowed))
    for key, _, commands in conditions_in(catalog):
        if not allowed.has_condition(key, commands):
            allowed.conditions.setdefault(key, []).append(commands)
    allowed.awaited_private = []
    save_allowed(home, allowed)
    if _folders(allowed) != folders_before:
        with open_session(home) as session:
            update_dashboards(session)


def _folders(allowed: Allowed) -> dict[str, tuple[str, ...]]:
    return {key: each.folders for key, each in allowed.projects.items() if each.folders}


def is_only_a_worker(vault: Path | None) -> bool:
    """Tells whether this machine has run a worker, and has no vault."""
    has_vault = vault or os.environ.get(VAULT_VARIABLE) or this_machine().vaults
    return not has_vault and (council_home() / "worker").exists()


def declined_by_workers() -> list[str]:
    """Returns what workers on this machine refused to use, because it was not allowed."""
    return allowlist.declined()


def allow_for_workers(shown: Iterable[str]) -> None:
    """Allows workers on this machine to use the entries that the user was shown."""
    allowlist.grant(shown)


def unreadable_settings(snapshot: Snapshot) -> list[str]:
    """Returns a sentence for each project or executor note whose settings are invalid."""
    notes = (*snapshot.catalog.project_notes.values(), *snapshot.catalog.executor_notes.values())
    return [f"{found.path} cannot be used: {found.problem}." for found in notes if found.problem]
