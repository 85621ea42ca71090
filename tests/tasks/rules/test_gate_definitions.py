"""Which files define a gate, and which does it only examine?"""

import json

import pytest

from vault_council._tasks.rules.gate_definitions import defining_patterns, matching

REPO = {
    "Makefile": (
        "include rules/common.inc\n"
        "SOURCES = src/main.c \\\n\tsrc/util.c\n"
        "src/main.o: src/main.c\n\t$(CC) -c src/main.c\n"
        "check: src/main.o\n\t@./run-tests.sh\n\t$(PYTHON) verify.py src/app.py\n"
    ),
    "run-tests.sh": '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\necho "it\'s\nfine"\n',
    "shared.sh": "cd web && npm test # never ./old.sh\n./run-tests.sh --again\n",
    "web/package.json": json.dumps(
        {"main": "src/index.js", "scripts": {"test": "node --trace-warnings harness.js"}}
    ),
    "other/package.json": "not JSON",
}
SOURCES = ["src/main.c", "src/util.c", "src/app.py", "web/src/index.js", "old.sh", "README.md"]


def defining(gate, paths):
    def read(patterns):
        return {path: REPO[path] for path in matching(patterns, REPO)}

    return matching(defining_patterns([gate], read), paths)


def test_a_gate_is_followed_through_every_file_that_it_runs():
    reached = ["Makefile", "rules/common.inc", "run-tests.sh", "shared.sh", "verify.py"]
    reached += ["web/package.json", "web/harness.js"]
    assert defining("make check", [*reached, *SOURCES]) == reached


@pytest.mark.parametrize(
    ("gate", "path"),
    [
        ("make check", "GNUmakefile"),  # it would be read in place of the Makefile
        ("make check", "check"),
        ("sh -c 'cd api && make'", "api/makefile"),
        ("uv run just lint", "Justfile"),
        ("uv run --frozen check.py", "check.py"),
        ("CI=1 timeout 60 ./check", "check"),
        ("true\nbash -eu ../Check.sh", "Check.sh"),
        ("sh 'my checks/all.sh'", "my checks/all.sh"),
        ('test -z "$(./unformatted)"', "unformatted"),
        (".venv/bin/python3.12 -m checks.run", "checks/run.py"),
        ("python -m pytest", "pytest.py"),
        ("python scripts/check.py", "scripts/helpers.py"),
        ("npx tsx check.ts", "check.ts"),
        ("ruff check --config=lint/strict.toml", "lint/strict.toml"),
        ("uv run ruff check", "src/.gitignore"),
        ("tsc -p build.json", "build.json"),
        ("./mvnw verify", ".mvn/maven.config"),
        ("anything", "tests/unit/conftest.py"),
        ("anything", "web/vitest.config.ts"),
        ("anything", "ruff.toml"),
    ],
)
def test_it_defines_the_gate(gate, path):
    assert defining(gate, [path]) == [path]


@pytest.mark.parametrize(
    ("gate", "path"),
    [
        ("pytest", "Makefile"),
        ("pytest", ".gitignore"),
        ("pytest tests/test_new.py", "tests/test_new.py"),
        ("make test", "test/test_new.py"),
        ("ruff check . app.py", "app.py"),
        ("python -m py_compile app.py", "app.py"),
        ("node --check index.js", "index.js"),
        ("sh -n deploy.sh", "deploy.sh"),
        ("test -f a.txt && grep -c x a.txt", "a.txt"),
        ("./check.sh", "precheck.sh"),
    ],
)
def test_it_does_not_define_the_gate(gate, path):
    assert defining(gate, [path]) == []
