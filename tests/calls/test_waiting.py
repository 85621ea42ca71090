"""The driver for steps that wait, and the records of attempts that were waiting in an upgrade."""

import json
from types import SimpleNamespace

import pytest

from tests.support.seats import seat, sh
from tests.support.world import wait_for
from vault_council._calls.wait_for_jobs import AwaitedJob, Wait, Waiting, WaitReason, try_step
from vault_council._snapshot.records import Records

ONE_OF_EACH = tuple(AwaitedJob(reason.value, reason=reason) for reason in WaitReason)


@pytest.mark.parametrize(("stop", "expected"), [(False, []), (True, ["result"])])
def test_a_stop_cancels_neither_a_teardown_nor_the_holder_of_a_slot(stop, expected):
    def step():
        raise Waiting(*ONE_OF_EACH)

    cancelled = []
    runner = SimpleNamespace(cancel=cancelled.append)
    assert try_step(runner, step, stop=stop) == Wait(ONE_OF_EACH)
    assert cancelled == expected


def store_with_one_job_key(world, task_id):
    """Rewrites the record in the format that held only `job`."""

    def convert(record):
        awaited = record.pop("awaited")
        del record["with_panel"]
        record["job"] = awaited[0]["key"] if awaited and not record["rivals"] else ""
        for entrant in record["rivals"]:
            convert(entrant)

    file = world.home.root / f"store/runs/{task_id}.json"
    convert(record := json.loads(file.read_text()))
    file.write_text(json.dumps(record))


def awaited(world, task_id):
    run = Records(world.home).runs.get(task_id)
    return run.awaited if run else ()


def test_an_older_record_of_a_panel_has_every_seat_cancelled(world):
    for name, model in {"one": "gpt-5", "two": "gemini-3"}.items():
        seat(world, name, {"model": model, "roles": "review"}, review=sh("sleep 600"))
    task = world.task("Write", "touch c", review="panel")
    with world.watching():
        wait_for(lambda: len(awaited(world, "T-001")) == 2)
        world.wait(task, attempt="1")
    first, second = (world.home.jobs / job.key for job in awaited(world, "T-001"))
    store_with_one_job_key(world, "T-001")
    (first / "cancel").touch()  # the only job that the record names has ended
    wait_for((first / "result.json").exists)
    task.set(status="cancelled")
    world.run()
    assert world.report(task)["outcome"] == "cancelled"
    assert json.loads((second / "result.json").read_text())["ending"] == "cancelled"


def test_an_older_record_of_a_race_finishes_without_a_second_call(world):
    world.executor("other")
    task = world.task("Write", "hold; touch c", race=2)
    with world.watching():
        wait_for(lambda: len(awaited(world, "T-001")) == 2)
    store_with_one_job_key(world, "T-001")
    for entrant in "ab":
        world.let_go(f"T-001.{entrant}")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
    assert {job.name for job in world.home.jobs.glob("T-*")} == {"T-001-1-awork", "T-001-1-bwork"}


def test_an_abandoned_merge_cancels_its_gate_but_finishes_its_teardown(world, tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    task = world.task("Write", "touch c")
    world.run()
    world.configure(
        after_merge=f"touch {marks}/gating; sleep 600",
        teardown=f"sleep 0.5; touch {marks}/torn-down",
        sandbox_write=str(marks),
    )
    with world.watching():
        world.report(task).tick("Approve")
        wait_for((marks / "gating").exists)
        task.set(status="cancelled")
        wait_for(lambda: not Records(world.home).merges.all())
        assert (marks / "torn-down").exists()
    assert "c" not in world.files_on("main")
