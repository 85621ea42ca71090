"""Finds the notes that bear on a text, by their words and their links."""

import json
import sqlite3
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vault_kit import _search_rank as rank
from vault_kit._index import Index
from vault_kit._note import digest
from vault_kit._properties import NoteError
from vault_kit._search_store import Row, Store, terms_of
from vault_kit._search_text import document, excerpt

MAX_TERMS = 64
WIDESPREAD = 1000  # a term in this many notes is slow to score, and says little
MAX_WIDESPREAD_TERMS = 4
_EXCERPT_TERMS = 4
_FILLER_COUNT = 0.0001
_WAIT_SECONDS = 2.0
_READ_AGAIN = ""  # a digest that no note has
# Among a handful of notes, counting cannot tell these from rare words.
_FILLERS = """a about after all also an and any are as at be because been before but by can could
did do does each for from had has have he her his how i if in into is it its just may me more must
my no not of on only or other our s she should so some such t than that the their them then there
these they this those to too up very was we were what when where which while who why will with
would you your"""


class Hit(NamedTuple):
    path: str
    score: float  # comparable between queries; under `rank.WEAK`, the match is weak
    excerpt: str


class Search:
    """Keeps no connection, so any thread may search, and the database may go at any time."""

    def __init__(self, index: Index, database: Path) -> None:
        self._index = index
        self._database = database

    def find(
        self, text: str, within: Collection[str], limit: int = 10, linked: Collection[str] = ()
    ) -> list[Hit]:
        """The best notes first. One outside `within` is not read, and sways no score."""
        entries = (self._index.entries.get(path) for path in within)
        digests = {entry.path: entry.digest for entry in entries if entry and not entry.error}
        if not digests or limit < 1:
            return []

        def search(database: Path | str) -> list[Hit]:
            connection = sqlite3.connect(database, _WAIT_SECONDS, isolation_level=None)
            with closing(connection), connection:
                store, rows = self._up_to_date(connection, digests)
                return _Query(self._index, store, rows).hits(text, limit, linked)

        return self._on_a_sound_database(search)

    def _on_a_sound_database(self, search: Callable[[Path | str], list[Hit]]) -> list[Hit]:
        with suppress(OSError):
            self._database.parent.mkdir(parents=True, exist_ok=True)
            for _ in range(2):
                try:
                    return search(self._database)
                except (sqlite3.DatabaseError, ValueError) as error:
                    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                        break
                    self._database.unlink(missing_ok=True)
        return search(":memory:")  # costs time, nothing more

    def _up_to_date(
        self, connection: sqlite3.Connection, digests: Mapping[str, str]
    ) -> tuple[Store, dict[str, Row]]:
        store = Store(connection, writing=False)
        rows = store.rows() if store.laid_out else {}
        if self._outdated(rows, digests) or not rows.keys() >= digests.keys():
            connection.rollback()  # a reader cannot wait for its turn to write
            store = Store(connection, writing=True)
            rows = store.rows()
            store.drop([rows.pop(path).id for path in self._outdated(rows, digests)])
            for path in sorted(digests.keys() - rows.keys()):
                if row := self._add(store, path):
                    rows[path] = row
        return store, {path: rows[path] for path in digests if path in rows}

    def _outdated(self, rows: Mapping[str, Row], digests: Mapping[str, str]) -> list[str]:
        return [
            path
            for path, row in rows.items()
            if path not in self._index.entries or digests.get(path, row.digest) != row.digest
        ]

    def _add(self, store: Store, path: str) -> Row | None:
        try:
            entry, note = self._index.entries[path], self._index.read(path)
        except (KeyError, NoteError, OSError):
            return None
        if json.dumps(note.properties) != entry.properties_json:
            return None  # `within` was chosen by the old ones, and it may be private now
        as_indexed = digest(note.body) == entry.body_digest
        return store.add(path, entry.digest if as_indexed else _READ_AGAIN, document(path, note))


class _Query:
    def __init__(self, index: Index, store: Store, rows: Mapping[str, Row]) -> None:
        self._resolve = index.links.resolve
        self._store = store
        self._rows = rows
        self._paths = {row.id: path for path, row in rows.items()}

    def hits(self, text: str, limit: int, linked: Collection[str]) -> list[Hit]:
        asked = _asked(text)
        counts = self._store.counts(self._affordable(asked), self._paths)
        worth = rank.weights(asked, {term: len(counts[term]) for term in counts}, len(self._rows))
        lengths = {row.id: row.length for row in self._rows.values()}
        words = {self._paths[id_]: s for id_, s in rank.by_words(worth, counts, lengths).items()}
        voters = rank.best(words, rank.VOTERS)
        exact = [path for path in voters if all(self._rows[path].id in c for c in counts.values())]
        scores = rank.with_votes(words, self._links(voters), exact)
        if seeds := sorted(self._rows.keys() & set(linked)):
            scores = rank.with_seeds(scores, self._links(seeds))

        def hit(path: str) -> Hit:
            id_ = self._rows[path].id
            terms = [term for term in worth if id_ in counts[term]][:_EXCERPT_TERMS]
            return Hit(path, scores[path], excerpt(self._store.body(id_), terms))

        return [hit(path) for path in rank.best(scores, limit)]

    def _affordable(self, terms: Collection[str]) -> Collection[str]:
        """The rarest terms, where scoring them all would be slow."""
        if len(self._rows) < WIDESPREAD or len(terms) <= MAX_WIDESPREAD_TERMS:
            return terms
        spread = self._store.spread(terms, self._paths, WIDESPREAD)
        rarest = sorted(filter(spread.get, terms), key=lambda t: (spread[t], -len(t), t))
        narrow = sum(spread[term] < WIDESPREAD for term in rarest)
        absent = [term for term in terms if not spread[term]]  # free, and they lower the scores
        return rarest[: min(MAX_TERMS, narrow + MAX_WIDESPREAD_TERMS)] + absent

    def _links(self, sources: list[str]) -> dict[str, set[str]]:
        return {source: self._linked_from(source) for source in sources}

    def _linked_from(self, source: str) -> set[str]:
        targets = self._store.links(self._rows[source].id)
        paths = (self._resolve(target, source) for target in targets)
        return {path for path in paths if path and path in self._rows and path != source}


def _asked(text: str) -> Mapping[str, float]:
    """The query's terms, counted. Fillers are searched only when there is nothing else."""
    terms = terms_of(text)
    telling = {term: count for term, count in terms.items() if term not in _fillers()}
    return telling or dict.fromkeys(terms, _FILLER_COUNT)


@cache
def _fillers() -> frozenset[str]:
    return frozenset(terms_of(_FILLERS))
