"""The daemon gives back the memory that it no longer needs."""

import gc
import platform
import subprocess
import sys
from pathlib import Path
from types import FunctionType

import pytest

from tests.support.world import wait_for
from vault_council._daemon import idle_work
from vault_council._daemon.loop import serve


def test_tasks_leave_none_of_our_closures_in_a_reference_cycle(world):
    """The cycle collector runs rarely, so a reference cycle for each job is a leak."""
    world.executor(env=["TOKEN=a-secret-to-mask"])
    world.configure(gates="true")
    task, closures = world.task("Any", "touch c"), set()

    def look_for_cycles(snapshot, plan):
        if plan.settled:
            gc.collect()
            functions = (each for each in gc.garbage if isinstance(each, FunctionType))
            closures.update(f"{each.__module__}.{each.__qualname__}" for each in functions)

    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)  # which puts whatever the collector finds into `gc.garbage`
    try:
        serve(world.home, look_for_cycles, until_settled=True)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert task["status"] == "review"
    assert not [name for name in closures if name.startswith("vault_") and "<locals>" in name]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is trimmed")
def test_trimming_returns_memory_that_was_freed_below_a_live_object():
    script = """
import os
from tests.benchmarks.harness import megabytes
from vault_council._daemon.trim_heap import trim_heap
blocks = [b"x" * (10_000 + n % 2) for n in range(4000)]
del blocks[:-1]
before = megabytes(os.getpid())
trim_heap()
print(before - megabytes(os.getpid()))
"""
    root = Path(__file__).parents[2]
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=root)) > 30


@pytest.mark.long
def test_after_reading_many_tasks_the_daemon_restarts_once_and_goes_on_working(world):
    for number in range(1, idle_work._MANY_INVALIDATED + 2):
        world.task(f"Idea {number}", status="draft", id=f"T-{number:03}", council="task")
    with world.watching() as daemon:
        log = world.folder / "watch.log"
        wait_for(lambda: log.read_text().count("Watching") == 2, log.read_text)
        world.wait(world.task("Any", "touch c"), status="review")
        assert daemon.poll() is None
    assert log.read_text().count("Watching") == 2
    assert daemon.returncode == 0
