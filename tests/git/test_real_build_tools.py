"""Build tools that need git work in a workspace, in the sandbox."""

import json
import os
import shutil
import sys

import pytest

from tests.support import npm
from tests.support.world import commit

pytestmark = pytest.mark.long

# What uv needs to reach the package index from this machine.
_NETWORK = ("SSL_CERT_FILE", "SSL_CERT_DIR", "UV_DEFAULT_INDEX", "HTTPS_PROXY", "NO_PROXY")
BACKENDS = {
    "hatch-vcs": """
        [build-system]
        requires = ["hatchling", "hatch-vcs"]
        build-backend = "hatchling.build"
        [tool.hatch.version]
        source = "vcs"
    """,
    "setuptools-scm": """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        build-backend = "setuptools.build_meta"
        [tool.setuptools_scm]
    """,
}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_python_package_gets_its_version_from_the_nearest_tag(world, monkeypatch, backend):
    if not shutil.which("uv"):
        npm.needs("uv")
    passed = [name for name in _NETWORK if name in npm.REAL_ENVIRONMENT]
    for name in passed:
        monkeypatch.setenv(name, npm.REAL_ENVIRONMENT[name])
    project = '[project]\nname = "sample"\ndynamic = ["version"]\n'
    ignored = "*.egg-info\nuv.lock\n.venv\n"
    files = {"pyproject.toml": project + BACKENDS[backend], "sample/__init__.py": ""}
    commit(world.repo, files | {".gitignore": ignored})
    world.git("tag", "v4.5.6")
    commit(world.repo, {"a.txt": "later\n"})
    world.configure(
        sandbox="required",
        env=passed,
        setup=f"uv sync --python {sys.executable}",
        gates="uv pip list | grep 'sample  *4.5.7.dev1'",
    )
    task = world.task("Look", "ls .venv/lib/*/site-packages | grep ^sample- > seen")
    world.run()
    assert task["status"] == "review", world.report(task).text
    assert world.git("show", "council/T-001:seen") == "sample-4.5.6.dist-info"


def test_lefthook_installs_its_hooks_and_they_reach_nobody(world, monkeypatch):
    programs = npm.installed({"dependencies": {"lefthook": "2.3.3"}}) / ".bin"
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    lock = {"name": "sample", "lockfileVersion": 3, "packages": {"": {"name": "sample"}}}
    files = {
        "package.json": json.dumps({"name": "sample", "scripts": {"prepare": "lefthook install"}}),
        "package-lock.json": json.dumps(lock),
        "lefthook.yml": "pre-commit:\n  commands:\n    refuse:\n      run: exit 1\n",
    }
    commit(world.repo, files)
    setup = "npm ci --offline && test -e .git/hooks/pre-commit"
    world.configure(sandbox="required", setup=setup, gates="lefthook validate")
    task = world.task("Commit", "touch c && git add c && git commit -m Mine && touch committed")
    world.run()
    assert task["status"] == "review", world.report(task).text
    world.merge(task)
    assert {"c", "committed"} <= world.files_on("main")
    assert not (world.repo / ".git/hooks/pre-commit").exists()
