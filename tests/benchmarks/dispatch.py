"""How long from a save until the executor's first command runs, on the real daemon."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from watchdog.events import FileSystemEventHandler
from watchdog.observers import Observer

from tests.benchmarks.harness import Row, cpu_once_idle, medians_of, megabytes
from tests.benchmarks.notes import fill
from tests.support.servers import site
from tests.support.world import AGENT, NoteFile, commit, git, wait_for
from vault_council._calls.job_runner import JobRunner
from vault_council._jobs.job import Job, Step
from vault_council._state.home import council_home

ROUNDS = 9
NOISE = "while :; do yes " + "x" * 99 + " | head -c 1000000; sleep 1; done"
STAMPED = ["sh", "-c", f"date +%s.%N >&2\n{AGENT}"]
ASKS = "[ -e .council/ANSWER.md ] || ask Which"
_numbers = count()


def _delay(world, save):
    time.sleep(1.2)  # so that the daemon is idle
    before, began = set(world.home.jobs.glob("*")), time.time()
    save()
    time.sleep(0.3)  # looking for the result would compete with it

    def stamp():
        logs = (job / "0.err" for job in set(world.home.jobs.glob("*")) - before)
        return next((text for log in logs if log.exists() and (text := log.read_text())), None)

    return float(wait_for(stamp).split()[0]) - began


class _Person:
    """Takes one task at a time to merged, so each starts from another commit than the last."""

    def __init__(self, world, tasks, script=""):
        self._world = world
        names = [f"Timed {next(_numbers)}" for _ in range(tasks)]
        self._drafts = [
            world.task(n, f"{script}\necho 1 > '{n}.txt'", status="draft", scope=f"{n}.txt")
            for n in names
        ]

    def start(self):
        self._task = self._drafts.pop()
        return _delay(self._world, partial(self._task.set, status="ready"))

    def start_and_merge(self):
        return self._merged(self.start())

    def answer_and_merge(self):
        self._world.wait(self._task, status="blocked")
        (question,) = (q for q in self._world.inbox("question") if "[x]" not in q.text)
        return self._merged(_delay(self._world, partial(question.tick, "red")))

    def _merged(self, delay):
        world, task = self._world, self._task
        world.wait(task, status="review")
        task.set(status="approved")
        wait_for(lambda: (world.repo / f"{task.path.stem}.txt").exists())
        return delay


@contextmanager
def _at_work(world, tasks=ROUNDS + 1, script="", executor=None, **settings):
    world.executor(**executor or {"command": STAMPED}, roles=["implement"])
    world.configure(sandbox="required", **settings)
    person = _Person(world, tasks, script)
    with world.watching() as daemon:
        cpu_once_idle(daemon)
        yield person, daemon


def _small(stage, name):
    fill((world := stage.world(name)).vault, 100)
    return world


@contextmanager
def _floor(world, like):
    """A bare observer and a checkout that is reused; then the job that ran in `like`."""
    runner, checkout = JobRunner(world.home).runner, world.home.workspaces / "floor"
    commit(world.repo, {"next.txt": "1\n"})
    git(world.repo, "worktree", "add", "--detach", checkout)
    handler, observer, saved = FileSystemEventHandler(), Observer(), threading.Event()
    handler.on_moved = lambda event: saved.set()
    observer.schedule(handler, str(world.vault), recursive=True)
    observer.start()
    turns = count()

    def dispatch(number, access):
        saved.wait()
        git(checkout, "read-tree", "--reset", "-u", f"main~{number % 2}")
        git(checkout, "clean", "-ffdxq")
        runner.start(Job(f"floor-{number}", "floor", "", [Step(STAMPED)], access))

    def measure():
        access = Job.from_json(next(like.home.jobs.glob("*/job.json")).read_text()).access
        assert access
        saved.clear()
        threading.Thread(target=dispatch, args=[next(turns), access], daemon=True).start()
        return _delay(world, partial(world.note("Floor.md").write, "ready"))

    try:
        yield measure
    finally:
        observer.stop()


def small(stage):
    world, bare = _small(stage, "dispatch"), _small(stage, "floor")
    with _at_work(world, script=ASKS) as (person, _), _floor(bare, like=world) as floor:
        started, resumed, least = medians_of(ROUNDS, person.start, person.answer_and_merge, floor)
    target = "≤ 1.5x; never over 3x"
    yield Row("Save `ready` → executor running, sandbox on", started, least, "s", target)
    yield Row("Tick an answer → executor resumed", resumed, least, "s", "≤ 3x")


def signed_in(stage):
    """The executor is a CLI with a subscription, so it is tried in the sandbox and lent a token."""
    world, bare = _small(stage, "signed-in"), _small(stage, "signed-in-floor")
    login = {"accessToken": "dummy-token", "refreshToken": "dummy", "expiresAt": 4e12}
    NoteFile(world.folder / "cli/auth.json").write(json.dumps({"claudeAiOauth": login}))
    manifest = f"""
        program = "sh"
        events = "text"
        work = [{json.dumps(STAMPED[1:])}]
        probe.version = ["-c", "true"]
        files.state = ["{world.folder}/cli"]
        sign_in.file = "{world.folder}/cli/auth.json"
        sign_in.format = "claude"
        sign_in.refresh = ["-c", "true"]
    """
    NoteFile(council_home() / "adapters/signed-in.toml").write(manifest)
    with (
        _at_work(world, executor={"adapter": "signed-in"}) as (person, _),
        _floor(bare, like=world) as floor,
    ):
        started, least = medians_of(ROUNDS, person.start_and_merge, floor)
    yield Row("Save `ready` → executor running, with a fresh token", started, least, "s", "≤ 3x")


def network(stage):
    """Two daemons take turns. The second executor asks a server on loopback before its stamp."""
    with site() as server:
        asks = ["sh", "-c", f"curl -sSf -o /dev/null {server.address} && {STAMPED[2]}"]
        for name, command, work, target in (
            ("start", STAMPED, "executor running", "≤ 50 ms more"),
            ("reply", asks, "its first reply from an allowed port", ""),
        ):
            settings = {"executor": {"command": command}, "network_allow": server.address}
            closed, opened = _small(stage, f"closed-{name}"), _small(stage, f"open-{name}")
            with (
                _at_work(closed, network="restricted", **settings) as (ours, _),
                _at_work(opened, **settings) as (theirs, _),
            ):
                times = medians_of(ROUNDS, ours.start_and_merge, theirs.start_and_merge)
            yield Row(f"Save `ready` → {work}, network restricted", *times, "s", target)


def knowledge(stage):
    """Every note is in a `knowledge` folder, and one of them is edited before each task."""
    world, bare, notes = (
        stage.world("knowledge"),
        _small(stage, "knowledge-floor"),
        stage.size(5000),
    )
    fill(world.vault, notes)
    counted = f'[ "$(find .council/knowledge/notes -type f | wc -l)" -eq {notes} ] || exit 1'
    words = " ".join(world.note("Notes/0/Note 0.md").text.split()[20:60])
    with (
        _at_work(world, script=f"# {words}\n{counted}", knowledge="Notes") as (person, _),
        _floor(bare, like=world) as floor,
    ):

        def edit_and_start():
            world.note("Notes/0/Note 1.md").append("More.\n")
            return person.start_and_merge()

        started, least = medians_of(ROUNDS, edit_and_start, floor)
    work = f"Save `ready` → executor running, with {notes:,} notes to look up"
    yield Row(work, started, least, "s", "≤ 3x")


def large(stage):
    rounds = 3 * ROUNDS  # the target is close to the noise of fewer
    with (
        _at_work(stage.large, rounds + 1) as (ours, _),
        _at_work(_small(stage, "small"), rounds + 1) as (theirs, _),
    ):
        times = medians_of(rounds, ours.start_and_merge, theirs.start_and_merge)
    work = f"Save `ready` at {stage.notes:,} notes and {stage.tasks:,} finished tasks"
    yield Row(work, *times, "s", "≤ 1.3x")


def noise(stage):
    world, executors = _small(stage, "noise"), stage.size(64)
    world.executor("noisy", command=["sh", "-c", NOISE], roles=["data"])
    with _at_work(world, 2 * ROUNDS + 2, max_parallel=executors + 3) as (person, daemon):
        (quiet,) = medians_of(ROUNDS, person.start_and_merge)
        for number in range(executors):
            world.task(f"Noise {number}", role="data")
        wait_for(lambda: sum(map(_is_loud, world.home.jobs.glob("*/0.out"))) == executors)
        time.sleep(5)
        before = _memory(daemon)
        (loud,) = medians_of(ROUNDS, person.start_and_merge)
        after = _memory(daemon)
        assert list(world.statuses().values()).count("running") == executors
    world.stop_jobs()
    wait_for(lambda: all((job / "result.json").exists() for job in world.home.jobs.glob("*")))
    work = f"{executors} executors printing 1 MB/s each"
    yield Row(f"Save `ready` beside {work}", loud, quiet, "s", "≤ 2x")
    yield Row("Memory at the end of that, beside its start", after, before, "MB", "flat")


def _is_loud(log):
    return log.stat().st_size > 100_000


def _memory(daemon):
    """With its children, which are the supervisors."""
    time.sleep(2)  # until git has finished with the last merge
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    children = [pid for each in threads for pid in (each / "children").read_text().split()]
    total = megabytes(daemon.pid)
    for pid in children:
        with suppress(OSError, IndexError):  # it has ended
            total += megabytes(pid)
    return total
