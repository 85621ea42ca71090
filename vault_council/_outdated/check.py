"""Checks notes against a change to the code. It writes nothing, and so can run on any thread.

The costly steps come last, and only for the few names that are both dropped and in a note.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from vault_council._git.repository import Repository
from vault_council._git.rules.scope import caseless_matcher
from vault_council._outdated import git_queries
from vault_council._outdated.git_queries import ChangedFile
from vault_council._outdated.rules import removals as rules
from vault_council._outdated.rules.findings import OutdatedLine, OutdatedNote, Removal, RemovalKind
from vault_council._outdated.rules.grammars import grammar_of
from vault_council._outdated.rules.outdated_lines import RemovedNames, outdated_note
from vault_council._outdated.rules.removals import ChangedSource
from vault_council._outdated.rules.symbols import definitions_in
from vault_kit.note import Note, parse
from vault_kit.properties import NoteError

MAX_PARSED_FILES = 1000
_MAX_SYMBOLS = 300
_MAX_FILES_WITH_NAME = 50  # a name that is in more files is taken to exist still


@dataclass(frozen=True)
class CodeChange:
    """The difference between two commits of a repo."""

    repo: Repository
    before: str
    after: str
    hidden: Sequence[str] = ()  # globs of the files that are never shared, and give no new name


def check_notes(
    change: CodeChange, paths: Iterable[str], text_of: Callable[[str], str]
) -> list[OutdatedNote]:
    """Returns the notes that name a path or a symbol which the change removes or renames."""
    is_hidden = caseless_matcher(change.hidden)
    files = [
        replace(each, new_path="") if is_hidden(each.new_path) else each
        for each in git_queries.changed_files(change.repo, change.before, change.after)
        if not is_hidden(each.old_path)
    ]
    sources = _parse(change, files)
    candidates = [*_removed_paths(change, files), *rules.dropped_symbols(sources)]
    if not candidates:
        return []
    found = _lines_by_note(RemovedNames(candidates), paths, text_of)
    named = {line.removal for _, _, lines in found for line in lines}
    gone = {each: each for each in named if each.kind is RemovalKind.PATH}
    for symbol in _missing_symbols(change.repo, change.after, named - gone.keys()):
        gone[symbol] = replace(symbol, renamed_to=rules.new_name_of(symbol, sources))
    outdated = []
    for path, note, lines in found:
        confirmed = (replace(e, removal=gone[e.removal]) for e in lines if e.removal in gone)
        outdated.append(outdated_note(path, note, confirmed))
    return [each for each in outdated if each]


def restored(repo: Repository, commit: str, removals: Collection[Removal]) -> set[Removal]:
    """Returns the removals whose path or symbol is in the commit after all."""
    paths = {each for each in removals if each.kind is RemovalKind.PATH}
    alive = rules.spellings_of(repo.paths(commit)) if paths else set()
    symbols = set(removals) - paths
    return {each for each in paths if each.name in alive} | _existing(repo, commit, symbols)


def _parse(change: CodeChange, files: Sequence[ChangedFile]) -> list[ChangedSource]:
    """Parses both versions of the changed source files. Deleted ones come first, new ones last."""
    parsed = [each for each in files if grammar_of(each.old_path or each.new_path)]
    if not any(each.old_path for each in parsed):
        return []
    parsed.sort(key=lambda each: (not each.old_path, bool(each.new_path)))
    versions = [
        ((change.before, each.old_path), (change.after, each.new_path))
        for each in parsed[:MAX_PARSED_FILES]
    ]
    wanted = (version for pair in versions for version in pair if version[1])
    contents = git_queries.read_sources(change.repo, wanted)
    sources = []
    for old, new in versions:
        if all(version in contents for version in (old, new) if version[1]):
            before, after = (definitions_in(v[1], contents.get(v, b"")) for v in (old, new))
            sources.append(ChangedSource(old[1], new[1], before, after))
    return sources


def _removed_paths(change: CodeChange, files: Sequence[ChangedFile]) -> list[Removal]:
    gone = {each.old_path: each.new_path for each in files if each.old_path != each.new_path}
    gone.pop("", None)
    return rules.removed_paths(gone, change.repo.paths(change.after)) if gone else []


def _lines_by_note(
    names: RemovedNames, paths: Iterable[str], text_of: Callable[[str], str]
) -> list[tuple[str, Note, list[OutdatedLine]]]:
    found = []
    for path in paths:
        with suppress(OSError, NoteError):  # a note that cannot be read is in no brief either
            if names.may_be_in(text := text_of(path)):
                note = parse(text)
                if lines := names.lines_in(text, note):
                    found.append((path, note, lines))
    return found


def _missing_symbols(repo: Repository, commit: str, symbols: Collection[Removal]) -> set[Removal]:
    examined = set(sorted(symbols)[:_MAX_SYMBOLS])
    return examined - _existing(repo, commit, examined)


def _existing(repo: Repository, commit: str, symbols: Collection[Removal]) -> set[Removal]:
    """Returns the symbols that some file of the commit has, or may have."""
    with_name = git_queries.files_with_words(repo, commit, {each.name for each in symbols})
    places = {
        each: [path for path in with_name.get(each.name, ()) if rules.may_keep_alive(path, each)]
        for each in symbols
    }
    common = {each for each, paths in places.items() if len(paths) > _MAX_FILES_WITH_NAME}
    wanted = ((commit, path) for each in places.keys() - common for path in places[each])
    contents = git_queries.read_sources(repo, wanted)

    def is_in(path: str, symbol: Removal) -> bool:
        source = contents.get((commit, path))
        return source is None or rules.keeps_alive(path, source, symbol)

    return common | {
        each for each in places.keys() - common if any(is_in(p, each) for p in places[each])
    }
