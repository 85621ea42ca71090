"""Orders a change's files for review: the risky ones first, and lock and generated files last."""

import re
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum, auto
from itertools import groupby, islice

from vault_council._git.repository import FileChange
from vault_council._git.rules.scope import matcher
from vault_council._tasks.rules.review_flags import TESTS, added_lines

_LOCK_FILES = (
    *("*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lock.hcl"),
    *("npm-shrinkwrap.json", "pylock.toml", "go.sum", "go.work.sum", "Package.resolved"),
)
_GENERATED = (
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.snap", "__snapshots__/", "/dist/"),
    *("generated/", "__generated__/", "*.generated.*", "*_generated.*", "*.gen.*", "*.g.dart"),
    *("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.go", "*.pb.cc", "*.pb.h", "*.Designer.cs"),
)
_PROSE = ("*.md", "*.rst", "*.adoc", "/docs/", "LICENSE*")
_SAYS_IT_IS_GENERATED = re.compile(r"^\W*(?:@generated\b|.*(?i:generated).*DO NOT EDIT)")
_HEADER_LINES = 5


class _FileGroup(IntEnum):
    """The groups of files, in the order in which they are shown."""

    SECRET = auto()
    FLAGGED = auto()
    CODE = auto()
    TEST = auto()
    PROSE = auto()
    GENERATED = auto()


def by_risk(
    files: Sequence[FileChange], patch: str, with_secrets: Collection[str], flagged: Collection[str]
) -> list[FileChange]:
    """Returns the files in the order for review. Within a group, the larger change goes first.

    Any file can claim to be generated, so that claim never moves a flagged file down.
    """
    is_lock, is_test, is_prose = map(matcher, (_LOCK_FILES, TESTS, _PROSE))
    has_generated_name, claims = matcher(_GENERATED), set(_said_to_be_generated(patch))

    def rank(path: str) -> _FileGroup:
        if path in with_secrets:
            return _FileGroup.SECRET
        if is_lock(path):
            return _FileGroup.GENERATED
        if path in flagged:
            return _FileGroup.FLAGGED
        if has_generated_name(path) or path in claims:
            return _FileGroup.GENERATED
        if is_test(path):
            return _FileGroup.TEST
        return _FileGroup.PROSE if is_prose(path) else _FileGroup.CODE

    return sorted(files, key=lambda f: (rank(f.path), -(f.added or 0) - (f.removed or 0), f.path))


def _said_to_be_generated(patch: str) -> Iterable[str]:
    """Yields the files whose first added lines hold a generator's usual notice."""
    for path, lines in groupby(added_lines(patch), key=lambda each: each[0]):
        if any(_SAYS_IT_IS_GENERATED.match(text[:200]) for _, text in islice(lines, _HEADER_LINES)):
            yield path
