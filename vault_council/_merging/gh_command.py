"""Runs the person's own `gh` command."""

import os
import shutil
import subprocess
from pathlib import Path

from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError

_TIMEOUT_SECONDS = 60
_FORCE_COLOURS = ("GH_FORCE_TTY", "CLICOLOR_FORCE")


def run_gh(
    repo: Path, *arguments: str, stdin: str = "", address: str | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs `gh` in a repo. Raises CouncilError if it is missing or times out, not if it fails.

    `address` names the GitHub repository. Left to itself, gh prefers a remote called `upstream`.
    """
    if not (program := shutil.which("gh")):
        raise CouncilError("GitHub is reached through gh. Install it, and run `gh auth login`.")
    env = {name: value for name, value in os.environ.items() if name not in _FORCE_COLOURS}
    env |= {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    if address:
        env["GH_REPO"] = address
    try:
        return subprocess.run(
            [program, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=repo,
            env=env,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise CouncilError(f"gh gave no answer in {_TIMEOUT_SECONDS} s.") from None


def failure_of(done: subprocess.CompletedProcess[str]) -> CouncilError:
    """Returns an error that quotes what a failed `gh` said."""
    message = without_secrets(" ".join(done.stderr.split()))[:300].rstrip(".")
    return CouncilError(f"gh says: {message}.")
