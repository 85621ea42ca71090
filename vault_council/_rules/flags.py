"""What a reviewer should look at twice."""

import re
from collections.abc import Iterator, Sequence

from vault_council._rules.scope import matcher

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
    "Dependencies changed": (
        *("package.json", "package-lock.json", "pnpm-lock.yaml", "*.lock", "pyproject.toml"),
        *("requirements*.txt", "setup.py", "setup.cfg", "Pipfile", "Cargo.toml", "go.mod"),
        *("go.sum", "Gemfile", "pom.xml", "build.gradle*", "composer.json", "*.csproj"),
        ".gitmodules",
    ),
}
_SECRET = re.compile(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----(?:\n[-+ ][A-Za-z0-9+/=]{16,})*
    |\b(?:AKIA|ASIA)[0-9A-Z]{16}\b
    |\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|[sr]k_live_|sk-|AIza|xox[abprs]-)
        (?=[\w-]{0,200}\d)[\w-]{24,}
    |(?i:password|passwd|secret|token|api_?key)["']?[ ]?[:=][ ]?["']
        (?=[^"'\s]{0,200}\d)(?=[^"'\s]{0,200}[A-Za-z])[\w+/=.!@#%^&*-]{16,}["']
    """,
    re.VERBOSE,
)
_NAMES_SHOWN = 5


def flags(paths: Sequence[str], patch: str) -> list[str]:
    if not paths:
        return ["The diff is empty."]
    found = [(title, list(filter(matcher(globs), paths))) for title, globs in _WATCHED.items()]
    secrets = [path for path, line in added_lines(patch) if _SECRET.search(line)]
    found.insert(0, ("A likely secret was added", list(dict.fromkeys(secrets))))
    return [f"{title}: {some_of(names)}." for title, names in found if names]


def without_secrets(text: str) -> str:
    """The vault may sync to other machines, so a report repeats no secret."""
    return _SECRET.sub("[likely secret]", text)


def with_conflict_markers(patch: str) -> list[str]:
    marked = (path for path, line in added_lines(patch) if line.startswith(("<<<<<<< ", ">>>>>>> ")))
    return list(dict.fromkeys(marked))


def added_lines(patch: str) -> Iterator[tuple[str, str]]:
    path, in_header = "", False
    for line in patch.split("\n"):
        if line.startswith(("diff --git ", "@@ ")):
            in_header = line.startswith("diff")
        elif in_header and line.startswith("+++ "):
            path = line[4:].strip('\t"').removeprefix("b/")
        elif not in_header and line.startswith("+"):
            yield path, line[1:]


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
