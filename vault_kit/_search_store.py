"""The FTS5 cache. It answers in counts, for chosen notes only.

FTS5's own `bm25()` draws on every row, so notes out of bounds would sway the scores, and
deleting the cache would change them.
"""

import json
import os
import sqlite3
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vault_kit._search_text import Document, spelt

NAME_REPEATS = 3  # a word of a title or an alias counts this many times
_LAYOUT = 2  # raise it when the tables or `spelt` change
_TOKENIZE = "tokenize = \"porter unicode61 remove_diacritics 0 categories 'L* N* M*'\""
_TABLES = (
    "CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, path UNIQUE, stamp, length)",
    f"CREATE VIRTUAL TABLE texts USING fts5(words, content = '', columnsize = 0, {_TOKENIZE})",
    "INSERT INTO texts (texts, rank) VALUES ('hashsize', 8000000)",  # so that it merges less often
    "CREATE VIRTUAL TABLE uses USING fts5vocab(texts, instance)",
    f"PRAGMA user_version = {_LAYOUT}",
)
_USES = "FROM uses WHERE term = wanted.value AND substr(:chosen, doc + 1, 1) = x'01'"
_HOLDING = "SELECT rowid FROM texts WHERE texts MATCH ? AND substr(?, rowid + 1, 1) = x'01' LIMIT ?"
_splitting = threading.Lock()


class SearchRow(NamedTuple):
    id: int
    stamp: int
    length: int


class SearchStore:
    """One transaction, so that another process cannot change the notes under a search.

    It keeps no text, and so cannot take a note's words out again. They stay, under an id that
    nothing chooses, until the store is made anew.
    """

    def __init__(self, database: Path | str, wait: float) -> None:
        self._connection = sqlite3.connect(
            database, timeout=wait, isolation_level=None, check_same_thread=False
        )
        self._run = self._connection.execute
        try:
            self._run("PRAGMA synchronous = OFF")
            self._run("BEGIN IMMEDIATE")
            if self._run("PRAGMA user_version").fetchone()[0] != _LAYOUT:
                self.clear()
        except sqlite3.Error:
            self._connection.close()
            raise

    @property
    def generation(self) -> int:
        """Returns a number that changes whenever row ids take on a new meaning."""
        return int(self._run("PRAGMA application_id").fetchone()[0])

    @property
    def last_id(self) -> int:
        return int(self._run("SELECT max(id) FROM notes").fetchone()[0] or 0)

    def clear(self) -> None:
        for table in ("uses", "texts", "notes"):
            self._run(f"DROP TABLE IF EXISTS {table}")
        for statement in _TABLES:
            self._run(statement)
        self._run(f"PRAGMA application_id = {int.from_bytes(os.urandom(4)) // 2}")

    def close(self, *, commit: bool) -> None:
        with closing(self._connection):
            if commit:
                self._connection.commit()

    def row(self, path: str) -> SearchRow | None:
        found = self._run("SELECT id, stamp, length FROM notes WHERE path = ?", (path,)).fetchone()
        return SearchRow(*found) if found else None

    def rows(self) -> Iterator[tuple[str, int, int, int]]:
        """Returns each path, followed by the fields of its `SearchRow`."""
        return self._run("SELECT path, id, stamp, length FROM notes")

    def add(self, path: str, stamp: int, document: Document) -> SearchRow:
        words = f"{spelt(document.names)}\n" * NAME_REPEATS + spelt(document.body)
        row = (path, stamp, len(words))
        id_ = self._run("REPLACE INTO notes VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
        self._run("INSERT INTO texts (rowid, words) VALUES (?, ?)", (id_, words))
        return SearchRow(id_, stamp, len(words))

    def counts(self, terms: Collection[str], chosen: bytearray) -> dict[str, Counter[int]]:
        """Returns how often each chosen note has each term. `chosen` is 1 at their ids."""
        uses = f"SELECT json_group_array(doc) {_USES}"
        query = f"SELECT value, ({uses}) FROM json_each(:terms) AS wanted"
        values = {"terms": json.dumps([*terms], ensure_ascii=False), "chosen": chosen}
        return {term: Counter(json.loads(uses)) for term, uses in self._run(query, values)}

    def spread(self, word: str, chosen: bytearray, most: int) -> int:
        """Returns how many of the chosen notes have a word, counting no further than `most`."""
        query = f"SELECT count(*) FROM ({_HOLDING})"
        return int(self._run(query, (_quoted(word), chosen, most)).fetchone()[0])

    def holding(self, phrase: str, chosen: bytearray, most: int) -> list[int]:
        """Returns the ids of at most so many chosen notes that have a phrase's terms in a row."""
        return [id_ for (id_,) in self._run(_HOLDING, (_quoted(spelt(phrase)), chosen, most))]


def _quoted(text: str) -> str:
    """Returns an FTS5 query that matches the text as a phrase, whatever signs it has."""
    return '"' + text.replace('"', " ").replace("\0", " ") + '"'


def terms_of(text: str) -> dict[str, int]:
    """Counts the terms that FTS5 makes of a text. No text is ever parsed as an FTS5 query."""
    with _splitting:
        run = _splitter().execute
        run("BEGIN")
        try:
            run("INSERT INTO texts VALUES (?)", (spelt(text),))
            # FTS5 cuts a huge term short, even in the middle of a character.
            return dict(run("SELECT term, cnt FROM terms WHERE length(term) < 1000"))
        finally:
            run("ROLLBACK")


def words_of(text: str) -> dict[str, str]:
    """Returns, for each of a text's terms, a word that has it as its stem.

    FTS5 stems what it is asked to match, and the stem of a stem can be another term.
    """
    with _splitting:
        run = _splitter().execute
        run("BEGIN")
        try:
            for table in ("texts", "unstemmed"):
                run(f"INSERT INTO {table} VALUES (?)", (spelt(text),))
            words = dict(run("SELECT offset, term FROM words WHERE length(term) < 1000"))
            stems = run("SELECT offset, term FROM stems WHERE length(term) < 1000")
            return {stem: words.get(offset, stem) for offset, stem in stems}
        finally:
            run("ROLLBACK")


@cache
def _splitter() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.execute(f"CREATE VIRTUAL TABLE texts USING fts5(words, content = '', {_TOKENIZE})")
    connection.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(texts, row)")
    connection.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(texts, instance)")
    unstemmed = _TOKENIZE.replace("porter ", "")
    connection.execute(
        f"CREATE VIRTUAL TABLE unstemmed USING fts5(words, content = '', {unstemmed})"
    )
    connection.execute("CREATE VIRTUAL TABLE words USING fts5vocab(unstemmed, instance)")
    return connection
