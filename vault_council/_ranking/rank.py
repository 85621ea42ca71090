"""Ranks notes, and merged tasks, for a task. Briefs and `council search --scope` both use this."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vault_council._core.facts import Facts
from vault_council._ranking.history import OPENING, TaskHistory
from vault_council._ranking.history_table import HistoryTable, TaskPool, Visible
from vault_council._ranking.rules import earlier_tasks, naming, places
from vault_council._ranking.rules.combine import Signals, combined
from vault_council._ranking.rules.earlier_tasks import Likeness
from vault_council._ranking.scoped_code import scoped_code
from vault_kit.index import Index
from vault_kit.search import WEAK, Hit, Matches, Search, best, terms_in, without_comments

_MAX_RANKED = 300
_MAX_NOTES_OF_A_NAME = 15  # a name that more notes hold says little of any of them
_MAX_NAMING_NOTES = 25
_STRONG_SCOPE_WORDS = 1.0  # as when a note has a rare word of the scope's paths


@dataclass(frozen=True)
class Wanted:
    """The task that notes are wanted for."""

    text: str
    scope: tuple[str, ...]
    visible: Visible
    linked: Collection[str] = ()  # the notes that it is given already


@dataclass(frozen=True)
class NoteRanking:
    """The notes that bear on a task."""

    signals: Signals
    scores: dict[str, float]
    matches: Matches
    # The notes that its scope or related tasks point at, however few of its words they have.
    vouched_for: Collection[str] = ()
    merged_tasks: Collection[str] = ()  # the ids of related ones, best first
    # for some notes, the words for which the scope found them
    found_by: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def by_words(cls, matches: Matches) -> "NoteRanking":
        """Returns the ranking of a plain search, for work that is not a task."""
        return cls(Signals(), matches.scores, matches)

    @cached_property
    def paths(self) -> list[str]:
        """The best few hundred notes, best first."""
        return best(self.scores, _MAX_RANKED)

    def hits(self, limit: int) -> list[Hit]:
        return self.matches.hits(limit, self.scores, self.found_by)

    def hits_of(self, paths: Iterable[str]) -> list[Hit]:
        chosen = {path: self.scores[path] for path in paths}
        return self.matches.hits(len(chosen), chosen, self.found_by)

    def is_strong(self, path: str) -> bool:
        """Returns whether there is reason enough to add this note to a brief."""
        return path in self.vouched_for or self.matches.scores.get(path, 0) >= WEAK


@dataclass(frozen=True)
class Ranker:
    """Ranks as of one snapshot. `repos` has the checkout of each project on this machine."""

    index: Index
    search: Search
    history: TaskHistory
    facts: Facts
    repos: Mapping[str, Path]

    def rank(self, wanted: Wanted, within: set[str]) -> NoteRanking:
        """Ranks the notes in `within`. A note outside it is not read, and affects no score."""
        signals, vouched_for, merged = self.history.query(
            self.facts,
            lambda table: self._ask_history(table, wanted, within),
            waits=not self.search.may_skip_backlog,
        )
        matches = self.search.match(wanted.text, within, wanted.linked)
        # With no scope, words and the links between notes count as they do in a plain search.
        signals = replace(signals, words=matches.scores, votes=matches.scores)
        found_by: dict[str, str] = {}
        if within and (scope := places.places_in(wanted.scope)):
            by_paths = self.search.words(places.words_of(scope), within)
            names = self._naming(wanted, within)
            named = naming.scores_of(names)
            found_by = dict.fromkeys(by_paths.keys() - matches.words.keys(), places.words_of(scope))
            found_by |= {path: max(names[path], key=names[path].__getitem__) for path in named}
            signals = replace(signals, words=matches.words, scope_words=by_paths, named=named)
            vouched_for |= {path for path in by_paths if by_paths[path] >= _STRONG_SCOPE_WORDS}
            vouched_for |= {path for path in named if named[path] >= naming.CLEARLY_NAMED}
        return NoteRanking(signals, combined(signals), matches, vouched_for, merged, found_by)

    def _ask_history(
        self, table: HistoryTable, wanted: Wanted, within: set[str]
    ) -> tuple[Signals, set[str], list[str]]:
        """Returns the earlier tasks' votes, what related ones link, and the related merged ones."""
        alike = _likenesses(table, TaskPool.LINKING, wanted)
        by_files = {task: likeness.files for task, likeness in alike.items()}
        by_words = {task: likeness.words for task, likeness in alike.items()}
        nearest = {*earlier_tasks.nearest(by_files), *earlier_tasks.nearest(by_words)}
        latest = table.latest(TaskPool.LINKING, wanted.visible, earlier_tasks.LATEST)
        links = {task: self._linked_by(table, task) & within for task in nearest.union(latest)}
        signals = Signals(
            same_files=earlier_tasks.votes_by_likeness(by_files, links),
            same_words=earlier_tasks.votes_by_likeness(by_words, links),
            recent=earlier_tasks.votes_by_recency(latest, links),
        )
        vouched_for = {note for task in nearest if alike[task].is_related for note in links[task]}
        merged = _likenesses(table, TaskPool.MERGED, wanted)
        related = {
            task: each.files + each.words for task, each in merged.items() if each.is_related
        }
        return signals, vouched_for, earlier_tasks.nearest(related)

    def _linked_by(self, table: HistoryTable, task: str) -> set[str]:
        source, links = table.links(task)
        return set(filter(None, (self.index.links.resolve(link, source) for link in links)))

    def _naming(self, wanted: Wanted, within: set[str]) -> dict[str, dict[str, float]]:
        """Returns what notes name of the scope's code. The search index says which few to read."""
        code = scoped_code(self.repos.get(wanted.visible.project), wanted.scope)
        holding = self.search.holding(naming.phrases_of(code), within, _MAX_NOTES_OF_A_NAME)
        phrases: dict[str, list[str]] = {}
        for phrase in sorted(holding, key=lambda each: len(holding[each])):  # the rarest first
            for path in holding[phrase]:
                phrases.setdefault(path, []).append(phrase)
        return {
            path: naming.named_in(without_comments(known[1].body), phrases[path], code)
            for path in list(phrases)[:_MAX_NAMING_NOTES]
            if (known := self.index.as_known(path))
        }


def _likenesses(table: HistoryTable, pool: TaskPool, wanted: Wanted) -> dict[str, Likeness]:
    """Compares the task with the earlier ones of a pool."""
    if not (tasks := table.count(pool, wanted.visible)):
        return {}
    near = table.uses_near(pool, wanted.visible, places.places_in(wanted.scope))
    if exclusions := [glob[1:] for glob in wanted.scope if glob.startswith("!")]:
        for uses in near.values():
            uses[:] = [use for use in uses if not places.RepoPlace(use.glob).lies_in(exclusions)]
    words = table.uses_of_words(pool, wanted.visible, terms_in(wanted.text[: OPENING[pool]]))
    return earlier_tasks.likenesses(near, words, tasks)
