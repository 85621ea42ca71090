"""Real package managers, registries and a database, in the sandbox, with three tasks at once."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.npm import REAL_ENVIRONMENT, installed, needs
from tests.support.postgres import postgres
from tests.support.world import commit, make_repo

pytestmark = pytest.mark.long

PASSWORD = "correct-horse-battery"


@pytest.fixture(autouse=True)
def registries(isolated, monkeypatch):
    """Reached as this machine reaches them."""
    for name, value in REAL_ENVIRONMENT.items():
        if re.search(r"_CA_|SSL_CERT|_PROXY", name, re.IGNORECASE):
            monkeypatch.setenv(name, value)


def locked(folder, files, command, lock_file):
    repo = make_repo(folder / "repo", files)
    done = subprocess.run(command.split(), cwd=repo, capture_output=True, text=True)
    if done.returncode:
        needs(f"its registry: {(done.stdout + done.stderr)[-500:]}")
    commit(repo, {lock_file: (repo / lock_file).read_text()})


def side_by_side(world, tasks):
    """No executor goes on until all are running."""
    with world.watching():
        ids = [f"T-{number + 1:03}" for number in range(len(tasks))]
        for step in (world.wait_until_holding, world.let_go):
            for task_id in ids:
                step(task_id)
    world.run()
    reports = "\n".join(world.report(task).text for task in tasks)
    assert [(task["status"], task["attempt"]) for task in tasks] == [("review", "1")] * 3, reports
    world.merge(*tasks)
    assert [task["status"] for task in tasks] == ["merged"] * 3
    assert not world.leases()


def package(name, **dependencies):
    fields = {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}}
    return json.dumps(fields | {"dependencies": dependencies}, indent=2) + "\n"


def test_a_pnpm_workspace_of_two_packages(make_world, tmp_path, monkeypatch):
    programs = installed({"dependencies": {"pnpm": "10.34.10"}}) / ".bin"
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": '{"private": true}\n',
        "pnpm-workspace.yaml": "packages: [packages/*]\nupdateNotifier: false\n",
        "packages/core/package.json": package("core", **{"is-number": "7.0.0"}),
        "packages/core/index.js": "exports.isNumber = require('is-number')\n",
        "packages/core/a.test.js": "require('assert')(require('.').isNumber('1'))\n",
        "packages/web/package.json": package("web", core="workspace:*"),
        "packages/web/a.test.js": "require('assert')(!require('core').isNumber('x'))\n",
    }
    locked(tmp_path, files, "pnpm install --lockfile-only", "pnpm-lock.yaml")
    world = make_world()
    world.executor()
    gates = [f"when packages/{name}/ -> pnpm --filter {name} test" for name in ("core", "web")]
    world.configure(setup="pnpm install --frozen-lockfile", gates=gates, sandbox="required")
    double = """hold; cd packages/core; echo 'exports.double = n => 2 * n' >> index.js
    echo "require('assert').equal(require('.').double(2), 4)" > b.test.js; cd ../.."""
    depend = """hold; pnpm --filter web add ms@2.1.3 || exit 1
    echo "require('assert').equal(require('ms')('1s'), 1000)" > packages/web/b.test.js"""
    tasks = [
        world.task("1 Double", double, scope="packages/core/"),
        world.task("2 Depend", depend, scope="packages/web/"),
        world.task("3 Explain", "hold; echo Two packages. > README.md", scope="README.md"),
    ]
    side_by_side(world, tasks)
    ran = [re.findall(r"Passed: pnpm --filter (\w+)", world.report(task).text) for task in tasks]
    assert ran == [["core"], ["web"], []]
    assert "ms@2.1.3" in (world.repo / "pnpm-lock.yaml").read_text()
    added = {"README.md", "pnpm-lock.yaml", "packages/core/b.test.js", "packages/web/b.test.js"}
    assert world.files_on("main") == {*files, *added}


_PYPROJECT = """\
[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = ["pg8000==1.31.2", "pytest==8.3.4"]
"""
_DB = """\
import os, sys
from urllib.parse import urlsplit
from pg8000.native import Connection

NAME = "app_" + os.environ["COUNCIL_SLOT"]

def connect(name):
    url = urlsplit(os.environ["DATABASE_URL"])
    return Connection(url.username, url.hostname, name, url.port, url.password)

if __name__ == "__main__":
    connect("postgres").run(f"{sys.argv[1]} {NAME}")
"""
_CONFTEST = """\
import os, time, pytest, db

@pytest.fixture
def database():
    print("Using", os.environ["DATABASE_URL"])
    shared = db.connect("postgres")
    shared.run("insert into runs values (:name)", name=db.NAME)
    for _ in range(800):  # until three gate runs are here at once
        if shared.run("select count(distinct name) from runs") >= [[3]]:
            return db.connect(db.NAME)
        time.sleep(0.1)
"""
_TEST = """\
def test_it(database):
    database.run("create table {name} (n int); insert into {name} values (1)")
    assert database.run("select n from {name}") == [[1]]
"""


def test_a_uv_project_with_a_database_for_each_slot(make_world, tmp_path):
    if not shutil.which("uv"):
        needs("uv")
    files = {
        ".gitignore": ".env\n.venv/\n__pycache__/\n",
        "pyproject.toml": _PYPROJECT,
        "db.py": _DB,
        "conftest.py": _CONFTEST,
        "test_base.py": _TEST.format(name="base"),  # two runs in one database would clash here
    }
    locked(tmp_path, files, "uv lock", "uv.lock")
    world = make_world()
    assert world.project["setup"] == ["uv sync"]
    world.executor()
    run = "uv run --env-file .env"
    world.configure(
        gate_files=".env",
        gates=[f"{run} db.py 'create database'", f"{run} pytest -qs"],
        teardown=f"test ! -e .env || {run} db.py 'drop database if exists'",
        sandbox="required",
    )
    with postgres(PASSWORD) as server:
        (world.repo / ".env").write_text(f"DATABASE_URL={server.url}\n")
        server.ask("create table runs (name text)")
        works = "hold; test ! -e .env && .venv/bin/python -c 'import pg8000' || exit 1"
        tasks = [
            world.task(name, f"{works}; echo '{_TEST.format(name=name)}' > test_{name}.py")
            for name in ("orders", "people", "stock")
        ]
        side_by_side(world, tasks)
        assert len(server.ask("select distinct name from runs")) >= 3
        assert server.ask("select count(*) from pg_database where datname like 'app%'") == ["0"]
    assert {"test_orders.py", "test_people.py", "test_stock.py"} < world.files_on("main")
    logs = world.council("logs", "T-001")
    assert "Using" in logs
    notes = "".join(map(Path.read_text, world.vault.rglob("*.md")))
    assert PASSWORD not in logs + notes
    assert not list(world.home.workspaces.glob("*/.env"))
