"""Scores notes by their words, and then by the links of those that scored best."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

Scores: TypeAlias = dict[str, float]

WEAK = 0.25  # a score under this is a weak match
VOTERS = 20
_K1, _B = 1.2, 0.75  # BM25's usual constants
_RARITY_POWER = 1.5
_VOTE_WEIGHT = 8.0
_SEED_WEIGHT = 0.5
_BEHIND = 0.99


def weights(asked: Mapping[str, float], spread: Mapping[str, int], notes: int) -> Scores:
    """What each term that some note has is worth, best first, whatever the query's length.

    Terms that no note has lower the worth of the rest: the query is about something else.
    """
    worth = {term: _rarity(spread[term] or 1, notes) * math.sqrt(asked[term]) for term in spread}
    least = math.sqrt(max([1, *asked.values()]))  # or common words alone would be scaled up
    scale = max(least, math.hypot(*worth.values()))
    return {term: worth[term] / scale for term in best(worth, len(worth)) if spread[term]}


def _rarity(having: int, notes: int) -> float:
    """Returns 1 for a term in one note, and nearly 0 for a term in all, however few there are."""
    return math.pow(math.log((notes + 0.001) / having, notes + 0.001), _RARITY_POWER)


def by_words(
    worth: Mapping[str, float],
    counts: Mapping[str, Mapping[int, int]],
    lengths: Sequence[int],
    usual_length: float,
) -> dict[int, float]:
    """Scores the notes with BM25."""
    per_character = _K1 * _B / usual_length
    scores: defaultdict[int, float] = defaultdict(float)
    for term, weight in worth.items():
        for note, count in counts[term].items():
            damping = _K1 * (1 - _B) + per_character * lengths[note]
            scores[note] += weight * count * (_K1 + 1) / (count + damping)
    return scores


def with_votes(words: Scores, links: Mapping[str, Collection[str]], exact: list[str]) -> Scores:
    """Raises the notes that each voter links, but never above the best or an exact match."""
    if not words:
        return {}
    ahead = {path: words[path] for path in [*best(words, 1), *exact]}
    shares = {voter: words[voter] ** 2 for voter in links}
    unit = _VOTE_WEIGHT * max(ahead.values()) / sum(shares.values())
    scores = dict(words)
    for voter, targets in links.items():
        for target in targets:
            scores[target] = scores.get(target, 0) + unit * shares[voter] / math.sqrt(len(targets))
    scale = _BEHIND * min(ahead.values()) / max(scores.values())
    return {path: score * scale for path, score in scores.items()} | ahead


def with_seeds(scores: Scores, links: Mapping[str, Collection[str]]) -> Scores:
    """Raises what the seeds link. A best match that is not weak stays first."""
    raised = dict(scores)
    for targets in links.values():
        for target in targets:
            gain = _SEED_WEIGHT / math.sqrt(len(links) * len(targets))
            raised[target] = raised.get(target, 0) + gain
    for first in best(scores, 1):
        if scores[first] >= WEAK and best(raised, 1) != [first]:
            raised[first] = max(raised.values()) / _BEHIND
    return raised


def best(scores: Scores, limit: int) -> list[str]:
    """Returns the keys with the highest scores. Among equals, they are in alphabetical order."""
    highest = heapq.nlargest(limit, scores.values())  # quicker than comparing by a key
    least = min(highest, default=math.inf)
    top = [key for key, score in scores.items() if score >= least]
    return sorted(top, key=lambda key: (-scores[key], key))[:limit]
