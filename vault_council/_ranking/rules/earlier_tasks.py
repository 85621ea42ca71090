"""Finds the earlier tasks that are most like a task, and counts their links as votes for notes."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vault_council._core.task_identity import id_order
from vault_council._ranking.rules.places import SAME_FOLDER, SAME_TOP_FOLDER, RepoPlace, closeness

COMMON = 200  # a word or a place that this many tasks have counts as if all had it
NEIGHBOURS = 20
LATEST = 12
_LEAST_RARITY = 0.05  # a file that every task changes still counts, if there is nothing else
_TELLING_RARITY = 0.15
# Votes are shares of the voters' weight plus this, so that one faint likeness decides little.
_DOUBT = 0.1
_HALF_LIFE = 3  # in tasks
_ALIKE_IN_WORDS = 0.4
_LEAST_SHARED_WORDS = 3


class Use(NamedTuple):
    """One earlier task's use of a word or a place."""

    task: str  # its id
    size: int  # how many words or places that task has
    glob: str = ""  # the place


@dataclass
class Likeness:
    """How much an earlier task is like this one. The first two are cosines, from 0 to 1."""

    files: float = 0
    words: float = 0
    shares_files: bool = False  # more than a folder that most tasks may change
    shared_words: int = 0

    @property
    def is_related(self) -> bool:
        """Whether the likeness is reason enough to add something to a brief."""
        is_alike = self.words >= _ALIKE_IN_WORDS and self.shared_words >= _LEAST_SHARED_WORDS
        return self.shares_files or is_alike


def likenesses(
    places: Mapping[RepoPlace, Sequence[Use]], words: Mapping[str, Sequence[Use]], tasks: int
) -> dict[str, Likeness]:
    """Compares a task with the earlier ones, of which there are `tasks`.

    `places` has, for each of its places, the uses that may be close. `words` has the uses of each
    of its words, leaving out the words that are `COMMON`.
    """
    found: defaultdict[str, Likeness] = defaultdict(Likeness)
    close = [_closest(place, uses) for place, uses in places.items()]
    rarities = [_rarity(_overlapping(each.values()), tasks) for each in close]
    length = math.hypot(*rarities)
    for rarity, each in zip(rarities, close, strict=True):
        for use, nearness in each.items():
            found[use.task].files += rarity * nearness / length / math.sqrt(use.size)
            is_telling = nearness >= SAME_TOP_FOLDER and rarity >= _TELLING_RARITY
            found[use.task].shares_files |= nearness >= SAME_FOLDER or is_telling
    rarities = [_rarity(len(uses), tasks) for uses in words.values()]
    length = math.hypot(*rarities)
    for rarity, uses in zip(rarities, words.values(), strict=True):
        for use in uses:
            found[use.task].words += rarity / length / math.sqrt(use.size)
            found[use.task].shared_words += 1
    return dict(found)


def _closest(place: RepoPlace, uses: Sequence[Use]) -> dict[Use, float]:
    """Returns each task's use that is closest to the place, with its closeness."""
    nearness = {glob: closeness(place, RepoPlace(glob)) for glob in {use.glob for use in uses}}
    closest = {use.task: use for use in sorted(uses, key=lambda use: nearness[use.glob])}
    return {use: nearness[use.glob] for use in closest.values() if nearness[use.glob]}


def _overlapping(nearness: Iterable[float]) -> int:
    return sum(each >= SAME_TOP_FOLDER for each in nearness)


def _rarity(having: int, tasks: int) -> float:
    """Returns nearly 1 for what one task has, and nearly 0 for what all have."""
    if having >= COMMON:
        return _LEAST_RARITY
    return max(_LEAST_RARITY, math.log((tasks + 1) / max(1, having), tasks + 2))


def nearest(cosines: Mapping[str, float], limit: int = NEIGHBOURS) -> list[str]:
    """Returns the tasks with the highest cosines. Among equals, the latest comes first."""
    least = min(heapq.nlargest(limit, cosines.values()), default=0)
    alike = (task for task, cosine in cosines.items() if cosine and cosine >= least)
    return sorted(alike, key=lambda task: (cosines[task], id_order(task)), reverse=True)[:limit]


def votes_by_likeness(
    cosines: Mapping[str, float], links: Mapping[str, Collection[str]]
) -> dict[str, float]:
    """Returns each note's share, from 0 to 1, of the votes of the nearest tasks."""
    return _shares({task: cosines[task] ** 2 for task in nearest(cosines)}, links, _DOUBT)


def votes_by_recency(
    latest: Sequence[str], links: Mapping[str, Collection[str]]
) -> dict[str, float]:
    """Returns each note's share of the votes of the latest tasks, which are given newest first."""
    return _shares({task: 0.5 ** (age / _HALF_LIFE) for age, task in enumerate(latest)}, links, 1)


def _shares(
    weights: Mapping[str, float], links: Mapping[str, Collection[str]], doubt: float
) -> dict[str, float]:
    """Shares out the tasks' weights. A task with many links gives less to each."""
    voters = {task: weight for task, weight in weights.items() if links[task]}
    total = sum(voters.values()) + doubt
    shares: defaultdict[str, float] = defaultdict(float)
    for task, weight in voters.items():
        for note in links[task]:
            shares[note] += weight / total / math.sqrt(len(links[task]))
    return dict(shares)
