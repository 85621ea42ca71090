"""Finds the changes that a reviewer should check with extra care."""

import re
from collections.abc import Collection, Iterator, Sequence

from vault_council._core.secrets import holds_secret
from vault_council._core.wording import some_of
from vault_council._git.rules.dependency_files import DEPENDENCY_FILES
from vault_council._git.rules.scope import matcher

_WATCHED = {
    "Tests changed": (
        *("test/", "tests/", "spec/", "__tests__/", "test_*", "conftest.py"),
        *("*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.java", "*Tests.cs"),
    ),
    "CI changed": (
        *(".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/", ".ci/"),
        *(".buildkite/", "Jenkinsfile", "azure-pipelines.yml", ".travis.yml", ".husky/"),
        ".pre-commit-config.yaml",
    ),
    "Dependencies changed": DEPENDENCY_FILES,
}
_OUR_MARKER = re.compile(r"(<{7}|>{7}) [0-9a-f]{40}")


def flags(paths: Sequence[str], patch: str, known_secrets: Collection[str] = ()) -> list[str]:
    """Returns a sentence on each kind of risky change in a diff."""
    if not paths:
        return ["The diff is empty."]
    found = [(title, list(filter(matcher(globs), paths))) for title, globs in _WATCHED.items()]
    secrets = [path for path, line in added_lines(patch) if holds_secret(line, known_secrets)]
    found.insert(0, ("A likely secret was added", list(dict.fromkeys(secrets))))
    return [f"{title}: {some_of(names)}." for title, names in found if names]


def secrets_in_history(history: str, known: Collection[str]) -> list[str]:
    """Returns a flag if an earlier commit added a secret, which a merge would bring along."""
    paths = {path: None for path, line in added_lines(history) if holds_secret(line, known)}
    if not paths:
        return []
    found = f"An earlier attempt committed a likely secret, in {some_of(list(paths))}."
    return [f"{found} `merge_style: squash` keeps those commits off the base."]


def untracked_warning(paths: Sequence[str]) -> str:
    """Returns the warning for a task that names files which git does not track."""
    return f"It names {some_of(paths)}, which is not committed, so no executor gets it."


def with_conflict_markers(patch: str) -> list[str]:
    """Returns the files with conflict markers from our own merges, which hold commit ids."""
    marked = (path for path, line in added_lines(patch) if _OUR_MARKER.match(line))
    return list(dict.fromkeys(marked))


def added_lines(patch: str) -> Iterator[tuple[str, str]]:
    """Yields the path and the text of each line that a patch adds."""
    path, in_header = "", False
    for line in patch.split("\n"):
        if line.startswith(("diff --git ", "@@ ")):
            in_header = line.startswith("diff")
        elif in_header and line.startswith("+++ "):
            path = line[4:].strip('\t"').removeprefix("b/")
        elif not in_header and line.startswith("+"):
            yield path, line[1:]
