"""What the benchmarks share: rows, timing, and the vaults that are worth making only once."""

import os
import statistics
import subprocess
import sys
import time
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.notes import add_daily_notes, fill
from tests.support.history import add_finished_tasks
from tests.support.world import World

COUNCIL = Path(sys.executable).with_name("council")


class Row(NamedTuple):
    work: str
    ours: float
    baseline: float | None
    unit: str
    target: str

    def cells(self):
        def figure(value):
            if value is None:
                return ""
            if self.unit == "s":
                return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.2f} s"
            return f"{round(value, 2 if value < 10 else 0):g} {self.unit}".strip()

        ratio = f"{self.ours / self.baseline:.2f}x" if self.baseline else ""
        if "faster" in self.target:
            ratio = f"{self.baseline / self.ours:.1f}x faster"
        return self.work, figure(self.ours), figure(self.baseline), ratio, self.target


class Stage:
    """`scale` shrinks every size, for a quick look."""

    def __init__(self, folder, scale):
        self.folder, self._scale = folder, scale
        self.tasks, self.notes = self.size(10_000), self.size(100_000)
        self._worlds = []

    def size(self, full, least=2):
        return max(least, round(full * self._scale))

    def scratch(self, name):
        (folder := self.folder / name).mkdir()
        return folder

    def world(self, name):
        files = {f"src/{number}.py": f"n = {number}\n" for number in range(100)}
        self._worlds.append(World(self.scratch(name), files))
        return self._worlds[-1]

    @cached_property
    def seasoned(self):
        """With years of merged tasks, each of which has a report, a commit and refs."""
        world = self.world("seasoned")
        add_finished_tasks(world, self.tasks)
        world.executor()
        world.council("run", "--vault", world.vault)
        return world

    @cached_property
    def large(self):
        """The same vault, filled up with a person's own notes. Lines in some are captured."""
        add_daily_notes(self.seasoned, days := self.size(1000))
        fill(self.seasoned.vault, self.notes - 2 * self.tasks - 2 * days)
        os.sync()  # or a later row would wait for the disk to take them
        return self.seasoned

    def stop_jobs(self):
        for world in self._worlds:
            world.stop_jobs()


def seconds(work, *args, **options):
    began = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - began


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def medians(rounds, *works):
    return medians_of(rounds, *(partial(seconds, work) for work in works))


def medians_of(rounds, *measures):
    """They take turns, so that a busy moment slows all of them. A first round warms up."""
    figures = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [statistics.median(each) for each in zip(*figures, strict=True)]


def cpu(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # its own, and its children's


def cpu_once_idle(process):
    """All that it has used, once it has used next to nothing for two seconds."""
    before = -1
    while (now := cpu(process)) - before > 0.025:
        before = now
        time.sleep(2)
    return now


def megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024
