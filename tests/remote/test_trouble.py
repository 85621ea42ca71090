"""Workers die, daemons restart and servers are away. No task is lost, or done twice."""

import os
import re
import signal
import sys
import uuid

import pytest

from tests.support.cluster import free_ports, held_on_a_worker, let_go, s3, temporal
from tests.support.world import is_alive, wait_for
from vault_council._errors import CouncilError
from vault_council._install.doctor.examine import examine
from vault_council._remote import follow_jobs
from vault_council._snapshot.command_session import open_session
from vault_council._worker.run_job import work

pytestmark = pytest.mark.long


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(follow_jobs, "STALL_SECONDS", 0)


def doctor_on(world, subject):
    with open_session(world.home) as session:
        return next(each for each in examine(session, refresh=False) if each.subject == subject)


def test_forty_tasks_merge_once_though_a_worker_dies_and_the_daemon_restarts(
    make_world, queue, workers
):
    world, marks = make_world(), f"600.{uuid.uuid4().int % 10**6}"
    (shared := world.folder / "marks").mkdir()
    world.configure(max_parallel=4, sandbox_write=str(shared))
    world.executor(queue=queue, env=["WORKER_NAME"])
    crew = {name: workers.start(queue, env={"WORKER_NAME": name}, wait=False) for name in "ab"}
    workers.wait_until_serving()
    hang = f"[ -e {shared}/victim ] || {{ echo $WORKER_NAME > {shared}/victim; sleep {marks}; }}"
    hold = f"touch {shared}/held; until [ -e {shared}/go ]; do sleep 0.1; done"
    tasks = [
        world.task(
            f"Task {n:02}",
            f"echo {n} >> {shared}/runs; echo $WORKER_NAME >> {n}.txt\n"
            + {15: hang, 20: hold}.get(n, ""),
        )
        for n in range(1, 41)
    ]

    with world.watching() as daemon:
        wait_for(lambda: (shared / "held").exists() and is_alive(f"sleep {marks}"))
        victim = crew.pop((shared / "victim").read_text().strip())
        victim.kill()
        daemon.kill()
    wait_for(lambda: not is_alive(f"sleep {marks}"), "the dead worker's job ends")
    (shared / "go").touch()  # so this one ends while there is no daemon
    world.run()
    world.merge(*tasks)

    assert {(task["status"], task["attempt"]) for task in tasks} == {("merged", "1")}
    trailers = world.git("log", "--merges", "--format=%(trailers:key=Council-Task,valueonly)")
    assert sorted(trailers.split()) == [task["id"] for task in tasks]
    by = [(world.repo / f"{n}.txt").read_text() for n in range(1, 41)]
    assert set(by) == {"a\n", "b\n"}
    assert by[15 - 1].strip() in crew
    assert sorted(map(int, (shared / "runs").read_text().split())) == sorted([*range(1, 41), 15])


def test_only_the_last_try_counts_when_a_worker_freezes(make_world, queue, workers):
    world, marker = make_world(), f"sleep 600.{uuid.uuid4().int % 10**6}"
    world.executor(queue=queue, env=["LINGER"])
    first = workers.start(queue, env={"LINGER": marker})
    task = world.task("One", 'echo "try ${LINGER:+one}" >> tries.txt; $LINGER')
    with world.watching():
        wait_for(lambda: is_alive(marker))
        first.send_signal(signal.SIGSTOP)
        try:
            workers.start(queue)
            world.wait(task, status="review")
        finally:
            first.send_signal(signal.SIGCONT)
        wait_for(lambda: "cancelled" in first.log.read_text())
    assert not is_alive(marker)
    assert (task["attempt"], world.git("show", "council/T-001:tries.txt")) == ("1", "try")
    assert not list((world.folder / "store/jobs").iterdir())


def test_a_queue_with_no_worker_is_told_and_holds_up_no_local_work(
    make_world, queue, workers, impatient
):
    world = make_world()
    world.configure(max_parallel=1)
    world.executor("far", queue=queue)
    world.executor("near")
    sent, kept, local = (
        world.task(f"Task {n}", f"echo {n} > {n}.txt", assigned_to=name)
        for n, name in enumerate(("far", "far", "near"))
    )
    world.run()
    assert (sent["status"], kept["status"], local["status"]) == ("running", "queued", "review")
    assert all(f"the queue {queue} has no worker" in each["why"] for each in (sent, kept))
    row = doctor_on(world, "far")
    assert (row.level, row.fix) == ("problem", f"council worker --queue {queue}")

    workers.start(queue)
    world.run()
    assert [(each["status"], each["attempt"]) for each in (sent, kept)] == [("review", "1")] * 2
    assert doctor_on(world, "far").level == "ok"


def test_an_unreachable_server_is_told_and_one_that_forgets_a_job_loses_no_work(
    make_world, store, workers, impatient, monkeypatch
):
    (port,), world = free_ports(1), make_world()
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{port}")
    world.executor("far", queue="gpu")
    world.executor("near")
    sent, dropped, local = (
        world.task(f"Task {n}", f"echo {n} > {n}.txt" + "; hold" * (n == 0), assigned_to=name)
        for n, name in enumerate(("far", "far", "near"))
    )
    world.run()
    unreachable = f"the Temporal server at 127.0.0.1:{port} is unreachable"
    assert local["status"] == "review"
    assert unreachable in sent["why"]
    assert unreachable in doctor_on(world, "far").text
    with pytest.raises(CouncilError, match=unreachable):
        work("gpu", 1, pytest.fail)
    dropped.set(status="cancelled")
    world.run()
    assert world.report(dropped)["outcome"] == "cancelled"

    with temporal(world.folder / "temporal", port), world.watching():
        worker = workers.start("gpu")
        holding = held_on_a_worker()
    let_go(holding)
    wait_for(lambda: "exited" in worker.log.read_text())
    with temporal(world.folder / "temporal", port):  # which remembers nothing
        with world.watching():
            world.wait(sent, status="review")
        workers.stop()
    assert world.git("show", "council/T-001:0.txt") == "0"
    assert worker.log.read_text().count("started") == 1
    assert "gRPC" not in worker.log.read_text()


def test_finished_work_waits_for_the_store_and_the_machine_stays_awake_for_it(
    make_world, queue, store, workers
):
    world = make_world()
    (stand_in := world.folder / "bin/systemd-inhibit").parent.mkdir()
    stand_in.write_text('#!/bin/sh\nshift 3; "$@"; :\n')
    stand_in.chmod(0o755)
    desktop = {"PATH": f"{stand_in.parent}:{os.environ['PATH']}"}
    desktop["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={world.folder}/no-bus"
    world.executor(queue=queue)
    worker, task = workers.start(queue), world.task("One", "echo 1 > one.txt; hold")
    with world.watching(env=desktop):
        holding = held_on_a_worker()
        assert sys.platform != "linux" or is_alive(str(stand_in))
        away = store.rename(store.with_name("away"))
        store.touch()
        let_go(holding)
        wait_for(lambda: re.search("on the worker .*STORE cannot be used", task["why"] or ""))
        store.unlink()
        away.rename(store)
        world.wait(task, status="review")
        wait_for(lambda: not is_alive(str(stand_in)))
    assert world.git("show", "council/T-001:one.txt") == "1"
    assert worker.log.read_text().count("started") == 1


def test_without_its_settings_a_queue_says_what_is_missing_and_nothing_is_imported(world):
    world.executor("far", queue="gpu")
    far, near = (world.task(name, "echo 1 > 1.txt", assigned_to=name) for name in ("far", "shell"))
    said = world.council("run", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (far["status"], near["status"]) == ("queued", "review")
    assert "$TEMPORAL_ADDRESS and $COUNCIL_STORE must be set" in far["why"]
    assert "vault_council._remote.runner" in said
    assert not {"temporalio", "fsspec"} & set(said.split())


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("TEMPORAL_ADDRESS", "", "$TEMPORAL_ADDRESS must be set"),
        ("TEMPORAL_NAMESPACE", "nope", "cannot be used (Namespace nope is not found)"),
        ("COUNCIL_STORE", "store", "must be an absolute path"),
        ("COUNCIL_STORE", "memory://store", "start with s3://"),
        ("PATH", "", "git is not on PATH"),
    ],
)
def test_a_worker_that_could_do_no_job_does_not_start(queue, monkeypatch, name, value, why):
    monkeypatch.setenv(name, value)
    with pytest.raises(CouncilError, match=re.escape(why)):
        work(queue, 1, pytest.fail)


def test_a_bucket_serves_as_the_store_but_not_for_local_only_work(
    make_world, queue, workers, monkeypatch
):
    import s3fs

    world = make_world({"a.txt": "a\n", "large.bin": os.urandom(300_000)})
    with s3(world.folder / "s3") as settings:
        for name, value in (settings | {"COUNCIL_STORE": "s3://council/jobs and more"}).items():
            monkeypatch.setenv(name, value)
        bucket = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
        bucket.mkdir("council")
        world.executor(queue=queue, privacy="local-only")
        wrong = {"AWS_SECRET_ACCESS_KEY": "another"}
        said = world.council("worker", "--queue", queue, env=wrong, ok=False)
        assert "$COUNCIL_STORE cannot be used" in said
        workers.start(queue)
        task = world.task("One", "cp large.bin copy.bin")
        private = world.task("Two", "echo 2 > two.txt", privacy="local-only")
        world.council("run")
        left = bucket.find("council")
    assert task["status"] == "review", task.text
    assert world.git("rev-parse", "council/T-001:copy.bin") == world.git(
        "rev-parse", "main:large.bin"
    )
    assert {name.rpartition("/")[0] for name in left} == {"council/jobs and more/bases"}
    assert "the task is local-only" in private["why"]
