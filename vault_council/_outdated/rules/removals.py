"""Works out which paths and symbols a change takes away, and what they are called now."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from vault_council._outdated.rules.findings import Removal, RemovalKind
from vault_council._outdated.rules.grammars import grammar_of
from vault_council._outdated.rules.mentions import is_compound, path_endings
from vault_council._outdated.rules.symbols import Definition, is_in_code, symbols_defined

_ALIKE = 0.75  # the share of two definitions' words that must agree for one to be a rename
_CLEAR_LEAD = 0.02
_COMPARED_WORDS = 400
_MAX_SUCCESSORS = 200
_WORDS = re.compile(r"\w+")
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e)/|(^|/)(test_|conftest\.)"
    r"|[._](test|spec)\.\w+$|Tests?\.\w+$"
)
_SAMPLES = re.compile(
    r"(^|/)(examples?|samples?|demos?|experiments?|scaffold\w*|fixtures|testdata|vendor)/"
)
_SETTINGS = re.compile(r"^\.|^[^.]+$|\.(json|ya?ml|toml|ini|cfg|conf|env|lock|xml|txt)$")
# These files speak of code, or record what it once was.
_NOT_CODE = re.compile(
    r"(\.(md|mdx|markdown|rst|adoc|txt|log|lock|snap|map|diff|patch|svg|csv|jsonl)"
    r"|(^|/)(changelog|changes|history|news|readme))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ChangedSource:
    """What one source file defined before and after a change."""

    old_path: str
    new_path: str
    before: Sequence[Definition]
    after: Sequence[Definition]


def removed_paths(gone: Mapping[str, str], remaining: Iterable[str]) -> list[Removal]:
    """Returns each spelling of a file or folder that no longer fits anything in the repo.

    `gone` has the new path of each file that was renamed, and "" for each that was deleted.
    """
    alive = spellings_of(remaining)
    found: dict[str, Removal] = {}
    for path, new_path in {**gone, **_new_folders(gone)}.items():
        for name in _spellings(path):
            if name not in alive and _is_telling(name, path, is_file=path in gone):
                found.setdefault(name, Removal(RemovalKind.PATH, name, path, new_path))
    return list(found.values())


def spellings_of(files: Iterable[str]) -> set[str]:
    """Returns every way in which a note may name one of these files, or a folder above one."""
    paths = set(files)
    for folder in {posixpath.dirname(path) for path in paths}:
        paths.update(_folders(f"{folder}/"))
    return {name for path in paths for name in _spellings(path)}


def dropped_symbols(sources: Sequence[ChangedSource]) -> list[Removal]:
    """Returns the symbols that none of the changed files defines any more.

    Another file may still have them, which `keeps_alive` tells.
    """
    kept = {
        each.name for source in sources if not is_test(source.new_path) for each in source.after
    }
    kept_anywhere = {each.name for source in sources for each in source.after}
    found: dict[str, Removal] = {}
    for source in sorted(sources, key=lambda each: is_test(each.old_path)):
        still_defined = kept_anywhere if is_test(source.old_path) else kept
        for each in source.before:
            if each.name not in still_defined:
                kind = RemovalKind.VALUE if each.is_value else RemovalKind.DEFINITION
                found.setdefault(each.name, Removal(kind, each.name, source.old_path))
    return list(found.values())


def new_name_of(removal: Removal, sources: Sequence[ChangedSource]) -> str:
    """Returns the new symbol whose definition is clearly the most like the old one, or ""."""
    home = next(each for each in sources if each.old_path == removal.path)
    old = next(each for each in home.before if each.name == removal.name)
    old_words, scores = _words_of(old), dict[str, float]()
    for new in islice(_successors(old, home, sources), _MAX_SUCCESSORS):
        matcher = SequenceMatcher(None, old_words, _words_of(new), autojunk=False)
        if matcher.quick_ratio() >= _ALIKE:
            scores[new.name] = max(matcher.ratio(), scores.get(new.name, 0))
    best, second, *_ = [*sorted(scores.values(), reverse=True), 0, 0]
    if best < _ALIKE or best - second < _CLEAR_LEAD:
        return ""
    return max(scores, key=scores.__getitem__)


def may_keep_alive(path: str, removal: Removal) -> bool:
    """Returns whether a symbol could live on in this file. A test's mock of it does not count."""
    return not _NOT_CODE.search(path) and (is_test(removal.path) or not is_test(path))


def keeps_alive(path: str, source: bytes, removal: Removal) -> bool:
    """Returns whether a file that holds the symbol's name as a word shows that it still exists."""
    if grammar_of(path) is None:
        return True  # it may be defined there, in a language that we cannot parse
    # A single word that the code still uses, such as `Register`, may be a library's.
    if removal.kind is RemovalKind.VALUE or not is_compound(removal.name):
        return is_in_code(path, source, removal.name)
    return removal.name in symbols_defined(path, source)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def _is_telling(name: str, path: str, *, is_file: bool) -> bool:
    """Returns whether a note that has this spelling is likely to mean this very path.

    A `config.yaml` or a `scripts/` may be any, such as one in the folder of the program's user.
    """
    if name == path:
        return True
    if _SAMPLES.search(path.removesuffix(name)):
        return False
    if is_file:
        return "/" in name or not _SETTINGS.search(name)
    return name != posixpath.basename(path)


def _spellings(path: str) -> list[str]:
    """Returns a path's endings, and for a source file also those that an import would use."""
    names = path_endings(path)
    if grammar_of(path):
        modules = path_endings(posixpath.splitext(path)[0])[:-1]
        names += modules
        if path.endswith(".py"):
            names += [each.replace("/", ".") for each in modules]
    elif "." not in path:  # a folder may be a Python package
        names += [each.replace("/", ".") for each in names[:-1]]
    return names


def _folders(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[: end + 1]) for end in range(len(parts))]


def _new_folders(gone: Mapping[str, str]) -> dict[str, str]:
    """Returns the folders above the files, each with the one to which most of them moved, or ""."""
    destinations: dict[str, Counter[str]] = {}
    for path, new_path in gone.items():
        for folder in _folders(path):
            inside = path.removeprefix(folder)
            moved_to = new_path.removesuffix(inside) if new_path.endswith(inside) else ""
            destinations.setdefault(folder, Counter())[moved_to] += 1
    return {folder: counts.most_common(1)[0][0] for folder, counts in destinations.items()}


def _successors(
    old: Definition, home: ChangedSource, sources: Collection[ChangedSource]
) -> Iterator[Definition]:
    """Yields the new definitions that may be the old one renamed, those of its own file first."""
    # A field's definition is too short to be recognised in another file.
    others = [] if old.is_value else [each for each in sources if each is not home]
    for source in (home, *others):
        known = {each.name for each in source.before}
        for new in source.after:
            if new.name not in known and new.is_value == old.is_value:
                yield new


def _words_of(definition: Definition) -> list[str]:
    words = _WORDS.findall(definition.text)[:_COMPARED_WORDS]
    return ["" if word == definition.name else word for word in words]
