"""Adds up what each signal says of a note. docs/search.md tells how the weights were chosen."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

Scores = Mapping[str, float]  # by the path of a note

_WORDS = 0.7
_VOTES = 0.3
_SCOPE_WORDS = 0.8
_NAMED = 0.5
_SAME_FILES = 0.7
_SAME_WORDS = 0.6
_RECENT = 0.6
_FAIR_MATCH = 0.5  # if the best match is weaker than this, it is not scaled up to 1


@dataclass(frozen=True)
class Signals:
    """The first three hold scores of searches. The others run from 0 to 1."""

    words: Scores = field(default_factory=dict)  # the task's text, by BM25 alone
    votes: Scores = field(default_factory=dict)  # the same, with the links between notes
    scope_words: Scores = field(default_factory=dict)  # the words in the scope's paths
    named: Scores = field(default_factory=dict)  # the note names the scope's files or symbols
    same_files: Scores = field(default_factory=dict)  # linked by tasks on the same files
    same_words: Scores = field(default_factory=dict)  # linked by tasks with similar words
    recent: Scores = field(default_factory=dict)  # linked by the latest tasks


def combined(signals: Signals) -> dict[str, float]:
    """Returns each note's score, in which 1 is what the best match by words has from them."""
    total: defaultdict[str, float] = defaultdict(float)
    for weight, scores in (
        (_WORDS, signals.words),
        (_VOTES, signals.votes),
        (_SCOPE_WORDS, signals.scope_words),
    ):
        unit = weight / max(_FAIR_MATCH, max(scores.values(), default=0))
        for path, score in scores.items():
            total[path] += unit * score
    for path, score in signals.named.items():
        total[path] += _NAMED * score
    # The root lets a note with a small share of the votes stand out from those with none.
    for weight, shares in ((_SAME_FILES, signals.same_files), (_SAME_WORDS, signals.same_words)):
        for path, share in shares.items():
            total[path] += weight * math.sqrt(share)
    # Being recent says nothing about this task, so it only raises a note found in another way.
    for path in signals.recent.keys() & total.keys():
        total[path] += _RECENT * math.sqrt(signals.recent[path])
    return dict(total)
