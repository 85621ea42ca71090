"""What a job costs beyond its command, and the memory of jobs that print a lot. Linux only.

uv run python -m tests.benchmarks.jobs [JOBS [SECONDS]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.crashes.leftovers import processes_in
from vault_council._jobs.job import Access, Job, Step
from vault_council._jobs.local import LocalRunner
from vault_council._jobs.sandbox import Sandbox

ROUNDS = 50
PRINT = """import sys, time
for tick in range(sys.maxsize):
    began = time.monotonic() if tick == 0 else began
    sys.stdout.write(("x" * 999 + "\\n") * 250)
    time.sleep(max(0, began + (tick + 1) / 4 - time.monotonic()))
"""


def milliseconds_of_cpu(work):
    before = os.times()
    for number in range(ROUNDS):
        work(number)
    return (sum(os.times()[:4]) - sum(before[:4])) * 1000 / ROUNDS


def cost(runner):
    def job(access):
        def run(number):
            runner.start(Job(key := f"{bool(access)}-{number}", "w", "", [Step(["true"])], access))
            runner.wait(key)
            assert runner.poll(key).succeeded

        return run

    python = [sys.executable, "-I", "-S", "-c", ""]
    floor = milliseconds_of_cpu(lambda _: subprocess.run(python, check=True))
    print(f"An empty Python: {floor:.1f} ms of CPU")
    for name, access in (("bare", None), ("in the sandbox", Access("cache"))):
        ours = milliseconds_of_cpu(job(access))
        print(f"A job, {name}: {ours:.1f} ms, {ours / floor:.1f} times that")


def memory(runner, folder, jobs, seconds):
    keys = [f"loud-{number}" for number in range(jobs)]
    step = Step([sys.executable, "-S", "-c", PRINT], env=["KEY=a-secret-to-mask"])
    for key in keys:
        runner.start(Job(key, "w", "", [step]))
    try:
        for third in (1, 2, 3):
            time.sleep(seconds / 3)
            rollups = (Path(f"/proc/{pid}/smaps_rollup") for pid, _ in processes_in(folder))
            own = [int(each.read_text().partition("Anonymous:")[2].split()[0]) for each in rollups]
            logs = sum(runner.log(key, 0).stat().st_size for key in keys)
            print(
                f"After {third * seconds / 3:.0f} s at 1 MB/s each, {len(own)} supervisors hold "
                f"{sum(own) / 1024:.0f} MB, and their logs {logs >> 20} MB"
            )
    finally:
        for key in keys:
            runner.cancel(key)
        for key in keys:
            runner.wait(key)


def main(jobs=64, seconds=60):
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = str(home := Path(name, "home"))
        for folder in (home, Path(name, "w")):
            folder.mkdir()
        sandbox = Sandbox(Path(name, "homes"), Path(name, "caches"), list)
        runner = LocalRunner(Path(name, "jobs"), Path(name), sandbox)
        cost(runner)
        memory(runner, Path(name, "jobs"), jobs, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
