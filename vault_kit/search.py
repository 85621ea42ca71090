"""Finds the notes that bear on a text, by their words and their links."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from vault_kit import _search_rank as rank
from vault_kit import clock
from vault_kit._search_corpus import Corpus
from vault_kit._search_rank import WEAK, Scores, best
from vault_kit._search_store import SearchStore, terms_of, words_of
from vault_kit._search_text import excerpt, links_of, searched_text, without_comments
from vault_kit.index import Index

__all__ = ["WEAK", "Hit", "Matches", "Search", "best", "links_of", "terms_in", "without_comments"]

MAX_TERMS = 64
WIDESPREAD = 1000  # a term in this many notes is slow to score, and says little
MAX_WIDESPREAD_TERMS = 4
ENOUGH_TERMS = 10  # with so many other terms, none of those is scored
HUGE = 10_000  # among this many notes, one of those is scored only if there is no other term
_EXCERPT_TERMS = 4
_FILLER_COUNT = 0.0001
_WAIT_SECONDS = 2.0
PATIENCE = 5000  # how many notes a search indexes itself, if `step` is there to do the rest
_IN_A_STEP = 50
_FILL_SECONDS = 0.5
# Among a handful of notes, counting cannot tell these from rare words.
_FILLERS = """a about after all also an and any are as at be because been before but by can could
did do does each for from had has have he her his how i if in into is it its just may me more must
my no not of on only or other our s she should so some such t than that the their them then there
these they this those to too up very was we were what when where which while who why will with
would you your"""

Result = TypeVar("Result")


class Hit(NamedTuple):
    path: str
    score: float  # comparable between queries; under `rank.WEAK`, the match is weak
    excerpt: str


class Matches:
    """The scores of one search, from which hits are made by these scores or by the caller's own."""

    def __init__(
        self, words: Scores, scores: Scores, excerpt_of: Callable[[str, str], str | None]
    ) -> None:
        self.words = words  # by BM25 alone
        self.scores = scores  # with the votes and the seeds
        self._excerpt_of = excerpt_of

    def hits(
        self, limit: int, scores: Scores | None = None, about: Mapping[str, str] = {}
    ) -> list[Hit]:
        """Returns the best notes first, less any that may have been made private meanwhile.

        `about` has, for some notes, words that their excerpts should show before the query's.
        """
        scores = self.scores if scores is None else scores
        excerpts = (
            (path, self._excerpt_of(path, about.get(path, ""))) for path in best(scores, limit)
        )
        return [Hit(path, scores[path], shown) for path, shown in excerpts if shown is not None]


_NO_MATCHES = Matches({}, {}, lambda _path, _about: None)


class Search:
    """Searches an index. Any thread may search, and the database may be deleted at any time."""

    def __init__(self, index: Index, database: Path) -> None:
        self.waits = False  # for every note to be indexed, however long the backlog
        self._index = index
        self._database = database
        self._corpus = Corpus(index)
        self._lock = threading.RLock()
        self._folders: set[str] | None = None
        self._backlog: list[str] = []
        self._filling: tuple[SearchStore, float] | None = None  # and since when

    def find(
        self, text: str, within: Collection[str], limit: int = 10, linked: Collection[str] = ()
    ) -> list[Hit]:
        """Returns the best notes first. One outside `within` is not read, and affects no score."""
        return self.match(text, within, linked).hits(limit) if limit > 0 else []

    def match(self, text: str, within: Collection[str], linked: Collection[str] = ()) -> Matches:
        """Scores the notes in `within`. `linked` are those that the text's own note links."""
        return self._ask(within, lambda query: query.matches(text, linked)) or _NO_MATCHES

    def words(self, text: str, within: Collection[str]) -> Scores:
        """Scores the notes by BM25 alone, which is quicker since it opens none of them."""
        return self._ask(within, lambda query: query.words(text)) or {}

    def holding(
        self, phrases: Collection[str], within: Collection[str], most: int
    ) -> dict[str, list[str]]:
        """Returns the notes with each phrase's terms in a row, unless there are over `most`."""
        return self._ask(within, lambda query: query.holding(phrases, most)) or {}

    @property
    def may_skip_backlog(self) -> bool:
        """Whether a search goes ahead without notes that `step` has still to index."""
        return not self.waits and self._folders is not None

    def _ask(self, within: Collection[str], ask: Callable[["_Query"], Result]) -> Result | None:
        """Returns `ask` of a query over these notes, or None if there are none to search."""
        if not within:
            return None
        wanted, corpus = within if isinstance(within, set) else set(within), self._corpus

        def search(store: SearchStore) -> Result | None:
            corpus.attach(store)
            lacking = corpus.lacking(wanted)
            if self.may_skip_backlog and len(lacking) > PATIENCE:
                first = [*(lacking & self._index.entries.keys()), *lacking][:PATIENCE]
                self._backlog = self._backlog or [*lacking]
                lacking = set(first)
            corpus.learn(store, lacking)
            corpus.choose(wanted)
            return ask(_Query(self._index, store, corpus)) if corpus.chosen else None

        with self._lock:
            self.end_transaction()
            return self._on_a_sound_database(search)

    def prepare(self, folders: Iterable[str]) -> None:
        """Has `step` index these folders. From now on, `find` does not wait for a long backlog."""
        if (wanted := set(folders)) != self._folders:
            self._folders = wanted
            self._backlog = [path for folder in wanted for path in self._index.under(folder)]

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    def step(self) -> None:
        """Indexes part of the backlog. FTS5 commits slowly, so several steps share a commit."""
        with self._lock:
            try:
                if self._filling is None:
                    self._filling = SearchStore(self._database, 0), clock.monotonic()
                    self._corpus.attach(self._filling[0])
                    self._drop_indexed()
                store, since = self._filling
                self._corpus.learn(store, self._backlog[-_IN_A_STEP:])
                del self._backlog[-_IN_A_STEP:]
            except sqlite3.Error:
                self._backlog.clear()  # the next search repairs the database, and asks again
                self.end_transaction(commit=False)
                return
            if not self._backlog or clock.monotonic() > since + _FILL_SECONDS:
                self.end_transaction()

    def _drop_indexed(self) -> None:
        """Empties most of the backlog at once, if it seems to be indexed, as after a restart."""
        if self._backlog and self._backlog[-1] in self._corpus.ids:
            self._backlog = [path for path in self._backlog if path not in self._corpus.ids]

    def end_transaction(self, *, commit: bool = True) -> None:
        """Ends the transaction that `step` has left open, if there is one."""
        with self._lock:
            if self._filling:
                store, self._filling = self._filling[0], None
                with suppress(sqlite3.Error):
                    store.close(commit=commit)
                    if commit:
                        return
                self._corpus.forget()

    def _on_a_sound_database(self, search: Callable[[SearchStore], Result]) -> Result:
        with suppress(OSError):
            self._database.parent.mkdir(parents=True, exist_ok=True)
            for _ in range(2):
                try:
                    return self._on(self._database, search)
                except (sqlite3.DatabaseError, ValueError) as error:
                    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                        break
                    self._database.unlink(missing_ok=True)
        return self._on(":memory:", search)  # costs time, nothing more

    def _on(self, database: Path | str, search: Callable[[SearchStore], Result]) -> Result:
        store = SearchStore(database, _WAIT_SECONDS)
        try:
            result = search(store)
            store.close(commit=True)
        except BaseException:
            self._corpus.forget()
            store.close(commit=False)
            raise
        return result


class _Query:
    def __init__(self, index: Index, store: SearchStore, corpus: Corpus) -> None:
        self._resolve = index.links.resolve
        self._read = cache(index.as_known)  # None for a note that may have been made private since
        self._store = store
        self._corpus = corpus

    def words(self, text: str) -> Scores:
        return self._by_words(*self._terms(text))

    def holding(self, phrases: Collection[str], most: int) -> dict[str, list[str]]:
        found = {each: self._store.holding(each, self._corpus.mask, most + 1) for each in phrases}
        return {
            phrase: sorted(self._corpus.paths[id_] for id_ in ids)
            for phrase, ids in found.items()
            if 0 < len(ids) <= most
        }

    def matches(self, text: str, linked: Collection[str]) -> Matches:
        corpus = self._corpus
        worth, counts = self._terms(text)
        words = self._by_words(worth, counts)
        voters = best(words, rank.VOTERS)
        exact = [path for path in voters if all(corpus.ids[path] in c for c in counts.values())]
        scores = rank.with_votes(words, self._links(voters), exact)
        if seeds := sorted(corpus.chosen.intersection(linked)):
            scores = rank.with_seeds(scores, self._links(seeds))

        def excerpt_of(path: str, about: str) -> str | None:
            if (known := self._read(path)) is None:
                return None
            terms = [term for term in worth if corpus.ids.get(path) in counts[term]]
            first = terms_in(about) if about else []
            return excerpt(searched_text(known[1].body), [*first, *terms[:_EXCERPT_TERMS]])

        return Matches(words, scores, excerpt_of)

    def _terms(self, text: str) -> tuple[Scores, Mapping[str, Mapping[int, int]]]:
        """Returns what each of the text's terms is worth, and how often each note has it."""
        asked = _asked(text)
        counts = self._store.counts(self._affordable(text, asked), self._corpus.mask)
        spread = {term: len(counts[term]) for term in counts}
        return rank.weights(asked, spread, len(self._corpus.chosen)), counts

    def _by_words(self, worth: Scores, counts: Mapping[str, Mapping[int, int]]) -> Scores:
        corpus = self._corpus
        by_id = rank.by_words(worth, counts, corpus.lengths, corpus.usual_length)
        return {corpus.paths[id_]: score for id_, score in by_id.items()}

    def _affordable(self, text: str, terms: Collection[str]) -> Collection[str]:
        """Returns only the rarest terms, if scoring them all would be slow."""
        if len(self._corpus.chosen) < WIDESPREAD or len(terms) <= MAX_WIDESPREAD_TERMS:
            return terms
        words, chosen = words_of(text), self._corpus.mask
        spread = {term: self._store.spread(words[term], chosen, WIDESPREAD) for term in terms}
        rarest = sorted(filter(spread.get, terms), key=lambda t: (spread[t], -len(t), t))
        narrow = sum(spread[term] < WIDESPREAD for term in rarest)
        absent = [term for term in terms if not spread[term]]  # free, and they lower the scores
        if narrow >= ENOUGH_TERMS:
            wide = 0
        elif len(self._corpus.chosen) < HUGE:
            wide = MAX_WIDESPREAD_TERMS
        else:
            wide = 0 if narrow else 1
        return rarest[: min(MAX_TERMS, narrow + wide)] + absent

    def _links(self, sources: list[str]) -> dict[str, set[str]]:
        return {source: self._linked_from(source) for source in sources}

    def _linked_from(self, source: str) -> set[str]:
        known = self._read(source)
        paths = (self._resolve(target, source) for target in (links_of(known[1]) if known else ()))
        return {path for path in paths if path and path in self._corpus.chosen and path != source}


def terms_in(text: str) -> list[str]:
    """Returns the distinct terms of a text, as a search reads them, without the filler words."""
    return [term for term in terms_of(text) if term not in _fillers()]


def _asked(text: str) -> Mapping[str, float]:
    """Counts the query's terms. Filler words are searched only when there is nothing else."""
    terms = terms_of(text)
    telling = {term: count for term, count in terms.items() if term not in _fillers()}
    return telling or dict.fromkeys(terms, _FILLER_COUNT)


@cache
def _fillers() -> frozenset[str]:
    return frozenset(terms_of(_FILLERS))
