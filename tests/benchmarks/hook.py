"""How long the plugin's hooks take, beside what a hook in Python would need merely to start.

uv run python -m tests.benchmarks.hook
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support.hosts import hook
from tests.support.world import World

ROUNDS = 30


def milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"COUNCIL_HOME": f"{folder}/state", "HOME": folder}
        Path(folder, ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        repo = World(Path(folder)).repo
        assert "you chair app" in hook("SessionStart", repo)
        works = {
            "SessionStart": partial(hook, "SessionStart", repo, CLAUDE_ENV_FILE=f"{folder}/env"),
            "PostToolUse": partial(hook, "PostToolUse", repo),
            "import typer": partial(subprocess.check_call, [sys.executable, "-c", "import typer"]),
        }
        rounds = [[milliseconds(work) for work in works.values()] for _ in range(ROUNDS)]
    for name, times in zip(works, zip(*rounds, strict=True), strict=True):
        print(f"{name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
