"""The first index, a restart and idling in a large vault, on the real daemon. Linux only.

uv run python -m tests.benchmarks.vault_size [NOTES]
"""

import os
import random
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from tests.support.world import World, mtimes, wait_for

IDLE_SECONDS = 420  # long enough to hold a safety rescan of 100,000 notes
_SYLLABLES = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]


def fill(vault, notes):
    """Notes of about 1.5 kB, with Zipf's word counts, properties and links; 100 to a folder."""
    chance = random.Random(0)
    words = ["".join(chance.choices(_SYLLABLES, k=chance.randint(1, 4))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=12)) for _ in range(50_000)]
    for number in range(notes):
        folder = vault / f"Notes/{number // 100}"
        if number % 100 == 0:
            folder.mkdir(parents=True, exist_ok=True)
        tags = "".join(f"  - {tag}\n" for tag in chance.sample(words[:50], 2))
        header = f"---\ncreated: 2024-{number % 12 + 1:02}-05\ntags:\n{tags}rank: {number}\n---\n"
        links = " and ".join(f"[[Note {chance.randrange(notes)}]]" for _ in range(3))
        body = ".\n".join(chance.choices(lines, k=chance.randint(5, 35)))
        (folder / f"Note {number}.md").write_text(f"{header}# Note\n\n{body}.\n\nSee {links}.\n")


def _notes(folder):
    for child in os.scandir(folder):
        if child.is_dir():
            yield from _notes(child.path)
        elif child.name.endswith(".md"):
            yield child


def _walk_floor(vault):
    began = time.process_time()
    for note in _notes(vault):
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


def _cpu(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")  # its own, and its children's


def _megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def cpu_at_rest(process):
    """All that it has used, once it has used next to nothing for two seconds."""
    before = -1
    while (now := _cpu(process)) - before > 0.025:
        before = now
        time.sleep(2)
    return now


def _first_index(world, task=None):
    for cache in world.home.root.glob("*.sqlite"):
        cache.unlink()
    with world.watching() as daemon:
        if task:
            task.set(status="ready")
            wait_for(lambda: task["status"] not in ("ready", "queued"))
            meanwhile = _cpu(daemon)
        total = cpu_at_rest(daemon)
    return total, meanwhile if task else None


def rows(world, idle_seconds=IDLE_SECONDS):
    """Each is (work, ours, baseline, unit, target). Times are CPU seconds, start-up included."""
    floor = _index_floor(world)
    yield "First index, searching the project", _first_index(world)[0], floor, "s", "≤ 2x"
    with world.watching() as daemon:
        ours = cpu_at_rest(daemon)
    yield "Restart", ours, min(_walk_floor(world.vault) for _ in range(3)), "s", "≤ 3x"

    world.configure(knowledge=["/"])
    total, meanwhile = _first_index(world, world.task("Meanwhile", status="draft"))
    yield "First index, searching the whole vault", total, floor, "s", "≤ 2x"
    yield "Until a task saved meanwhile runs, beside all of that", meanwhile, total, "s", "< 1x"
    with world.watching() as daemon:
        ours = cpu_at_rest(daemon)
        yield "Restart, searching the whole vault", ours, _walk_floor(world.vault), "s", "≤ 3x"
        yield "Idle memory, searching the whole vault", _megabytes(daemon), 150, "MB", "< 1x"
    world.configure(knowledge=None)

    with world.watching() as daemon:
        cpu_at_rest(daemon)
        before, began = mtimes(world.vault / "Council") | mtimes(world.home.root), _cpu(daemon)
        time.sleep(idle_seconds)
        share = (_cpu(daemon) - began) / idle_seconds * 100
        after = mtimes(world.vault / "Council") | mtimes(world.home.root)
        yield "Idle processor", share, 0.5, "% of a core", "< 1x"
        yield "Idle memory", _megabytes(daemon), 150, "MB", "< 1x"
        yield (
            "Idle writes",
            len({path for path, _ in before.items() ^ after.items()}),
            0,
            "files",
            "0",
        )


def main(notes=100_000, idle_seconds=IDLE_SECONDS):
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"COUNCIL_HOME": f"{folder}/state", "HOME": folder}
        Path(folder, ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        world = World(Path(folder))
        world.executor()
        fill(world.vault, notes)
        for work, ours, baseline, unit, target in rows(world, idle_seconds):
            ratio = f"{ours / baseline:.2f}x" if baseline else ""
            print(f"{work}: {ours:.2f} beside {baseline:.2f} {unit} {ratio} (target {target})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
