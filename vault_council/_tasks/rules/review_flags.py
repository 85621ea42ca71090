"""Finds the changes that a reviewer should check with extra care."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from vault_council._core.secrets import holds_secret
from vault_council._core.wording import some_of
from vault_council._git.rules.dependency_files import DEPENDENCY_FILES
from vault_council._git.rules.scope import caseless_matcher, matcher
from vault_council._tasks.rules.gate_definitions import matching

TESTS = (
    *("test/", "tests/", "spec/", "__tests__/", "test_*", "conftest.py"),
    *("*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.java", "*Tests.cs"),
)
_CI = (
    *(".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/", ".ci/"),
    *(".buildkite/", "Jenkinsfile", "azure-pipelines.yml", ".travis.yml", ".husky/"),
    *(".pre-commit-config.yaml", "lefthook.y*ml", ".lefthook.y*ml", ".githooks/"),
)
# These tell an agent or an editor what to do, or what to run, on the person's own machine.
_AGENTS_AND_EDITORS = (
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md"),
    *(".agents", ".claude", ".claude-plugin", ".codex", ".gemini", ".qwen", ".mcp.json"),
    *(".opencode", "opencode.json*", ".aider*", ".cursor", ".cursorrules", ".cursorignore"),
    *(".windsurf*", ".clinerules", ".roo", ".roomodes", ".continue", ".kiro", ".junie"),
    *("/.github/copilot-instructions.md", "/.github/instructions", "/.github/prompts"),
    *("/.github/agents", "/.github/hooks", ".devcontainer*", ".editorconfig", ".obsidian"),
    *(".vscode", "*.code-workspace", ".idea", ".zed", ".helix", "*.sublime-project"),
    *(".nvim.lua", ".nvimrc", ".exrc", ".dir-locals.el"),
)
# Once merged, these decide whether later files are encrypted, and where LFS files are uploaded.
_HOW_GIT_STORES_FILES = (".gitattributes", "/.lfsconfig", "/.git-crypt")
EMPTY_DIFF = "The diff is empty."
UNCHANGED_NOTE = "It changes nothing in the note."
_SECRET_ADDED = "A likely secret was added"
_OUR_MARKER = re.compile(r"(<{7}|>{7}) [0-9a-f]{40}")


@dataclass(frozen=True)
class RiskyChange:
    """One kind of risky change in a diff, with the flag's sentence and the files concerned."""

    flag: str
    paths: tuple[str, ...] = ()
    is_severe: bool = False


def risky_changes(
    paths: Sequence[str],
    patch: str,
    known_secrets: Collection[str] = (),
    *,
    new_files: Collection[str] = (),
    gate_patterns: Collection[str] = (),
    run_by_git: Collection[str] = (),
) -> list[RiskyChange]:
    """Returns each kind of risky change in a diff, the worst first.

    `gate_patterns` match the files that define the project's gates. `run_by_git` has the files that
    the person's git settings run, outside any sandbox.
    """
    if not paths:
        return [RiskyChange(EMPTY_DIFF)]
    secrets = [path for path, line in added_lines(patch) if holds_secret(line, known_secrets)]
    found: dict[str, Iterable[str]] = {
        _SECRET_ADDED: dict.fromkeys(secrets),
        "Files that define a gate changed": matching(gate_patterns, paths),
        "Settings of an agent or an editor changed": filter(
            caseless_matcher(_AGENTS_AND_EDITORS), paths
        ),
        # A new test cannot weaken the others.
        "Tests changed": (path for path in filter(matcher(TESTS), paths) if path not in new_files),
        "CI changed": filter(matcher(_CI), paths),
        "How git stores files changed": filter(caseless_matcher(_HOW_GIT_STORES_FILES), paths),
        "A file that your git runs changed": (path for path in paths if path in run_by_git),
        "Dependencies changed": filter(matcher(DEPENDENCY_FILES), paths),
    }
    listed = ((title, tuple(names)) for title, names in found.items())
    return [
        RiskyChange(f"{title}: {some_of(names)}.", names, is_severe=title == _SECRET_ADDED)
        for title, names in listed
        if names
    ]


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
