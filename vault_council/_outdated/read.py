"""Reads the doubts in a vault's inboxes, and says which notes are doubtful."""

from dataclasses import dataclass

from vault_council._notes.catalog import Catalog
from vault_council._notes.knowledge_kinds import DoubtProperties
from vault_council._outdated.rules.doubts import DOUBTFUL, from_property, warning_about
from vault_council._outdated.rules.findings import Removal
from vault_kit.entry import Entry
from vault_kit.index import Index


@dataclass(frozen=True)
class Doubt:
    """An inbox note which says that another note may be out of date."""

    entry: Entry
    properties: DoubtProperties
    project: str
    note: str | None  # the path of the doubted note, or None if it is gone

    @property
    def removals(self) -> tuple[Removal, ...]:
        return from_property(self.properties.gone)


def read_doubts(index: Index, catalog: Catalog) -> list[Doubt]:
    """Returns every doubt, whatever its status. It reads no file."""
    return [
        Doubt(each.entry, each.note, each.project, index.links.resolve(each.note.note, each.path))
        for each in catalog.of(DoubtProperties)
        if each.note and each.project
    ]


def doubtful_notes(index: Index, catalog: Catalog, project: str) -> dict[str, str]:
    """Returns a warning for a model about each doubtful note, by path. It reads no file."""
    removals: dict[str, list[Removal]] = {}
    for doubt in read_doubts(index, catalog):
        if doubt.project == project and doubt.properties.status in DOUBTFUL and doubt.note:
            removals.setdefault(doubt.note, []).extend(doubt.removals)
    return {path: warning_about(gone) for path, gone in removals.items() if gone}
