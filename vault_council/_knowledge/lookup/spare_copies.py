"""Copies a large project's notes ahead of time, so that no job has to wait for that."""

from concurrent.futures import Executor, Future

from vault_council._core.facts import Facts
from vault_council._git.workspaces.note_copies import copies_of
from vault_council._git.workspaces.pool import pool_of
from vault_council._knowledge.lookup.covered_notes import covered_notes
from vault_council._knowledge.lookup.filtered_notes import FilteredNotes, copy_key
from vault_council._notes.catalog import Catalog
from vault_council._notes.fields import Privacy
from vault_council._state.home import VaultHome
from vault_kit.index import Index

MANY_NOTES = 200  # a job can copy fewer without a noticeable delay
_USUAL_CLASS: Privacy = "internal"


class SpareCopies:
    """Keeps one copy free for the next job of each project that has many notes."""

    def __init__(self, home: VaultHome, index: Index, threads: Executor) -> None:
        self._copies = copies_of(pool_of(home))
        self._index = index
        self._threads = threads
        self._making: Future[None] | None = None

    def make_due(self, catalog: Catalog, facts: Facts) -> None:
        """Starts making one missing copy, on another thread. If that fails, a job makes its own."""
        if self._making and not self._making.done():
            return
        for project in catalog.projects:
            if facts.projects[project].foreign or self._copies.free(
                copy_key(project, _USUAL_CLASS)
            ):
                continue
            covered = covered_notes(self._index, catalog, facts, project)
            if len(covered.paths) >= MANY_NOTES:
                notes = FilteredNotes(covered, _USUAL_CLASS)
                self._making = self._threads.submit(self._copies.make_spare, notes)
                return
