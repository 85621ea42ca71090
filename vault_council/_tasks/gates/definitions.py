"""Reads a commit's Makefiles and scripts, to find the files that define the project's gates."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache, partial

from vault_council._git.repository import Repository
from vault_council._notes.fields import split_gate
from vault_council._notes.kinds import Project
from vault_council._tasks.rules.gate_definitions import defining_patterns, matching

_MAX_LINES = 5000  # of one file; a longer one is generated
# The options that begin with `--no` override the person's settings.
_EVERY_LINE = (
    *("-I", "-z", "-e", "^"),
    *("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules"),
)


def gate_patterns(repo: Repository, commit: str, project: Project) -> frozenset[str]:
    """Returns the patterns of the files that decide what the gates do at this commit."""
    gates = [split_gate(gate)[1] for gate in (*project.gates, *project.after_merge)]
    if not gates:
        return frozenset()
    return _patterns(repo, commit, (*project.setup, *gates, *project.teardown))


@lru_cache(maxsize=16)  # tasks that start from the same commit share the answer
def _patterns(repo: Repository, commit: str, commands: tuple[str, ...]) -> frozenset[str]:
    return defining_patterns(commands, partial(_read, repo, commit))


def _read(repo: Repository, commit: str, patterns: Collection[str]) -> dict[str, str]:
    """Returns the text files that match, by path. One `git grep` reads any number of them."""
    pathspecs = [f":(icase){folder}{each}" for each in patterns for folder in ("", "*/")]
    found = repo.git("grep", *_EVERY_LINE, commit, "--", *pathspecs, ok=(0, 1))
    lines = defaultdict(list)
    for row in found.data.decode(errors="replace").split("\n"):
        name, _, line = row.partition("\0")
        lines[name.removeprefix(f"{commit}:")].append(line)
    return {path: "\n".join(lines[path][:_MAX_LINES]) for path in matching(patterns, lines)}
