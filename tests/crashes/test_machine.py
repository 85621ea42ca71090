"""Disks fill, mounts go, the lid is closed, and the kernel runs out of watches."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.crashes.leftovers import processes_in
from tests.crashes.machine import Clock, full, in_namespace, put_on_small_disk, run, started

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="it needs namespaces"),
]


def overwrite(note, old, new):
    """In place, which takes no room."""
    data = note.path.read_bytes()
    with note.path.open("r+b") as file:
        file.seek(data.index(old.encode()))
        file.write(new.encode())
    os.utime(note.path, (time.time() - 30,) * 2)


@pytest.mark.parametrize("disk", ["state", "vault", "repo"])
@in_namespace
def test_a_full_disk_loses_nothing_and_work_goes_on_when_there_is_room(world, disk):
    folder = {"state": world.home.root, "vault": world.vault, "repo": world.repo}[disk]
    put_on_small_disk(folder)
    world.configure(gates="true")
    approved = world.task("A", "echo new > a.txt", "My words.")
    running = world.task("B", "echo x > c; report done Finished; hold; seq 50000", "My words.")
    waiting = world.task("C", "echo x > d", "My words.", status="draft")
    clock = Clock(world.folder)
    with world.watching(clock.env) as daemon:
        world.wait(approved, status="review")
        world.wait_until_holding("T-002")
        with full(folder):
            overwrite(world.report(approved), "- [ ] Approve", "- [x] Approve")
            overwrite(waiting, "status: draft", "status: ready")
            world.let_go("T-002")
            time.sleep(5)
            assert daemon.poll() is None, (world.folder / "watch.log").read_text()
            assert running["status"] == "running"
            assert (world.repo / "a.txt").read_text() in ("a\n", "new\n")
        clock.jump(60)  # what failed is tried again after half a minute
        world.wait(approved, status="merged")
        world.wait(running, status="review", attempt="1")
        world.wait(waiting, status="review")
    assert "Finished" in world.report(running).text
    assert (world.home.jobs / "T-002-1-work/0.out").read_text().split() == [
        str(number + 1) for number in range(50000)
    ]
    world.merge(running, waiting)
    assert world.git("show", "main:a.txt", "main:c", "main:d") == "new\nx\nx"
    assert all("My words." in task.text for task in (approved, running, waiting))
    assert not world.git("status", "--porcelain")


@pytest.mark.parametrize("left", ["an empty mount point", "nothing"])
@in_namespace
def test_a_vault_that_is_unmounted_for_hours_is_not_a_vault_of_deleted_tasks(world, left):
    disk, clock = world.vault.rename(world.folder / "disk"), Clock(world.folder)
    world.vault.mkdir()
    run("mount", "--bind", disk, world.vault)
    waiting, ending = world.task("A", "touch c"), world.task("B", "touch d; hold")
    running = world.task("C", "touch e; hold")
    with world.watching(clock.env) as daemon:
        world.wait(waiting, status="review")
        world.wait(running, status="running")
        world.wait_until_holding("T-003")
        run("umount", "--lazy", world.vault)
        if left == "nothing":
            world.vault.rmdir()
        world.let_go("T-002")
        for _ in range(3):
            time.sleep(1.5)
            clock.jump(3600)
        assert daemon.poll() is None, (world.folder / "watch.log").read_text()
        assert not list(world.vault.glob("*")), "it wrote under the mount point"
        world.vault.mkdir(exist_ok=True)
        run("mount", "--bind", disk, world.vault)
        world.let_go("T-003")
        world.wait(ending, status="review", attempt="1")
        world.wait(running, status="review", attempt="1")
        world.report(waiting).tick("Approve")
        world.wait(waiting, status="merged", attempt="1")
    assert not world.inbox("notice")


@in_namespace
def test_a_daemon_that_starts_before_the_vault_is_mounted_cancels_nothing(world):
    task, clock = world.task("A", "touch c; hold"), Clock(world.folder)
    with world.watching():
        world.wait_until_holding("T-001")
    run("mount", "-t", "tmpfs", "empty", world.vault)
    with started(world, clock.env):
        for _ in range(2):
            time.sleep(1.5)
            clock.jump(3600)
        assert not list(world.vault.iterdir())
        run("umount", "--lazy", world.vault)
        world.let_go("T-001")
        world.wait(task, status="review", attempt="1")


def test_a_night_asleep_ends_no_attempt(world):
    """Every process stands still, and the wall clock alone moves on."""
    world.executor(silence_minutes=5)
    plain = world.task("A", "touch c; hold", max_minutes=5)
    syncing, clock = world.task("B", "touch d; hold"), Clock(world.folder)
    with world.watching(clock.env) as daemon:
        for task in ("T-001", "T-002"):
            world.wait_until_holding(task)
        world.wait(syncing, status="running")
        away = syncing.path.rename(world.folder / "away")  # a sync is halfway through a move
        time.sleep(1.5)
        asleep = [daemon.pid, *(pid for pid, _ in processes_in(world.home.jobs))]
        for pid in asleep:
            os.kill(pid, signal.SIGSTOP)
        clock.jump(8 * 3600)
        for pid in asleep:
            os.kill(pid, signal.SIGCONT)
        world.let_go("T-001")
        world.wait(plain, status="review", attempt="1")
        away.rename(syncing.path)
        assert world.report(syncing)["outcome"] == "running"
        world.let_go("T-002")
        world.wait(syncing, status="review", attempt="1")


@pytest.mark.parametrize(
    ("limit", "when"), [("instances", "before"), ("watches", "before"), ("watches", "after")]
)
@in_namespace
def test_without_inotify_tasks_are_still_found(world, limit, when):
    def run_out():
        """This namespace's own limit. The machine's is under /proc/sys/fs."""
        Path(f"/proc/sys/user/max_inotify_{limit}").write_text("0")

    tasks = world.vault / "Council/app/Tasks"
    if when == "before":
        run_out()
    with world.watching():
        run_out()
        (tasks / "New folder").mkdir(parents=True)
        time.sleep(1.5)
        task = world.task("New folder/A", "touch c")
        world.wait(task, status="review")
        world.report(task).tick("Approve")
        world.wait(task, status="merged")
