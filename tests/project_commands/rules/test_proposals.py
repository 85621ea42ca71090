"""Each case is a habit of real repos that once gave a wrong or a failing proposal."""

import json
import re
import shlex

import pytest

from vault_council._project_commands.rules.inputs import InstalledTools, RepoFiles
from vault_council._project_commands.rules.propose import propose

PACKAGE = '[build-system]\n[project]\nname = "app"\n'
PYTHON = {"pyproject.toml": PACKAGE, "app/__init__.py": "", "tests/test_a.py": ""}
VENV = ". .venv/bin/activate &&"


def proposal(files, *programs, **machine):
    repo = RepoFiles(files, lambda paths: [files[path] for path in paths])
    return propose(repo, InstalledTools(frozenset(programs), **machine))


def workflow(*commands, name="ci", job="test"):
    steps = [{"run": each} for each in commands]
    return {f".github/workflows/{name}.yml": json.dumps({"jobs": {job: {"steps": steps}}})}


def locked(*names):
    return "".join(f'[[package]]\nname = "{name}"\n' for name in names)


def node(scripts, **fields):
    return {"package.json": json.dumps({"scripts": scripts, "devDependencies": {}} | fields)}


def test_python_with_no_lock_file_gets_an_environment():
    with_pip = proposal(PYTHON)
    assert with_pip.setup == [
        "python3 -m venv .venv",
        ".venv/bin/python -m pip install -e . pytest",
    ]
    assert with_pip.gates[-1] == f"{VENV} pytest -q"  # its commands must be on PATH
    assert proposal(PYTHON, "uv").setup[1] == "uv pip install --python .venv -e . pytest"


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        (
            {"pyproject.toml": PACKAGE + "optional-dependencies = {tests = ['pytest'], docs = []}"},
            "-e '.[tests]'",
        ),
        (
            {"pyproject.toml": PACKAGE + "[dependency-groups]\ntest = ['pytest']\ndev = ['tox']"},
            "-e . --group test",
        ),
        (
            {"pyproject.toml": PACKAGE + "[dependency-groups]\nchecks = ['pytest>=8']"},
            "-e . --group checks",
        ),
        ({"setup.py": "setup(extras_require={'testing': TESTS})"}, "-e '.[testing]' pytest"),
        ({"requirements/test.txt": "pytest==8"}, "-e . -r requirements/test.txt"),
        ({"requirements.txt": "pytest\ntrio"}, "-e . -r requirements.txt"),
        (
            {
                "tox.ini": "[testenv]\nextras = cli\ndeps =\n pytest >= 7\n old: six\n # mock\n"
                " py{310,311,312,313}: ipython\n -r{toxinidir}/more.txt\n",
                "more.txt": "",
                "requirements-dev.txt": "black==20.8b1",
            },
            "-e '.[cli]' -r more.txt 'pytest >= 7' ipython",
        ),
        ({"tox.toml": "[env_run_base]\ndeps = ['pytest', 'trio']"}, "-e . pytest trio"),
        (
            {"noxfile.py": "def tests(s):\n s.install('.[cli]', 'pytest', *MORE)"},
            "-e '.[cli]' pytest",
        ),
        ({"hatch.toml": "[envs.test]\ndependencies = ['pytest', 'trio']"}, "-e . pytest trio"),
        (
            workflow("pip install -U pip trio -r docs/r.txt x==${{ matrix.x }}", "pytest")
            | {"docs/r.txt": ""},
            "-e . trio pytest",
        ),
        ({"pytest.ini": "[pytest]\naddopts = --cov -n 2"}, "-e . pytest pytest-cov pytest-xdist"),
        ({"pyproject.toml": "[project]\ndependencies = ['flask>3']"}, "'flask>3' pytest"),
    ],
)
def test_what_the_tests_need_is_installed(files, installed):
    assert proposal(PYTHON | files, "uv").setup[1] == f"uv pip install --python .venv {installed}"


def test_pip_is_upgraded_before_it_is_given_a_group():
    files = PYTHON | {"pyproject.toml": PACKAGE + "[dependency-groups]\ntest = ['pytest']"}
    assert proposal(files).setup[1].endswith("install 'pip>=25.1'")


def test_uv_syncs_the_groups_and_extras_that_it_would_leave_out():
    groups = "optional-dependencies = {cli = []}\n[dependency-groups]\ndev = []\ntests = ['pytest']"
    files = PYTHON | {"pyproject.toml": PACKAGE + groups, "uv.lock": locked("pytest")}
    files |= workflow("uv sync --all-extras", "uv run pytest")
    assert proposal(files, "uv").setup == ["uv sync --group tests --extra cli"]
    assert proposal(files).setup[0] == "python3 -m venv .venv"
    unlocked = proposal(PYTHON | {"uv.lock": locked("app")}, "uv")
    assert unlocked.setup == ["uv sync", "uv pip install pytest"]


def test_poetry_is_used_even_where_it_is_not_installed():
    settings = "[tool.poetry]\nname = 'app'\n[tool.poetry.group.test]\noptional = true\n"
    settings += "dependencies = {pytest = '^8'}"
    files = PYTHON | {"pyproject.toml": "[build-system]\n" + settings}
    assert proposal(files, "poetry").setup == ["poetry install --with test"]
    assert proposal(files, "uv").gates[-1] == "uvx poetry run pytest -q"
    assert proposal(files).setup[1].endswith("pip install -e . pytest")
    del files["app/__init__.py"]
    assert "--no-root" in proposal(files, "poetry").setup[0]


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({}, ""),
        ({".python-version": "3.12\n"}, "PYENV_VERSION=3.12.1:3.11.7 "),
        ({".python-version": "3.14\n"}, "PYENV_VERSION=3.11.7 UV_PYTHON=3.11.7 "),
        (
            {"pyproject.toml": PACKAGE + "requires-python = '>=3.12'"},
            "PYENV_VERSION=3.12.1:3.11.7 ",
        ),
    ],
)
def test_pyenv_is_told_which_python_to_run(files, variables):
    pyenv = {"pyenv_versions": ("2.7.18", "3.11.7", "3.12.1"), "pyenv_global": ("3.11.7",)}
    files = PYTHON | {"uv.lock": locked("pytest")} | files
    assert proposal(files, "uv", **pyenv).setup[0] == f"{variables}uv sync"


@pytest.mark.parametrize(
    ("files", "gate"),
    [
        (
            {"tox.ini": "[testenv]\ncommands = py.test --cov app -m 'not net' {posargs:tests}"},
            "pytest -q -m 'not net' tests",
        ),
        (workflow("pytest tests/test_a.py --codspeed", name="benchmark", job="run"), "pytest -q"),
        (
            workflow("make cover") | {"Makefile": "cover:\n\tcoverage run -m unittest\n"},
            "python -m unittest",
        ),
        (
            workflow("scripts/t") | {"scripts/t": "#!/bin/sh\n${BIN}coverage run -m pytest tests"},
            "pytest -q tests",
        ),
        ({"justfile": "test *args:\n  pytest -k fast {{args}}\n"}, "pytest -q -k fast"),
        ({"AGENTS.md": "Run `uv run pytest -m unit`."}, "pytest -q -m unit"),
        ({"pytest.ini": "[pytest]\nmarkers =\n network: slow"}, "pytest -q -m 'not network'"),
        ({"manage.py": ""}, "python manage.py test"),
        ({"examples/test_demo.py": ""}, "pytest -q tests"),
        ({"tests/test_a.py": "from tests.base import x"}, "python -m pytest -q"),
    ],
)
def test_the_tests_run_as_the_project_runs_them(files, gate):
    assert proposal(PYTHON | files).gates[-1] == f"{VENV} {gate}"


def test_ruff_is_a_gate_only_where_it_can_be_expected_to_pass():
    files = PYTHON | {
        "pyproject.toml": PACKAGE + "[dependency-groups]\nlint = ['ruff']\n[tool.ruff]"
    }
    lock, in_ci = {"uv.lock": locked("ruff", "pytest")}, workflow("uv run ruff check app")
    good = proposal(files | lock | in_ci, "uv")
    assert (good.setup, good.gates[1]) == (["uv sync --group lint"], "uv run ruff check app")
    for doubtful in (in_ci, lock | workflow("tox", name="build-release")):
        found = proposal(files | doubtful, "uv")
        assert "ruff" not in str(found.gates)
        assert "ruff is no gate" in found.remarks[0]


def test_the_syntax_check_skips_only_what_may_be_broken_on_purpose():
    gate = proposal(PYTHON | {"app/template.py": "x = {% y %}", "scripts/a.py": ""}).gates[0]
    is_skipped = re.compile(shlex.split(gate)[-2]).search
    paths = [
        "./app/template.py",
        "./tests/bad.py",
        "./.venv/a.py",
        "./app/new.py",
        "./scripts/a.py",
    ]
    assert [path for path in paths if not is_skipped(path)] == ["./app/new.py", "./scripts/a.py"]


@pytest.mark.parametrize(
    ("fields", "lock", "programs", "install"),
    [
        ({}, {}, [], "npm install --no-package-lock"),
        ({}, {"package-lock.json": ""}, [], "npm ci"),
        ({"packageManager": "pnpm@9.1.0+sha1.a"}, {}, [], "npx --yes pnpm@9.1.0 install"),
        ({"packageManager": "pnpm@9; rm x"}, {}, [], "pnpm install"),
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '9.0'"}, ["pnpm"], "pnpm install --frozen"),
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, ["pnpm"], "npx --yes pnpm@8 install"),
        ({}, {"yarn.lock": ""}, [], "npx --yes yarn@1 install --frozen-lockfile"),
        ({}, {"yarn.lock": "__metadata:"}, ["yarn"], "npx --yes @yarnpkg/cli-dist@4 install --imm"),
    ],
)
def test_the_package_manager_is_the_projects_own(fields, lock, programs, install):
    assert proposal(node({"test": "x"}, **fields) | lock, *programs).setup[0].startswith(install)


@pytest.mark.parametrize(
    ("scripts", "ci", "run"),
    [
        ({"lint": "eslint", "test": "npm run lint && mocha"}, [], ["test"]),
        ({"lint": "eslint", "test": "mocha"}, ["npm test"], ["test"]),
        ({"lint": "biome lint --write", "test": "mocha"}, [], ["test"]),
        ({"lint": "x", "types": "tsc", "test": "x"}, ["npm run lint; npm run types"], None),
        ({"build": "rollup", "test": "mocha"}, ["npm run build", "npm test"], None),
        ({"build": "rollup", "pretest": "npm run build", "test": "x"}, ["npm test"], ["test"]),
        ({"test": "jest --watch", "test:ci": "jest"}, [], ["test:ci"]),
        ({"test": "karma start", "test:eslint": "x", "test:mocha": "mocha"}, [], ["test:mocha"]),
        ({"test": 'echo "Error: no test specified"'}, [], []),
    ],
)
def test_which_scripts_are_gates(scripts, ci, run):
    gates = proposal(node(scripts) | (workflow(*ci) if ci else {})).gates
    assert gates == [f"npm run {name}" for name in (scripts if run is None else run)]


def test_a_script_that_only_watches_is_run_once():
    assert proposal(node({"test": "jest --watchAll -i"})).gates[0].endswith("; jest -i")


def test_a_workspace_is_built_before_its_packages_import_each_other():
    member = {"main": "dist/index.js", "scripts": {"build": "tsup", "test": "vitest"}}
    files = node({}) | {
        "pnpm-workspace.yaml": "packages: [p/*]",
        "p/a/package.json": json.dumps(member),
    }
    assert proposal(files).gates == ["pnpm --recursive run build", "pnpm --recursive run test"]


def test_javascript_is_parsed_unless_it_needs_a_compiler():
    files = node({"test": "mocha"}) | {"lib/a.js": "", "test/fixtures/bad.js": "("}
    files |= {"lib/a.d.ts": "", "lib/a.test-d.ts": ""}
    assert proposal(files).gates[0].endswith("':!test/' | xargs -0 -n1 node --check")
    with_jsx = files | node({"test": "mocha"}, dependencies={"react": "19"})
    assert proposal(with_jsx).gates == ["npm run test"]


def test_typescript_is_parsed_where_no_script_does_that():
    files = node({"test": "vitest"}, devDependencies={"typescript": "^5.8.0"})
    files |= {"tsconfig.json": "{}", "src/a.ts": ""}
    assert proposal(files).gates[0] == "node_modules/.bin/tsc --noEmit --noCheck"


@pytest.mark.parametrize(
    ("files", "gates"),
    [
        ({"Makefile": "all: a\ncheck: all\n\t./a", "a.c": ""}, ["make all", "make check"]),
        ({"Makefile": "test:\n\t./t", "package.json": "{}", "gen.py": ""}, ["make test"]),
        ({"Makefile": "a: a.c\n\tcc a.c", "a.c": ""}, ["make"]),
        ({"justfile": "test:\n  ./t"}, ["just test"]),
        ({"pom.xml": "", "gradlew": "", "mvnw": ""}, ["sh mvnw -q test"]),
        ({"Cargo.toml": "[package]\n[workspace]"}, ["cargo test --workspace"]),
        ({"api/go.mod": "", "docs/go.mod": ""}, ["when api/ -> cd api && go test ./..."]),
        ({"README.md": ""}, []),
    ],
)
def test_other_build_tools(files, gates):
    assert proposal(files, "just").gates == gates


@pytest.mark.parametrize("text", ["", "[", "[1]", "a: [1]\njobs: 3", "[testenv]\ndeps", "tool = 1"])
def test_a_malformed_file_gives_no_evidence(text):
    names = "package.json pyproject.toml tox.ini tox.toml noxfile.py .github/workflows/ci.yml"
    files = PYTHON | {"setup.py": ""} | dict.fromkeys(names.split(), text)
    assert proposal(files).gates[-1] == f"{VENV} pytest -q"
