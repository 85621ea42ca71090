"""The FTS5 cache. It answers in counts, for chosen notes only.

FTS5's own `bm25()` draws on every row, so notes out of bounds would sway the scores, and
deleting the cache would change them.
"""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from vault_kit._search_text import Document, spelt

NAME_REPEATS = 3  # a word of a title or an alias counts this many times
_LAYOUT = 1  # raise it when the tables or `spelt` change
_TOKENIZE = "tokenize = \"porter unicode61 remove_diacritics 0 categories 'L* N* M*'\""
_TABLES = (
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, path UNIQUE, digest, length)",
    f"CREATE VIRTUAL TABLE texts USING fts5(words, body UNINDEXED, links UNINDEXED, {_TOKENIZE},"
    " columnsize = 0)",
    "CREATE VIRTUAL TABLE uses USING fts5vocab(texts, instance)",
    f"PRAGMA user_version = {_LAYOUT}",
)
_USES = "FROM uses WHERE term = wanted.value AND doc IN (SELECT value FROM json_each(:ids))"
_splitting = threading.Lock()


class Row(NamedTuple):
    id: int
    digest: str
    length: int


class Store:
    """One transaction, so that another process cannot change the notes under a search."""

    def __init__(self, connection: sqlite3.Connection, *, writing: bool) -> None:
        self._run = connection.execute
        self._run("PRAGMA synchronous = OFF")
        self._run("BEGIN IMMEDIATE" if writing else "BEGIN")
        self.laid_out: bool = self._run("PRAGMA user_version").fetchone()[0] == _LAYOUT
        if writing and not self.laid_out:
            for statement in _TABLES:
                self._run(statement)
            self.laid_out = True

    def rows(self) -> dict[str, Row]:
        found = self._run("SELECT path, id, digest, length FROM notes")
        return {path.decode(errors="surrogatepass"): Row(*row) for path, *row in found}

    def drop(self, ids: Iterable[int]) -> None:
        for id_ in sorted(ids):  # FTS5 writes out its buffer whenever the ids fall
            self._run("DELETE FROM notes WHERE id = ?", (id_,))
            self._run("DELETE FROM texts WHERE rowid = ?", (id_,))

    def add(self, path: str, digest: str, document: Document) -> Row:
        words = f"{spelt(document.names)}\n" * NAME_REPEATS + spelt(document.body)
        row = (path.encode(errors="surrogatepass"), digest, len(words))
        id_ = self._run("INSERT INTO notes VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
        self._run(
            "INSERT INTO texts (rowid, words, body, links) VALUES (?, ?, ?, ?)",
            (id_, words, document.body, json.dumps(document.links)),
        )
        return Row(id_, digest, len(words))

    def spread(self, terms: Collection[str], ids: Collection[int], most: int) -> dict[str, int]:
        """How many of these notes have each term, counting no further than `most`."""
        count = f"SELECT count(*) FROM (SELECT DISTINCT doc {_USES} LIMIT {most})"
        return dict(self._for_each(count, terms, ids))

    def counts(self, terms: Collection[str], ids: Collection[int]) -> dict[str, Counter[int]]:
        """How often each of these notes has each term."""
        found = self._for_each(f"SELECT json_group_array(doc) {_USES}", terms, ids)
        return {term: Counter(json.loads(uses)) for term, uses in found}

    def links(self, id_: int) -> list[str]:
        links: list[str] = json.loads(self._cell("links", id_))
        return links

    def body(self, id_: int) -> str:
        return self._cell("body", id_)

    def _for_each(self, query: str, terms: Collection[str], ids: Collection[int]) -> sqlite3.Cursor:
        lists = {"terms": json.dumps([*terms], ensure_ascii=False), "ids": json.dumps([*ids])}
        return self._run(f"SELECT value, ({query}) FROM json_each(:terms) AS wanted", lists)

    def _cell(self, column: str, id_: int) -> str:
        for (value,) in self._run(f"SELECT {column} FROM texts WHERE rowid = ?", (id_,)):
            return str(value)
        raise sqlite3.DatabaseError("a note has lost its text")


def terms_of(text: str) -> dict[str, int]:
    """The terms that FTS5 makes of a text, counted. No text is ever parsed as an FTS5 query."""
    with _splitting:
        run = _splitter().execute
        run("BEGIN")
        try:
            run("INSERT INTO texts VALUES (?)", (spelt(text),))
            # FTS5 cuts a huge term short, even in the middle of a character.
            return dict(run("SELECT term, cnt FROM terms WHERE length(term) < 1000"))
        finally:
            run("ROLLBACK")


@cache
def _splitter() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.execute(f"CREATE VIRTUAL TABLE texts USING fts5(words, content = '', {_TOKENIZE})")
    connection.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(texts, row)")
    return connection
