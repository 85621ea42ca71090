"""How long from a save until the executor's first command runs, on the real daemon."""

import threading
import time
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from statistics import median

from watchdog.events import FileSystemEventHandler
from watchdog.observers import Observer

from tests.benchmarks.harness import Row, megabytes
from tests.benchmarks.vault_size import _cpu_at_rest as cpu_at_rest
from tests.benchmarks.vault_size import fill
from tests.support.world import AGENT, git, wait_for
from vault_council._daemon.bench import Bench
from vault_council._jobs.job import Job, Step

ROUNDS = 9
NOISE = "while :; do yes " + "x" * 99 + " | head -c 1000000; sleep 1; done"
STAMPED = ["sh", "-c", f"date +%s.%N >&2\n{AGENT}"]
_numbers = count()


def _prepare(world, **settings):
    world.executor(command=STAMPED)
    world.configure(sandbox="required", **settings)


def _delay(world, save):
    """Also returns the job's folder."""
    time.sleep(1.2)  # so that the daemon is idle
    before, began = set(world.home.jobs.glob("*")), time.time()
    save()
    time.sleep(0.3)  # looking for the result would compete with it

    def stamped():
        logs = (job / "0.err" for job in set(world.home.jobs.glob("*")) - before)
        return next((log for log in logs if log.exists() and log.stat().st_size), None)

    log = wait_for(stamped)
    return float(log.read_text().split()[0]) - began, log.parent


def _drafts(world, script):
    names = [f"Timed {next(_numbers)}" for _ in range(ROUNDS + 1)]
    return [
        world.task(name, f"{script}\necho 1 > '{name}.txt'", status="draft", scope=f"{name}.txt")
        for name in names
    ]


def _dispatch(world, tasks):
    """Each task is merged before the next starts. The first only warms up."""
    delays = []
    for task in tasks:
        delays.append(_delay(world, lambda task=task: task.set(status="ready"))[0])
        world.wait(task, status="review")
        task.set(status="approved")
        wait_for(lambda task=task: f"{task.path.stem}.txt" in world.files_on("main"))
    return median(delays[1:])


def _resume(world, tasks):
    delays = []
    for task in tasks:
        task.set(status="ready")
    for task in tasks:
        world.wait(task, status="blocked")
    for question in world.inbox("question"):
        delay, job = _delay(world, lambda question=question: question.tick("red"))
        delays.append(delay)
    return median(delays[1:]), job


def _floor(world, like):
    """A bare observer and a checkout that is reused; then that very job, in the same sandbox."""
    job, runner = Job.from_json((like / "job.json").read_text()), Bench(world.home).runner
    checkout, saved = world.home.workspaces / "floor", threading.Event()
    git(world.repo, "worktree", "add", "--detach", checkout)
    handler, observer = FileSystemEventHandler(), Observer()
    handler.on_moved = lambda event: saved.set()
    observer.schedule(handler, str(world.vault), recursive=True)
    observer.start()

    def dispatch(number):
        saved.wait()
        git(checkout, "read-tree", "--reset", "-u", f"main~{number % 2}")
        git(checkout, "clean", "-ffdxq")
        runner.start(replace(job, key=f"floor-{number}", workspace="floor", steps=[Step(STAMPED)]))

    delays = []
    for number in range(ROUNDS + 1):
        saved.clear()
        threading.Thread(target=dispatch, args=[number], daemon=True).start()
        delays.append(_delay(world, lambda: world.note("Floor.md").write("ready"))[0])
    observer.stop()
    return median(delays[1:])


@cache
def _at_100_notes(stage):
    world = stage.world("dispatch")
    fill(world.vault, 100)
    _prepare(world)
    tasks = _drafts(world, "")
    with world.watching():
        world.wait(tasks[-1], council="task")
        return world, _dispatch(world, tasks)


def small(stage):
    world, started = _at_100_notes(stage)
    tasks = _drafts(world, "[ -e .council/ANSWER.md ] || ask Which")
    with world.watching():
        world.wait(tasks[-1], council="task")
        resumed, job = _resume(world, tasks)
    floor = _floor(world, job)
    yield Row("Save `ready` → executor running, sandbox on", started, floor, "s", "≤ 3x")
    yield Row("Tick an answer → executor resumed", resumed, floor, "s", "≤ 3x")


def large(stage):
    world = stage.large
    _prepare(world)
    tasks = _drafts(world, "")
    with world.watching() as daemon:
        cpu_at_rest(daemon)
        ours = _dispatch(world, tasks)
    work = f"Save `ready` at {stage.notes:,} notes and {stage.tasks:,} finished tasks"
    yield Row(work, ours, _at_100_notes(stage)[1], "s", "≤ 1.3x")


def noise(stage):
    world, executors = stage.world("noise"), stage.size(64)
    _prepare(world, max_parallel=executors + 3)
    world.executor("noisy", command=["sh", "-c", NOISE], roles=["data"])
    world.note("Council/Executors/shell.md").set(roles=["implement"])
    tasks = _drafts(world, "")
    with world.watching() as daemon:
        for number in range(executors):
            world.task(f"Noise {number}", role="data")
        wait_for(lambda: len(list(world.home.jobs.glob("*/0.out"))) == executors)
        time.sleep(5)
        before = _memory(daemon)
        ours = _dispatch(world, tasks)
        after = _memory(daemon)
        assert list(world.statuses().values()).count("running") == executors
    world.stop_jobs()
    wait_for(lambda: len(list(world.home.jobs.glob("*/result.json"))) >= executors + len(tasks))
    work = f"{executors} executors printing 1 MB/s each"
    yield Row(f"Save `ready` beside {work}", ours, _at_100_notes(stage)[1], "s", "≤ 2x")
    yield Row("Memory at the end of that, beside its start", after, before, "MB", "flat")


def _memory(daemon):
    """With its children, which are the supervisors."""
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    children = [pid for each in threads for pid in (each / "children").read_text().split()]
    alive = (pid for pid in children if "VmRSS" in Path(f"/proc/{pid}/status").read_text())
    return sum(map(megabytes, [daemon.pid, *alive]))
