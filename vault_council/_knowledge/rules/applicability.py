"""Judges whether an answer or a lesson from one task can be given to another."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from vault_council._git.rules.scope import in_scope, included, overlap
from vault_council._notes.globs import expanded

_SENTENCE_END = re.compile(r"[.?!;:](?:\s|$)|\n")
_CHANGING = re.compile(
    r"\b(?:edit|chang|modif|updat|touch|add|append|(?:re)?writ|creat|delet|remov|renam|mov|bump"
    r"|fix|patch|regenerat)(?:e|es|s|y|ed|ied|ing|ying|ten)?\b",
    re.IGNORECASE,
)
_FORBIDDING = re.compile(r"\b(?:not|never|no need|without|avoid)\b|n['\u2019]t\b", re.IGNORECASE)
# After one of these, a file is named as an example or a source, and not as one to change.
_REFERRING = re.compile(r"\b(?:like|as in|from|per|see|follow\w*|using|according)\b", re.IGNORECASE)
_EXTENSIONS = (
    "md|mdx|rst|txt|adoc|toml|ya?ml|json|jsonc|ini|cfg|conf|lock|xml|csv|sql|proto|sh|py|pyi"
    "|[cm]?[jt]sx?|vue|svelte|html|s?css|go|mod|rs|java|kts?|gradle|rb|php|swift|cs|[ch](?:pp)?"
)
_PATH = re.compile(
    rf"(?<![\w./:@-])(?:(?:[\w.-]+/)*(?:[\w.-]+\.(?:{_EXTENSIONS})|Makefile|Dockerfile|CHANGELOG"
    r"|README)|(?:[\w.-]+/)+)(?![\w/-]|\.\w)"
)
_FRAMEWORK = re.compile(r"[A-Z][a-z]+\.js")  # such as Node.js

# Words that point at something which only the task's own reader has seen.
_POINTS_AT_ITS_TASK = re.compile(
    "|".join(
        (
            r"\b(?:see|read|per|address\w*|fix\w*|appl(?:y|ied)|follow\w*)(?: \w+){0,2}"
            r" (?:my|your|the \w+'s) (?:\w+ )?(?:comments?|feedback|remarks?|notes?)\b",
            r"\b(?:comments?|remarks?) (?:in|on) the diff\b",
            r"\b(?:see|as|described|mentioned|noted|shown) (?:above|below)\b",
            r"\b(?:the|my|your) (?:comments?|feedback|error|output) (?:above|below)\b",
            r"\bas (?:requested|discussed|asked|agreed|I said)\b",
            r"\b(?:this|that) (?:task|attempt|diff|report|ticket|one)\b",
            r"\b(?:my|the) (?:last|previous|earlier) (?:attempt|try)\b",
            r"\battempt \d+\b|\bT-\d{3,}\b",
            r"\bline \d+\b",
            r"^\W*(?:please )?(?:try|do it|fix it|once) (?:again|more|over|properly)\W*$",
        )
    ),
    re.IGNORECASE,
)
_FEWEST_WORDS = 2


def stands_alone(lesson: str) -> bool:
    """Returns whether a lesson can be understood by someone who has not seen its task."""
    is_a_sentence = len(lesson.split()) >= _FEWEST_WORDS or not lesson.isascii()
    return is_a_sentence and not _POINTS_AT_ITS_TASK.search(lesson)


def fits_scope(text: str, scope: Sequence[str], always_in_scope: Sequence[str]) -> bool:
    """Returns whether a task with this scope may change every file that the text says to change."""
    if not scope:
        return True
    return all(_may_change(path, scope, always_in_scope) for path in _files_to_change(text))


def _files_to_change(text: str) -> Iterator[str]:
    """Yields each path that comes after a verb such as "edit" in its sentence."""
    for sentence in _SENTENCE_END.split(text):
        verb = _CHANGING.search(sentence)
        if verb and not _FORBIDDING.search(sentence[: verb.start()]):
            objects = _REFERRING.split(sentence[verb.end() :])[0]
            paths = (found[0].removeprefix("./") for found in _PATH.finditer(objects))
            yield from (path for path in paths if path and not _FRAMEWORK.fullmatch(path))


def _may_change(path: str, scope: Sequence[str], always_in_scope: Sequence[str]) -> bool:
    if in_scope(scope)(path) or (always_in_scope and in_scope(always_in_scope)(path)):
        return True
    if path.endswith("/"):
        return overlap((path,), tuple(scope))
    # People leave out a file's folder, so `parser.py` may be the scope's `src/parser.py`.
    names = (glob.rpartition("/")[2] for glob in expanded(included(scope)))
    return "/" not in path and any(name.strip("*") and fnmatchcase(path, name) for name in names)
