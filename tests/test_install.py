"""The package works outside this checkout."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.npm import REAL_ENVIRONMENT, needs
from tests.support.world import git

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    if not shutil.which("uv"):
        needs("uv")
    done = subprocess.run(["uv", *arguments], env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)


def test_the_wheel_has_two_packages_and_every_file_that_they_read(clone, tmp_path):
    wanted = {f"vault_council/_{each.relative_to(clone)}" for each in shipped(clone)}
    uv("build", "--wheel", "--out-dir", tmp_path, clone)
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    tops = {name.split("/")[0] for name in names}
    assert {top for top in tops if "dist-info" not in top} == {"vault_council", "vault_kit"}
    assert wanted <= names


def shipped(clone):
    folders = (clone / name for name in ("adapters", "templates", "dataview"))
    return [file for folder in folders for file in folder.rglob("*") if file.is_file()]


def test_the_demo_runs_when_installed_from_a_git_url(clone, tmp_path):
    git(clone, "init", "--quiet")
    git(clone, "add", "--all")
    git(clone, "commit", "--quiet", "--message", "All")
    package = f"git+{clone.as_uri()}"
    uv("venv", tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    shutil.rmtree(clone)

    said = subprocess.check_output(
        [tmp_path / "venv/bin/council", "demo"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        text=True,
    )
    assert "scripted" in said
    assert [line.rpartition(": ")[2] for line in said.splitlines()[-3:]] == ["merged"] * 3


def packages_for(platform, python, *options):
    """Returns what `uv tool install` would choose there, with every extra."""
    target = ("--python-platform", platform, "--python-version", python)
    plain = ("--no-header", "--no-annotate")
    return uv("pip", "compile", ROOT / "pyproject.toml", "--all-extras", *plain, *target, *options)


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize("platform", ["x86_64-apple-darwin", "aarch64-apple-darwin"])
def test_a_mac_needs_no_compiler_to_install(platform, python):
    chosen = packages_for(platform, python)
    assert "cryptography==" in chosen
    assert chosen == packages_for(platform, python, "--only-binary", ":all:")


def test_the_plugins_locked_packages_need_no_compiler_on_an_intel_mac():
    wanted = ("--frozen", "--no-dev", "--extra", "notify", "--no-install-project")
    target = ("--python-platform", "x86_64-apple-darwin", "--no-build")
    uv("sync", "--project", ROOT, "--dry-run", *wanted, *target)
