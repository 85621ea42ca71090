"""The source of the last release, for tests in which it meets this version."""

import subprocess
from pathlib import Path

from tests.support.npm import CACHE, needs
from vault_council._state.locks import lock

ROOT = Path(__file__).parents[2]
RELEASE = "7d218abbd1d26a2d287b3ce75bb95b23cec5e3c2"


def source_of_release():
    """Returns a folder with the release's files, which is taken from git once."""
    folder = CACHE / f"release-{RELEASE}"
    folder.mkdir(parents=True, exist_ok=True)
    with lock(folder / "lock"):
        if not (folder / "done").exists():
            # The checkout may belong to another user, as in a container.
            git = ["git", "-c", f"safe.directory={ROOT}", "-C", ROOT]
            archive = subprocess.run([*git, "archive", RELEASE], capture_output=True)
            if archive.returncode:
                needs(f"the commit {RELEASE}; run `git fetch --unshallow`")
            subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
            (folder / "done").touch()
    return folder
