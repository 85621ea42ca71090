"""The package works outside this checkout."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.npm import REAL_ENVIRONMENT, needs
from tests.support.world import git

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    if not shutil.which("uv"):
        needs("uv")
    done = subprocess.run(["uv", *arguments], env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(tmp_path, source):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__"))
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, clone)
        (package,) = tmp_path.glob("*.whl")
        tops = {name.split("/")[0] for name in zipfile.ZipFile(package).namelist()}
        assert {top for top in tops if "dist-info" not in top} == {"vault_council", "vault_kit"}
    else:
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
