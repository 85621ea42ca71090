"""Scores the notes that name a scope's files, folders or symbols."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from vault_council._outdated.rules.mentions import is_compound, names_in, path_endings

CLEARLY_NAMED = 0.4  # from this score on, naming is reason enough to add a note to a brief
_MAX_SYMBOLS = 150
_SHORTEST_WORD = 5  # a shorter symbol, such as `run` or `name`, could be anybody's
_CERTAIN = 1.0
_LIKELY = 0.6  # a file's bare name, or a folder
_POSSIBLE = 0.4  # a symbol that is also an ordinary word


@dataclass(frozen=True)
class ScopedCode:
    """What there is to name in a scope."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    symbols: frozenset[str] = frozenset()


def phrases_of(code: ScopedCode) -> list[str]:
    """Returns texts of which any note that names some of the code holds at least one."""
    files = (ending for file in code.files for ending in path_endings(file)[-2:])
    symbols = (each for each in code.symbols if is_compound(each) or len(each) >= _SHORTEST_WORD)
    telling = sorted(symbols, key=lambda each: (not is_compound(each), -len(each), each))
    return list(dict.fromkeys([*files, *code.folders, *telling[:_MAX_SYMBOLS]]))


def named_in(text: str, phrases: Collection[str], code: ScopedCode) -> dict[str, float]:
    """Returns the code that a note names, each with how surely it is this code that is meant.

    Only the lines with one of `phrases` are read closely, since that is slow.
    """
    ends = [posixpath.basename(phrase) for phrase in phrases]
    lines = text.replace("\\_", "_").split("\n")
    names = names_in("\n".join(line for line in lines if any(end in line for end in ends)))
    found = {
        symbol: _CERTAIN if is_compound(symbol) else _POSSIBLE
        for symbol in sorted(names.symbols.intersection(code.symbols, phrases))
    }
    for file in code.files:
        if endings := names.paths.intersection(path_endings(file)):
            is_exact = file in endings or any("/" in ending for ending in endings)
            found[file] = _CERTAIN if is_exact else _LIKELY
    for folder in code.folders:
        if any(f"{path}/".startswith(f"{folder}/") for path in names.paths):
            found[folder] = _LIKELY
    return found


def scores_of(named: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Scores each note from 0 to 1, given what it names. What many notes name counts for less."""
    naming: defaultdict[str, int] = defaultdict(int)
    for names in named.values():
        for name in names:
            naming[name] += 1
    return {
        note: min(1, sum(sure / math.sqrt(naming[name]) for name, sure in sorted(names.items())))
        for note, names in named.items()
        if names
    }
