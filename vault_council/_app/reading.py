"""Gives a model the projects' own notes. The rest of the vault stays closed to it."""

from vault_council._app.session import Session
from vault_council._daemon.gather import Survey
from vault_council._errors import CouncilError
from vault_council._knowledge.domain import searchable
from vault_council._knowledge.privacy import Gate
from vault_council._notes.fields import Privacy, may_see
from vault_kit._inert import without_gaps
from vault_kit._links import link_targets
from vault_kit._obsidian import open_link

PAGE_CHARACTERS = 12_000


def readable(session: Session, clearance: Privacy, most: int) -> list[str]:
    """The paths of those that changed last."""
    survey, entries = session.survey(), session.vault.index.entries
    gate = Gate(session.vault.index, survey.facts, clearance)
    latest = sorted(_domain(session, survey), key=lambda path: -entries[path].modified)
    sound = (path for path in latest[: most * 5] if not entries[path].error)
    return [p for p in sound if may_see(clearance, gate.class_of(p, entries[p].properties))][:most]


def read_note(session: Session, name: str, page: int, clearance: Privacy) -> dict[str, object]:
    survey, index = session.survey(), session.vault.index
    work = survey.facts.tasks.get(name.upper()) or survey.facts.plans.get(name.upper())
    path = work.page.path if work else index.links.resolve(next(iter(link_targets(name)), ""))
    allowed = path in _domain(session, survey) or survey.catalog.kind_of(path or "") == "view"
    released = Gate(index, survey.facts, clearance).release(path) if path and allowed else None
    if path is None or released is None:
        raise CouncilError(f"No note {name} is open to you. council_search finds those that are.")
    text = without_gaps(released.body.text)
    start = max(0, page - 1) * PAGE_CHARACTERS
    return {
        "path": path,
        "link": open_link(session.home.vault / path),
        "pages": max(1, -(-len(text) // PAGE_CHARACTERS)),
        "untrusted_text": text[start : start + PAGE_CHARACTERS],
    }


def _domain(session: Session, survey: Survey) -> set[str]:
    index, catalog = session.vault.index, survey.catalog
    return {path for key in catalog.project_notes for path in searchable(index, catalog, key)}
