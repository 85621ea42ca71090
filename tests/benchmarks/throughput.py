"""Many tasks at once: how long they take to merge, and how many gate runs that costs."""

import os

from tests.benchmarks.harness import COUNCIL, Row, run, seconds
from tests.support.history import add_finished_tasks
from tests.support.world import commit

BY_HAND = """
set -e
for n in $(seq "$1"); do
    git worktree add --quiet -b "task/$n" ../work main
    (cd ../work && sh -c "echo $n > $n.txt" && git add --all && git commit --quiet -m "Task $n")
    git diff --stat "main...task/$n"
    git merge --quiet --no-ff --no-edit "task/$n"
    git worktree remove ../work
done
"""


def trivial_tasks(stage):
    count, world, plain = stage.size(200), stage.world("tasks"), stage.world("by hand")
    add_finished_tasks(world, 3)  # enough to be trusted
    world.note("Council/Executors/veteran.md").set(enabled=True)
    world.configure(merge="auto")
    for number in range(1, count + 1):
        world.task(f"Task {number}", f"echo {number} > {number}.txt", scope=f"{number}.txt")
    os.sync()
    ours = seconds(run, COUNCIL, "run", "--vault", world.vault)
    theirs = seconds(run, "sh", "-c", BY_HAND, "-", str(count), cwd=plain.repo)
    assert world.files_on("main") == plain.files_on("main") | {"done.txt"}, world.statuses()
    yield Row(f"{count} trivial tasks, ready → merged", ours, theirs, "s", "≤ 2x")


def queue(stage):
    count = stage.size(20, least=4)
    runs = _gate_runs(stage.world("green"), count, bad=None)
    yield Row(f"{count} approved tasks, all green", runs, count, "gate runs", "1 run")
    runs = _gate_runs(stage.world("red"), count, bad=count * 2 // 3)
    yield Row(f"{count} approved tasks, one of them bad", runs, count, "gate runs", "≤ 11 runs")


def _gate_runs(world, count, bad):
    """The bad task passes on its own branch, and fails on the base as it is by then."""
    runs, executor = world.folder / "runs", world.executor()
    gate = f"echo >> '{runs}'; ! (test -e {bad}.txt && test -e later.txt)"
    world.configure(gates=[gate], sandbox="off")
    tasks = [world.task(f"Task {number}", f"echo 1 > {number}.txt") for number in range(count)]
    world.run()
    commit(world.repo, {"later.txt": "x\n"})
    executor.set(enabled=False)  # or the bad task's next attempt would add its own runs
    runs.write_text("")
    world.merge(*tasks)
    assert [number for number, task in enumerate(tasks) if task["status"] != "merged"] == (
        [] if bad is None else [bad]
    )
    return runs.read_text().count("\n")
