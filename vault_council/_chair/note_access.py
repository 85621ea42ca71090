"""Lets a model read the projects' own notes, and no other note in the vault."""

from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import searchable
from vault_council._notes.fields import Privacy, may_see
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.session import Session
from vault_kit.inert import with_links, without_gaps
from vault_kit.links import link_targets
from vault_kit.obsidian import open_link

PAGE_CHARACTERS = 12_000
_PROPERTIES = ("id", "status", "outcome", "verdict", "role", "scope", "applies_to", "gates", "base")


def readable(session: Session, clearance: Privacy, most: int) -> list[str]:
    """Returns the paths of the most recently changed notes that this clearance may read."""
    snapshot, index = session.snapshot(), session.vault.index
    privacy_filter = PrivacyFilter(index, snapshot.facts, clearance)
    latest = sorted(_project_paths(session, snapshot), key=index.modified, reverse=True)
    valid = (each for each in map(index.entry, latest[: most * 5]) if each and not each.error)
    return [
        e.path for e in valid if may_see(clearance, privacy_filter.class_of(e.path, e.properties))
    ][:most]


def read_note(session: Session, name: str, page: int, clearance: Privacy) -> dict[str, object]:
    """Returns one page of a note, which is named by its path, its title, or a task or plan id."""
    snapshot, index = session.snapshot(), session.vault.index
    work = snapshot.facts.tasks.get(name.upper()) or snapshot.facts.plans.get(name.upper())
    path = work.page.path if work else index.links.resolve(next(iter(link_targets(name)), ""))
    privacy_filter, properties = PrivacyFilter(index, snapshot.facts, clearance), {}
    if path and snapshot.catalog.kind_of(path) == "view":
        # The generated part of a view names work of every privacy class, so it is left out. The
        # model gets the board from council_status instead.
        text = privacy_filter.own_words(path)
    elif path in _project_paths(session, snapshot) and (
        released := privacy_filter.release(path or "")
    ):
        entry = index.entry(path or "")
        text, properties = without_gaps(released.body.text), entry.properties if entry else {}
    else:
        raise CouncilError(f"No note {name} is open to you. council_search finds those that are.")
    assert path
    start = max(0, page - 1) * PAGE_CHARACTERS
    return {
        "path": path,
        "link": open_link(session.home.vault / path),
        "pages": max(1, -(-len(text) // PAGE_CHARACTERS)),
        "untrusted_properties": {k: v for k, v in properties.items() if k in _PROPERTIES},
        "untrusted_text": text[start : start + PAGE_CHARACTERS],
    }


def sanitise_model_text(session: Session, snapshot: Snapshot, text: str) -> str:
    """Makes a model's text inert, keeping only its links to the projects' own notes.

    A link sends its note to executors, so any other link could leak a private note.
    """
    project_paths, resolve = _project_paths(session, snapshot), session.vault.index.links.resolve
    return with_links(text, lambda link: resolve(link_targets(link)[0]) in project_paths)


def _project_paths(session: Session, snapshot: Snapshot) -> set[str]:
    """Returns the paths of the notes that are searchable for any project."""
    index, catalog = session.vault.index, snapshot.catalog
    return {
        path
        for key in catalog.project_notes
        for path in searchable(index, catalog, key, snapshot.facts.cached)
    }
