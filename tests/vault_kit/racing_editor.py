"""An editor, in a process of its own, that saves in place every few milliseconds while we write.

uv run python -m tests.vault_kit.racing_editor [SAVES]
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WAYS = ("appends", "rewrites its buffer", "reads and rewrites")
START = "---\nn: 0\n---\n"


class Outcome(NamedTuple):
    writes: int
    lost: int  # from the note itself
    repeated: int
    strays: list[str]  # conflict copies, and anything else that was left


def edit(note, way, saves):
    chance, buffer = random.Random(0), START
    for number in range(saves):
        buffer = (note.read_text() if way == "reads and rewrites" else buffer) + f"line {number}\n"
        with note.open("a" if way == "appends" else "w") as file:
            if chance.random() < 0.2:  # between opening and writing is where a save gets lost
                time.sleep(0.003)
            file.write(f"line {number}\n" if way == "appends" else buffer)
        time.sleep(chance.uniform(0.001, 0.005))


def race(folder, way, saves, hold_seconds=1.0):
    from vault_kit.edit import set_properties
    from vault_kit.properties import NoteError
    from vault_kit.writer import Writer

    note, writer, writes = folder / "Note.md", Writer(folder, hold_seconds), 0
    note.write_text(START)
    with subprocess.Popen([sys.executable, __file__, note, way, str(saves)]) as editor:
        while editor.poll() is None:
            with suppress(NoteError):  # it kept changing
                writer.update(note.name, lambda text, n=writes + 1: set_properties(text, {"n": n}))
                writes += 1
            time.sleep(0.01)
    writer.close()
    assert editor.returncode == 0
    found = Counter(note.read_text().splitlines())
    counts = [found[f"line {number}"] for number in range(saves)]
    strays = [file.name for file in folder.iterdir() if file != note]
    return Outcome(writes, counts.count(0), sum(count > 1 for count in counts), strays)


def main(saves=10_000):
    outcomes = []
    for way in WAYS:
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(race(Path(folder), way, saves))
        print(f"An editor that {way}, {saves} saves: {outcomes[-1]}")
    sys.exit(any(each.lost for each in outcomes))


if __name__ == "__main__":
    if len(sys.argv) == 4:
        edit(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    else:
        main(*map(int, sys.argv[1:]))
