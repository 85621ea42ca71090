"""Scopes: which changes a task may make, and which tasks could touch the same files."""

import re
import string
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import chain, product

from pathspec import GitIgnoreSpec, PathSpec

from vault_council._core.wording import some_of
from vault_council._notes.globs import expanded

OUR_FOLDER = ".council"
_ENV_TEMPLATES = "!.env*{example,sample,template,.dist,.tmpl}"
DEFAULT_NEVER_SHARE = (
    *(".env*", _ENV_TEMPLATES),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh/", ".aws/", ".netrc", ".pypirc"),
    *(".git-credentials", "credentials.json", "secrets.json", "secrets.y*ml", "*.tfstate*"),
)
_WILDCARD = re.compile(r"\*+|\?|(?<!\\)\[[^\]]+\]")

_MANIFESTS = {
    **dict.fromkeys(
        ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
        "package.json",
    ),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), "pyproject.toml"),
    **dict.fromkeys(("go.sum", "go.work.sum"), "go.mod"),
    **{f"{name}.lock": name for name in ("Pipfile", "Gemfile", "Podfile")},
    "Cargo.lock": "Cargo.toml",
    "composer.lock": "composer.json",
    "mix.lock": "mix.exs",
    "pubspec.lock": "pubspec.yaml",
    "Package.resolved": "Package.swift",
}

Matcher = Callable[[str], bool]


def matcher(globs: Sequence[str]) -> Matcher:
    """Returns a function that tells whether a path matches one of these globs."""
    return _matcher(tuple(globs))


@lru_cache(maxsize=1024)
def _matcher(globs: tuple[str, ...]) -> Matcher:
    return GitIgnoreSpec.from_lines(expanded(globs)).match_file


def in_scope(scope: Sequence[str]) -> Matcher:
    """Returns a matcher for the paths in a scope.

    An empty scope is the whole repo. A scope with only exclusions is everything that they leave.
    """
    globs = scope if included(scope) else ["**", *scope]
    return matcher([each for glob in globs for each in _with_contents(glob)])


def _with_contents(glob: str) -> list[str]:
    """Makes an excluded folder exclude its files, which `**` would otherwise keep."""
    if not glob.startswith("!"):
        return [glob]
    folder = glob[1:].rstrip("/")
    return [glob, f"!{folder}/**" if "/" in folder else f"!**/{folder}/**"]


def matching_nothing(scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Returns the globs of a scope that match none of these paths, exclusions aside."""

    def matches_one(glob: str) -> bool:
        # Looking for the plain start of the glob is much quicker than matching each path.
        start = re.split(r"[*?\[{\\]", glob)[0].strip("/")
        return any(map(matcher([glob]), (path for path in paths if start in path)))

    return [glob for glob in included(scope) if not matches_one(glob)]


def may_name_a_new_file(glob: str) -> bool:
    """Returns whether a glob is the plain name of one file, which the task may be about to add."""
    return not _WILDCARD.search(glob) and _names_a_file(glob)


def scope_warning(globs: Sequence[str]) -> str:
    return f"In its scope, {some_of(globs)} matches no file in the repo."


def exclusive_part(scope: Sequence[str], always_in_scope: Sequence[str]) -> tuple[str, ...]:
    """Returns a scope without the globs that name only files which any task may change."""
    is_shared = matcher(always_in_scope)
    return tuple(
        glob for glob in scope if glob not in always_in_scope and not is_shared(glob.lstrip("/"))
    )


def with_lock_files(scoped: Matcher, changed: Sequence[str]) -> Matcher:
    """Extends a scope's matcher to the lock files of the manifests that are in the scope.

    The manifest must be beside the lock file or, as in a monorepo, be a changed file below it.
    """

    def follows(path: str) -> bool:
        name = path.rpartition("/")[2]
        folder, manifest = path.removesuffix(name), _MANIFESTS.get(name)
        below = (p for p in changed if p.startswith(folder) and p.endswith(f"/{manifest}"))
        return manifest is not None and any(map(scoped, chain([folder + manifest], below)))

    return lambda path: scoped(path) or follows(path)


def literal_glob(path: str) -> str:
    """Returns a glob for this path, anchored at the root, with `?` for each special character."""
    glob = re.sub(r"[*\[\]{\\]|^[!#]| $", "?", path)
    return glob if "/" in path else f"/{glob}"


def hidden_globs(never_share: Sequence[str]) -> tuple[str, ...]:
    """Returns the globs of the files that no executor is given: the defaults and the project's.

    Their braces are expanded, since git itself is given them.
    """
    return (*expanded([*DEFAULT_NEVER_SHARE, *never_share]), f"/{OUR_FOLDER}")


def hide_the_same_secrets(first: Sequence[str], second: Sequence[str]) -> bool:
    """Returns whether two lists of hidden globs are the same, but for what an upgrade changes.

    Earlier versions expanded no glob, and made an exception only for `.env.example`.
    """
    templates = expanded([_ENV_TEMPLATES, "!.env.example"])

    def essentials(globs: Sequence[str]) -> list[str]:
        return [each for each in dict.fromkeys(expanded(globs)) if each not in templates]

    return essentials(first) == essentials(second)


def caseless_matcher(globs: Sequence[str]) -> Matcher:
    """Returns a matcher that ignores case, as some file systems do. Use it for hidden files."""
    return _caseless_matcher(tuple(glob.lower() for glob in globs))


@lru_cache(maxsize=64)
def _caseless_matcher(globs: tuple[str, ...]) -> Matcher:
    lines = expanded(globs)
    like_git, last_wins = GitIgnoreSpec.from_lines(lines), PathSpec.from_lines("gitignore", lines)

    def matches(path: str) -> bool:
        is_included = like_git.check_file(path.lower()).include
        if is_included is False:
            # GitIgnoreSpec lets an exception for a file override a later glob for its folder.
            return last_wins.match_file(path.lower())
        return bool(is_included)

    return matches


@lru_cache(maxsize=4096)
def overlap(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Returns whether some file could be in both scopes. Exclusions are ignored."""
    pairs = product(*(expanded(included(scope)) for scope in (first, second)))
    return any(
        _patterns_overlap(_segments(a), _segments(b), "**", _names_overlap)
        or matcher([a])(_example(b))
        or matcher([b])(_example(a))
        for a, b in pairs
    )


def included(scope: Sequence[str]) -> list[str]:
    """Returns a scope without its exclusions."""
    return [glob for glob in scope if not glob.startswith("!")]


def _segments(glob: str) -> tuple[str, ...]:
    """Splits a glob into path segments, adding `**` where it matches at any depth.

    Git matches a bare name such as `docs` at any depth, which would make all scopes overlap. People
    mean the one in the root folder, so that is how it is read here.
    """
    segments = tuple(glob.strip("/").split("/"))
    if "/" not in glob.rstrip("/") and _WILDCARD.search(glob):
        segments = ("**", *segments)
    return segments if _names_a_file(glob) else (*segments, "**")


def _names_a_file(glob: str) -> bool:
    return bool(re.search(r"[^/]\.[^./]+$", glob))


def _example(glob: str) -> str:
    """Returns one path that the glob matches, with `x` in place of each wildcard."""
    return _WILDCARD.sub("x", "/".join(_segments(glob))).replace("\\", "")


def _names_overlap(first: str, second: str) -> bool:
    """Returns whether some file name could match both patterns."""
    a, b = (re.findall(r"\\.|\[[^\]]+\]|.", name) for name in (first, second))
    return _patterns_overlap(a, b, "*", _characters_overlap)


def _characters_overlap(first: str, second: str) -> bool:
    """Returns whether some character could match both."""
    if len(first) == len(second) == 1:
        return first == second or "?" in (first, second)
    candidates = first + second + string.ascii_letters
    return any(_is_character(each, first) and _is_character(each, second) for each in candidates)


def _is_character(character: str, pattern: str) -> bool:
    if pattern.startswith("\\"):
        return character == pattern[-1]
    return fnmatchcase(character, pattern.replace("[^", "[!"))


def _patterns_overlap(
    a: Sequence[str], b: Sequence[str], star: str, same: Callable[[str, str], bool]
) -> bool:
    """Returns whether some sequence matches both patterns. `star` matches any run of items."""

    @cache
    def rest(i: int, j: int) -> bool:
        if i == len(a) or j == len(b):
            return all(item == star for item in (*a[i:], *b[j:]))
        if star in (a[i], b[j]):
            return rest(i + 1, j) or rest(i, j + 1)
        return same(a[i], b[j]) and rest(i + 1, j + 1)

    return rest(0, 0)
