"""Builds a task's knowledge folder without running a job."""

from vault_council._core.actions import AttemptRequest
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import Workspace
from vault_council._knowledge.brief import brief
from vault_council._knowledge.lookup.covered_notes import covered_notes
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.commands import find_task
from vault_council._tasks.start import context_sources


def folder_of(world, task, clearance="internal"):
    """Returns the files that a job for a draft task would find, by their paths."""
    with open_session(world.home) as session:
        snapshot = session.snapshot()
        facts, sources = find_task(snapshot.facts, task), context_sources(session.vault, snapshot)
        given = brief(sources, facts, AttemptRequest("ready"), "shell", clearance).given
        notes = covered_notes(session.vault.index, snapshot.catalog, snapshot.facts, "app")
        workspace = Workspace(world.home, "looking", repository(world.repo))
        workspace.put(session.job_runner.with_notes(notes).knowledge_files(given))
    root = workspace.path / ".council/knowledge"
    found = {str(f.relative_to(root)): f.read_text() for f in root.rglob("*") if f.is_file()}
    workspace.take_back_notes()
    return found
