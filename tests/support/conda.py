"""Installs pinned programs from conda-forge into a cache that outlives the test run."""

import fcntl
import shutil
import subprocess
from pathlib import Path

from tests.support.npm import CACHE, REAL_ENVIRONMENT, needs


def program(name: str, package: str) -> Path:
    folder = CACHE / "conda" / package.replace("=", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            if not shutil.which("micromamba"):
                needs("micromamba")
            shutil.rmtree(folder / "env", ignore_errors=True)
            done = subprocess.run(
                ["micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge", package],
                env=REAL_ENVIRONMENT,
                capture_output=True,
                text=True,
            )
            if done.returncode:
                needs(f"{package} from conda-forge: {(done.stdout + done.stderr)[-500:]}")
            (folder / "done").touch()
    return folder / "env/bin" / name
