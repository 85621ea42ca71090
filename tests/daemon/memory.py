"""Prints the real daemon's resident memory while it merges tasks, 20 at a time. It needs Linux.

uv run python -m tests.daemon.memory [TASKS]
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.benchmarks.harness import megabytes
from tests.support.world import World

BATCH = 20


def measure(world, tasks):
    world.executor()
    world.configure(gates="true", max_parallel=4)
    with world.watching() as daemon:
        print(f"0 tasks: {megabytes(daemon.pid):.1f} MB", flush=True)
        for first in range(0, tasks, BATCH):
            batch = [world.task(f"Task {n}", f"touch {n}") for n in range(first, first + BATCH)]
            for task in batch:
                world.wait(task, status="review")
                world.report(task).tick("Approve")
            for task in batch:
                world.wait(task, status="merged")
            print(f"{first + BATCH} tasks: {megabytes(daemon.pid):.1f} MB", flush=True)


def main(tasks=240):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        (root / "home").mkdir()
        (root / "home/.gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        env = {k: v for k, v in os.environ.items() if k in ("PATH", "MALLOC_ARENA_MAX")}
        env |= {"HOME": f"{root}/home", "COUNCIL_HOME": f"{root}/state"}
        with mock.patch.dict(os.environ, env, clear=True):
            measure(World(root), tasks)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
