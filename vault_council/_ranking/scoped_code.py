"""Lists the files and symbols of a scope from the person's checkout, without running git."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from vault_council._git.rules.scope import in_scope
from vault_council._outdated.rules.grammars import grammar_of
from vault_council._outdated.rules.symbols import symbols_defined
from vault_council._ranking.rules.naming import ScopedCode
from vault_council._ranking.rules.places import RepoPlace, places_in

# A glob over more than this is broad, and says little about any one of its files.
_MAX_FILES_OF_A_GLOB = 40
_MAX_LISTED = 400
_MAX_FILES = 60
_MAX_PARSED_BYTES = 100_000  # an executor is waiting to start
_NOT_SOURCE = ("node_modules", "__pycache__")


def scoped_code(repo: Path | None, scope: Sequence[str]) -> ScopedCode:
    """Returns what a scope covers. With no repo here, that is only what its globs spell out."""
    places, is_in_scope = places_in(scope), in_scope(scope)
    files = [place.path for place in places if place.is_file]
    wider = [place for place in places if not place.is_file]
    for place in wider if repo else ():
        assert repo
        files += _files_in(repo, place)
    files = [file for file in dict.fromkeys(files) if is_in_scope(file)][:_MAX_FILES]
    folders = dict.fromkeys(place.path for place in wider if place.folder)
    return ScopedCode(tuple(files), tuple(folders), _symbols(repo, files) if repo else frozenset())


def _files_in(repo: Path, place: RepoPlace) -> list[str]:
    """Returns the files that a glob matches, or none if it is broad."""
    if os.path.isfile(repo / place.path):  # its name has no extension
        return [place.path]
    listed = list(islice(_walk(repo, place.path), _MAX_LISTED))
    if len(listed) == _MAX_LISTED:
        return []
    matching = sorted(filter(in_scope([place.glob]), filter(None, listed)))
    return matching if len(matching) <= _MAX_FILES_OF_A_GLOB else []


def _walk(repo: Path, folder: str) -> Iterator[str]:
    """Yields each file's path, and "" for each folder, so that the caller can limit the work."""
    with suppress(OSError), os.scandir(repo / folder) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}".removeprefix("/")
            if entry.name.startswith(".") or entry.name in _NOT_SOURCE:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield ""
                yield from _walk(repo, path)
            else:
                yield path


def _symbols(repo: Path, files: Sequence[str]) -> frozenset[str]:
    symbols: set[str] = set()
    room = _MAX_PARSED_BYTES
    for file in (repo / name for name in files if grammar_of(name)):
        with suppress(OSError):
            stat = file.stat()
            if file.is_file() and stat.st_size <= room:
                room -= stat.st_size
                symbols |= _defined_in(file, (stat.st_mtime_ns, stat.st_size))
    return frozenset(symbols)


@lru_cache(maxsize=_MAX_FILES)
def _defined_in(file: Path, _version: tuple[int, int]) -> frozenset[str]:
    return symbols_defined(file.name, file.read_bytes())
