"""How long from saving `ready` until the executor runs, beside the least that it could take.

uv run python -m tests.benchmarks.dispatch [NOTES]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from watchdog.events import FileSystemEventHandler
from watchdog.observers import Observer

from tests.support.world import World, git, wait_for

ROUNDS = 15
STAMP = "date +%s.%N > .stamp; mv .stamp started"


def fill(vault, notes):
    for number in range(notes):
        folder = vault / f"Notes/{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        text = f"---\ntags: [a, b]\nrank: {number}\n---\nSee [[Note {number // 2}]].\n"
        (folder / f"Note {number}.md").write_text(text + "Some words. " * 80)


def delay(save, stamp):
    time.sleep(0.5)  # so that each round begins with an idle daemon
    began = time.time()
    save()
    wait_for(stamp.exists)
    return float(stamp.read_text()) - began


def product(world):
    world.executor(adapter="command", command=["sh", "-c", STAMP])
    tasks = [world.task(f"Task {number:02}", status="draft") for number in range(ROUNDS)]
    with world.watching():
        world.wait(tasks[-1], id=f"T-{ROUNDS:03}")
        for task in tasks:
            stamp = world.workspace(task["id"]) / "started"
            yield delay(lambda task=task: task.set(status="ready"), stamp)
            world.wait(task, status="review")


def floor(world):
    """A bare watchdog observer, a checkout that is reused, and the same command."""
    checkout, saved = world.folder / "checkout", threading.Event()
    git(world.repo, "worktree", "add", "--detach", checkout)
    handler, observer = FileSystemEventHandler(), Observer()
    handler.on_moved = lambda event: saved.set()
    observer.schedule(handler, str(world.vault), recursive=True)
    observer.start()

    def dispatch():
        saved.wait()
        git(checkout, "read-tree", "--reset", "-u", "main")
        git(checkout, "clean", "-ffdxq")
        subprocess.run(["sh", "-c", STAMP], cwd=checkout, check=True)

    for _ in range(ROUNDS):
        saved.clear()
        (checkout / "started").unlink(missing_ok=True)
        threading.Thread(target=dispatch).start()
        yield delay(lambda: world.note("Floor.md").write("ready"), checkout / "started")
    observer.stop()


def main(notes=10_000):
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"COUNCIL_HOME": f"{folder}/state", "HOME": folder}
        Path(folder, ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        world = World(Path(folder), {f"src/{n}.py": f"n = {n}\n" for n in range(100)})
        fill(world.vault, notes)
        ours, least = list(product(world)), list(floor(world))
    for name, seconds in (("vault-council", ours), ("floor", least)):
        median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
        print(f"{name}: median {median:.0f} ms, worst {worst:.0f} ms of {ROUNDS}")
    print(f"ratio at {notes} notes: {statistics.median(ours) / statistics.median(least):.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
