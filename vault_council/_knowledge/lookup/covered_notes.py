"""Says which of the vault's notes go into a project's knowledge folder, privacy aside."""

from dataclasses import dataclass

from vault_council._core.facts import Facts
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import has_derived_class, indexed, knowledge_notes
from vault_council._notes.catalog import Catalog
from vault_council._notes.fields import may_see
from vault_council._outdated.read import doubtful_notes
from vault_kit.index import Index
from vault_kit.properties import Value


@dataclass(frozen=True)
class CoveredNotes:
    """A project's notes as of one round. Unlike the catalog, another thread may use it."""

    index: Index
    facts: Facts
    project: str
    paths: set[str]
    # The properties of the notes whose class may depend on another note, by path.
    derived: dict[str, dict[str, Value]]
    doubts: dict[str, str]  # a warning for each doubtful note, by path


def covered_notes(index: Index, catalog: Catalog, facts: Facts, project: str) -> CoveredNotes:
    """Returns the person's own notes, plans and decisions that search covers for a project."""
    paths = knowledge_notes(index, catalog, project)
    entries = (index.entries[path] for path in indexed(index, paths))
    derived = {each.path: each.properties for each in entries if has_derived_class(catalog, each)}
    return CoveredNotes(
        index, facts, project, paths, derived, doubtful_notes(index, catalog, project)
    )


def seems_allowed(index: Index, notes: PrivacyFilter, path: str) -> bool:
    """Returns whether the filter would release a note, going by the index and not by the file."""
    entry = index.entries.get(path)  # a note with no entry has no `privacy`
    return may_see(notes.clearance, notes.class_of(path, entry.properties) if entry else "internal")


def warnings_of(facts: Facts) -> dict[str, str]:
    """Returns a sentence for each note that a reader should not take as it stands, by path.

    A copy has no properties, so it would not show a decision's status.
    """
    return {
        each.page.path: (
            "This decision is superseded, so it no longer holds."
            if each.status == "superseded"
            else "This decision has not been accepted, so it does not bind you."
        )
        for each in facts.decisions
        if each.status != "accepted"
    }
