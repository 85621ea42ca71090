"""Tasks an hour with 1, 2, 4 and 8 workers; then how long a cancel and a takeover take.

uv run python -m tests.benchmarks.workers [SECONDS OF SLEEP] [TASKS FOR EACH WORKER]
"""

import os
import signal
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.cluster import Workers, temporal
from tests.support.world import World, wait_for

COUNTS = (1, 2, 4, 8)


@contextmanager
def served(count, *options):
    """A world with its daemon, and that many workers that share its $COUNCIL_HOME."""
    with tempfile.TemporaryDirectory() as name:
        folder, queue = Path(name), uuid.uuid4().hex
        os.environ.update(HOME=name, COUNCIL_HOME=f"{name}/state", COUNCIL_STORE=f"{name}/store")
        (folder / ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        (folder / "marks").mkdir()
        world = World(folder, {f"src/{n}.py": f"n = {n}\n" for n in range(100)})
        world.configure(max_parallel=2 * count, sandbox_write=f"{name}/marks")
        world.executor(queue=queue, env=["WORKER_NAME"])
        workers = Workers(folder)
        try:
            crew = [
                workers.start(queue, *options, env={"WORKER_NAME": str(n)}) for n in range(count)
            ]
            with world.watching():
                yield world, crew
        finally:
            workers.stop()


def tasks_an_hour(count, sleep, each):
    """From the first note's being saved until the last task is in review."""
    with served(count) as (world, _):
        began = time.monotonic()
        tasks = [world.task(f"T {n}", f"sleep {sleep}; touch {n}") for n in range(count * each)]
        for task in tasks:
            while task["status"] != "review":
                assert task["status"] != "failed", task.text
                time.sleep(0.1)
        return len(tasks) * 3600 / (time.monotonic() - began)


def seconds_until(condition):
    began = time.monotonic()
    wait_for(condition)
    return time.monotonic() - began


def cancels_and_takeovers():
    with served(3, "--parallel", "2") as (world, crew):
        marks, cancels = world.folder / "marks", []
        for number in range(5):
            task = world.task(f"Cancelled {number}", f"touch {marks}/{number}; sleep 600")
            wait_for((marks / str(number)).exists)
            time.sleep(number / 3)
            task.set(status="cancelled")
            report = world.report(task)
            cancels.append(seconds_until(lambda report=report: report["outcome"] == "cancelled"))
        print(f"cancel, from the note to the report: {min(cancels):.1f} to {max(cancels):.1f} s")
        world.task("Moved", f"echo $WORKER_NAME >> {marks}/workers; sleep 600")
        (marks / "workers").touch()

        def tried_by():
            return (marks / "workers").read_text().split()

        wait_for(tried_by)
        # A frozen worker keeps its connections open, as one does whose machine has lost power.
        for tries, fate in enumerate((signal.SIGKILL, signal.SIGSTOP), 1):
            time.sleep(2)
            (victim := crew[int(tried_by()[-1])]).send_signal(fate)
            moved = seconds_until(lambda tries=tries: len(tried_by()) > tries)
            victim.kill()
            print(f"after {fate.name}, a worker's job runs on another in {moved:.1f} s")


def main(sleep=10, each=4):
    with tempfile.TemporaryDirectory() as folder, temporal(Path(folder)) as address:
        for name in [name for name in os.environ if name not in ("PATH", "LANG")]:
            del os.environ[name]
        os.environ["TEMPORAL_ADDRESS"] = address
        rates = {}
        for count in COUNTS * bool(each):
            rates[count] = tasks_an_hour(count, sleep, each)
            share = rates[count] / (count * rates[1])
            print(f"{count} workers: {rates[count]:.0f} tasks an hour, {share:.0%} of linear")
        cancels_and_takeovers()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
