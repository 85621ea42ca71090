"""Kills the real daemon with SIGKILL, again and again, while it takes tasks to merged.

uv run python -m tests.crashes.storm [KILLS [TASKS [SEED]]]

Each daemon lives for a random number of changes to its files, and a random moment more, so the
kills fall in the midst of work on a machine of any speed. The seed fixes those numbers.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.crashes.leftovers import leftovers
from tests.crashes.machine import started
from tests.support.world import World
from vault_council._jobs.local_runner import LocalRunner

BACKLOG = 5  # tasks under way; the daemon's lives are made longer or shorter to keep about so many
IDLE_SECONDS = 8


class Storm:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.tasks, self.seen = [], Counter()
        self.starts = world.folder / "starts"
        self.starts.mkdir()
        world.executor()
        gates = "test -e a.txt"
        world.configure(setup="true", gates=gates, max_parallel=4, sandbox_write=str(self.starts))

    def rage(self, kills, tasks):
        life = 16.0
        for kill in range(kills):
            while len(self.tasks) < min(tasks, 2 + (kill + 1) * (tasks - 2) / kills):
                self._add_task()
            backlog = self._approve()
            life = min(60, max(2, life * (1.15 if backlog > BACKLOG else 0.9)))
            self._kill_after(int(self.random.uniform(0, life)), self.random.expovariate(50))
        for _ in range(3):
            self.world.run()
            self._approve()

    def check(self):
        world = self.world
        for number, task in enumerate(self.tasks):
            assert (task["status"], task["attempt"]) == ("merged", "1"), task.text
            assert task.text.count(f"Words of task {number}.") == 1
            assert (self.starts / str(number)).read_text() == "x\n", f"{task['id']} ran twice"
            assert (world.repo / f"file-{number}").read_text() == "x\n"
        ids = sorted(task["id"] for task in self.tasks)
        assert len(set(ids)) == len(ids)
        landed = world.git("rev-list", "--first-parent", "main").split()[:-1]
        added = [world.git("diff", "--name-only", f"{each}~", each) for each in landed]
        assert sorted(added) == sorted(f"file-{number}" for number in range(len(ids)))
        reports = sorted(file.stem for file in world.vault.glob("Council/app/Reports/*.md"))
        assert reports == [f"{id_} attempt 1" for id_ in ids]
        memory = world.note("Council/app/Memory.md").text.splitlines()
        assert all(sum(id_ in line for line in memory) == 1 for id_ in ids), memory
        assert not world.inbox("notice")
        assert not world.git("status", "--porcelain")
        world.git("fsck", "--no-dangling")
        assert not leftovers(world), leftovers(world)

    def _add_task(self):
        number, seconds = len(self.tasks), self.random.choice([0, 0, 0.3, 3, 6])
        script = f"echo x >> '{self.starts}/{number}'; sleep {seconds}; echo x >> file-{number}"
        body, scope = f"Words of task {number}.", f"file-{number}"
        self.tasks.append(self.world.task(f"Task {number}", script, body, scope=scope))

    def _approve(self):
        """Returns how many are not merged yet."""
        for task in self.tasks:
            if task["status"] == "review" and "- [ ] Approve" in self.world.report(task).text:
                self.world.report(task).tick("Approve")
        return sum(task["status"] != "merged" for task in self.tasks)

    def _kill_after(self, changes, seconds):
        home = self.world.home
        with started(self.world):
            self._wait_for_changes(changes)
            time.sleep(seconds)
        runner = LocalRunner(home.jobs, home.workspaces)
        runs = [json.loads(file.read_text()) for file in home.root.glob("store/runs/*.json")]
        under_way = {f"an attempt at `{run['stage']}`" for run in runs if not run["closed"]}
        if any(runner.is_running(job.name) for job in home.jobs.glob("*-work")):
            under_way.add("an executor running")
        if any(home.root.glob("store/merges/*.json")):
            under_way.add("a landing")
        self.seen.update(under_way or ["none of these"])

    def _wait_for_changes(self, count):
        world = self.world
        folders = [
            world.home.root / name for name in ("store/runs", "store/merges", "jobs", "pool")
        ]
        folders += [world.vault / "Council/app" / name for name in ("", "Tasks", "Reports")]
        folders += [world.repo / ".git", world.repo / ".git/refs/heads/council"]
        seen, deadline = None, time.monotonic() + IDLE_SECONDS
        while count >= 0 and time.monotonic() < deadline:
            stamps = [folder.exists() and folder.stat().st_mtime_ns for folder in folders]
            if stamps != seen:
                seen, count, deadline = stamps, count - 1, time.monotonic() + IDLE_SECONDS
            time.sleep(0.003)


def main(kills=200, tasks=50, seed=1):
    folder = Path(tempfile.mkdtemp(prefix="storm-"))
    print(f"{kills} kills, {tasks} tasks, seed {seed}, in {folder}", flush=True)
    os.environ |= {"COUNCIL_HOME": f"{folder}/state", "HOME": f"{folder}/home"}
    Path.home().mkdir()
    Path.home().joinpath(".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
    storm, began = Storm(World(folder), seed), time.monotonic()
    storm.rage(kills, tasks)
    for what, count in storm.seen.most_common():
        print(f"{count:4} kills found {what}")
    storm.check()
    seconds = time.monotonic() - began
    print(f"Each task ran once and merged once, and nothing is left over ({seconds:.0f} s).")
    subprocess.run(["rm", "-rf", folder], check=True)  # it is kept if a check fails


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
