"""Installs pinned npm packages into a cache that outlives the test run."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from vault_council._state.locks import lock

CACHE = Path(os.environ.get("COUNCIL_TEST_CACHE") or user_cache_path("vault-council-tests"))
REAL_ENVIRONMENT = dict(os.environ)  # npm needs its own settings, which the tests' HOME lacks


def needs(what):
    """Skips; but in CI, where everything is installed, a skip would hide a fault."""
    (pytest.fail if REAL_ENVIRONMENT.get("CI") else pytest.skip)(f"needs {what}")


def installed(package_json: dict) -> Path:
    """The node_modules folder of that package.json."""
    if not shutil.which("npm"):
        needs("npm")
    text = json.dumps(package_json, sort_keys=True)
    folder = CACHE / hashlib.sha256(text.encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with lock(folder / "lock"):
        if not (folder / "done").exists():
            (folder / "package.json").write_text(text)
            # An installer may write to the home folder, so it gets one of its own.
            own_home = {"HOME": str(folder / "home"), "npm_config_cache": str(CACHE / "npm")}
            settings = {"npm_config_userconfig": f"{REAL_ENVIRONMENT['HOME']}/.npmrc"}
            done = subprocess.run(
                ["npm", "install", "--no-audit", "--no-fund"],
                cwd=folder,
                env=settings | REAL_ENVIRONMENT | own_home,
                capture_output=True,
                text=True,
            )
            if done.returncode:
                needs(f"the npm registry: {done.stderr[-500:]}")
            (folder / "done").touch()
    return folder / "node_modules"
