"""The first index, a restart and idling in a large vault, on the real daemon.

Times are seconds of processor, the daemon's start and its children included.
"""

import os
import shutil
import sqlite3
import statistics
import time
from contextlib import closing

from tests.benchmarks.harness import Row, cpu, cpu_once_idle, medians_of, megabytes
from tests.support.world import mtimes, wait_for

IDLE_SECONDS = 300  # long enough to hold a safety rescan of 100,000 notes


def _notes(folder):
    for child in os.scandir(folder):
        if child.is_dir():
            yield from _notes(child.path)
        elif child.name.endswith(".md"):
            yield child


def _walk_floor(world):
    began = time.process_time()
    for note in _notes(world.vault):
        note.stat()
    return time.process_time() - began


def _index_floor(world):
    began, database = time.process_time(), world.folder / "floor.sqlite"
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE VIRTUAL TABLE notes USING fts5(body)")
        for note in _notes(world.vault):
            with open(note.path, encoding="utf-8") as file:
                connection.execute("INSERT INTO notes VALUES (?)", (file.read(),))
    database.unlink()
    return time.process_time() - began


def _first_index(world, name):
    """All of it, the part that went by before a task ran, and the memory that it leaves."""
    task = world.task(name, status="draft")
    shutil.rmtree(world.home.cache)
    jobs = set(world.home.jobs.glob("*/job.json"))
    with world.watching() as daemon:
        task.set(status="ready")
        wait_for(lambda: set(world.home.jobs.glob("*/job.json")) - jobs)
        meanwhile = cpu(daemon)
        return cpu_once_idle(daemon), meanwhile, megabytes(daemon.pid)


def _restart(world):
    with world.watching() as daemon:
        return cpu_once_idle(daemon)


def index(stage):
    world = stage.large
    # The daemon deletes old branches 30 s after it starts, which is no part of indexing.
    for command in ("gc", "run"):
        world.council(command, "--vault", world.vault)
    floors = [_index_floor(world)]
    for which, folders in (("searching all of them", ["/"]), ("searching the project", None)):
        world.configure(knowledge=folders)
        total, meanwhile, memory = _first_index(world, f"Meanwhile, {which}")
        floors.append(_index_floor(world))
        floor = statistics.mean(floors[-2:])  # before and after, since the machine's speed drifts
        yield Row(f"First index of {stage.notes:,} notes, {which}", total, floor, "s", "≤ 2x")
        if folders:
            yield Row("Until a task runs, beside all of that", meanwhile, total, "s", "< 1x")
            yield Row("Memory after that", memory, None, "MB", "< 150 MB")
        times = medians_of(3, lambda: _restart(world), lambda: _walk_floor(world))
        yield Row(f"Restart, {which}", *times, "s", "≤ 3x")


def idle(stage):
    world, seconds = stage.large, stage.size(IDLE_SECONDS, least=5)
    world.configure(knowledge=["/"])
    _restart(world)
    with world.watching() as daemon:
        cpu_once_idle(daemon)
        before, began = mtimes(world.folder) | mtimes(world.home.root), cpu(daemon)
        time.sleep(seconds)
        share = (cpu(daemon) - began) / seconds * 100
        after = mtimes(world.folder) | mtimes(world.home.root)
        memory = megabytes(daemon.pid)
    world.configure(knowledge=None)
    written = {path for path, _ in before.items() ^ after.items()}
    work = f"Idle for {seconds} s at {stage.notes:,} notes"
    yield Row(f"{work}: processor", share, None, "% of a core", "< 0.5%")
    yield Row(f"{work}: memory", memory, None, "MB", "< 150 MB")
    yield Row(f"{work}: files written", len(written), None, "", "none")
