"""Reads the words and ages that the morning view shows, from the notes that are open."""

from collections.abc import Iterator
from contextlib import suppress

from vault_council._core.status_requests import WorkFacts
from vault_council._core.wording import cut_to
from vault_council._notes import fields
from vault_council._reporting.rules.inbox import Inbox
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._snapshot.build import Snapshot
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.links import link_targets, title_of
from vault_kit.properties import NoteError

_MOST_CHARACTERS = 1000  # a meeting's question holds a whole prompt


class InboxReader:
    """Reads an `Inbox`. A note is opened again only when its body has changed."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._quotes: dict[str, str] = {}  # by the digest of a note's body
        self._earlier: dict[str, str] = {}

    def read(self, snapshot: Snapshot) -> Inbox:
        self._earlier, self._quotes = self._quotes, {}
        facts, entries = snapshot.facts, self._index.entries
        work: list[WorkFacts] = [*facts.live.values(), *facts.plans.values()]
        work += facts.meetings.values()
        asked = [
            each.page.path
            for asker in work
            for each in asker.questions
            if each.question.attempt == asker.started
        ]
        pages = [*(each.page for each in work), *(each.page for each in facts.decisions)]
        paths = [page.path for page in (*pages, *facts.notices) if page.path in entries]
        return Inbox(
            {path: self._quote_in(entries[path]) for path in asked if path in entries},
            [*self._dissents(snapshot), *self._outdated(snapshot)],
            {path: entries[path].modified for path in paths},
        )

    def _dissents(self, snapshot: Snapshot) -> Iterator[MorningRow]:
        for project, entry in snapshot.catalog.dissents:
            if _is_open(entry):
                title, text = title_of(entry.path), self._quote_in(entry)
                yield MorningRow(
                    RowKind.DISSENT, "", title, project, entry.path, text, since=entry.modified
                )

    def _outdated(self, snapshot: Snapshot) -> Iterator[MorningRow]:
        catalog = snapshot.catalog
        for path in (path for path, kind in catalog.kinds.items() if kind == "outdated"):
            entry, project = self._index.entries.get(path), catalog.owners.get(path)
            if entry and project and _is_open(entry):
                doubtful = next(iter(link_targets(entry.properties.get("note"))), title_of(path))
                title, text = doubtful.rpartition("/")[2], str(entry.properties.get("why") or "")
                yield MorningRow(
                    RowKind.OUTDATED, "", title, project, path, text, since=entry.modified
                )

    def _quote_in(self, entry: Entry) -> str:
        """Returns the note's first quotation, in which a question or a dissent has its words."""
        if (quote := self._earlier.get(entry.body_digest)) is None:
            quote = ""
            with suppress(OSError, NoteError):  # it has changed again, and the index will say so
                quote = _first_quote(Body(self._index.read(entry.path).body))
        self._quotes[entry.body_digest] = quote
        return quote


def _is_open(entry: Entry) -> bool:
    return bool(fields.word(entry.properties.get("status")) == "open")


def _first_quote(body: Body) -> str:
    quoted = []
    for line in body.text_of(body.section("Question") or range(len(body.lines))).splitlines():
        if line.startswith(">"):
            quoted.append(line)
        elif quoted:
            break
    return cut_to(" ".join(inert.restore("\n".join(quoted)).split()), _MOST_CHARACTERS)
