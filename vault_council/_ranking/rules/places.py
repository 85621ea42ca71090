"""Says which place in a repo each glob of a scope stands for, and how close two places are."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from vault_council._git.rules.scope import included, matcher, may_name_a_new_file, overlap
from vault_council._notes.globs import expanded

MAX_PLACES = 60
# What it says of two tasks that both may work in a place. The wider the place, the less.
SAME_FILE = 1.0
SAME_FOLDER = 0.8
SAME_TOP_FOLDER = 0.5
SAME_KIND_OF_FILE = 0.35
SIDE_BY_SIDE = 0.25
_PLAIN_START = re.compile(r"(?:\\.|[^*?\[\\])*")
_ESCAPE = re.compile(r"\\(.)")
_EXTENSION = re.compile(r"\.\w+$")
# It splits `parseHTTP2Frame` into four words, and keeps a word of any other script whole.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


@dataclass(frozen=True)
class RepoPlace:
    """One glob, without braces. It need not match any file yet."""

    glob: str

    @cached_property
    def is_plain(self) -> bool:
        """Whether it has no wildcard."""
        return bool(_PLAIN_START.fullmatch(self.glob))

    @cached_property
    def path(self) -> str:
        """The file that it names, or the deepest folder that holds all that it matches."""
        start = _PLAIN_START.findall(self.glob)[0]
        return _ESCAPE.sub(r"\1", start if self.is_plain else start.rpartition("/")[0]).strip("/")

    @cached_property
    def is_file(self) -> bool:
        return self.is_plain and may_name_a_new_file(self.path) and not self.glob.endswith("/")

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def names(self) -> list[str]:
        """The names in it that have no wildcard."""
        plain = (name for name in self.glob.split("/") if name and _PLAIN_START.fullmatch(name))
        return [_ESCAPE.sub(r"\1", name) for name in plain]

    @property
    def extension(self) -> str:
        return "".join(_EXTENSION.findall(self.glob))

    @cached_property
    def narrowness(self) -> float:
        """How much it says of two tasks that both may work here."""
        if self.is_file or may_name_a_new_file(self.glob.removeprefix("**/")):
            return SAME_FILE
        if self.folder:
            return SAME_FOLDER
        if self.names:
            return SAME_TOP_FOLDER
        return SAME_KIND_OF_FILE if self.glob.strip("*/") else 0

    def lies_in(self, globs: Sequence[str]) -> bool:
        """Returns whether the globs cover its file, or the whole of its folder."""
        return matcher(globs)(self.path if self.is_file else f"{self.path}/any".lstrip("/"))


def places_in(scope: Sequence[str]) -> list[RepoPlace]:
    """Returns the places of a scope. The whole repo is no place, and nor is an exclusion."""
    places = map(RepoPlace, dict.fromkeys(expanded(included(scope))))
    return [place for place in places if place.narrowness][:MAX_PLACES]


def closeness(ours: RepoPlace, theirs: RepoPlace) -> float:
    """Returns 1 for the same file, less for a wider overlap or a shared folder, and else 0."""
    if _overlap(ours, theirs):
        return min(ours.narrowness, theirs.narrowness)
    is_beside = ours.is_file and theirs.is_file and ours.folder == theirs.folder
    return SIDE_BY_SIDE if is_beside and ours.folder else 0


def _overlap(first: RepoPlace, second: RepoPlace) -> bool:
    """Returns whether some file could be in both. It avoids comparing patterns, which is slow."""
    if first.is_plain and second.is_plain:
        shorter, longer = sorted((first.path, second.path), key=len)
        is_bare_name = shorter == posixpath.basename(longer) and first.is_file and second.is_file
        if is_bare_name:
            return first.path == second.path or "/" not in first.glob or "/" not in second.glob
        return f"{longer}/".startswith(f"{shorter}/")
    if first.is_file or second.is_file:
        file, pattern = (first, second) if first.is_file else (second, first)
        return matcher([pattern.glob])(file.path)
    return overlap((first.glob,), (second.glob,))


def keys_to_store(place: RepoPlace) -> list[str]:
    """Returns the keys under which `keys_to_look_up` finds this place from any that is close."""
    keys = [f"at {place.path}", *(f"with {name}" for name in place.names)]
    if place.is_file and place.folder:
        keys.append(f"in {place.folder}")
    if place.extension:
        keys.append(f"ending {place.extension}")
    return keys


def keys_to_look_up(place: RepoPlace) -> list[str]:
    """Returns the keys of the places that may be the same, wider, narrower, or beside this one."""
    keys = [f"at {path}" for path in (place.path, *_folders_above(place.path), "")]
    if place.is_file:
        keys.append(f"in {place.folder}")
    if place.names:
        keys.append(f"with {posixpath.basename(place.path) or place.names[-1]}")
    else:
        keys.append(f"ending {place.extension}")
    return list(dict.fromkeys(keys))


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def words_of(places: Iterable[RepoPlace]) -> str:
    """Returns the words in the last two names of each place: `auth/logIn.ts` has three."""
    words: list[str] = []
    for place in places:
        names = [name for name in _EXTENSION.sub("", place.glob).split("/") if _WORD.search(name)]
        words += _WORD.findall(" ".join(names[-2:]))
    return " ".join(dict.fromkeys(words))
