"""A conflicting copy from before a task had its id still says `ready`. It must never run."""

import pytest


@pytest.fixture
def task(world):
    return world.task("Once", "touch c")


@pytest.fixture
def copy(world, task):
    as_typed = task.text
    world.run()
    return world.note("Council/app/Tasks/Once (conflicted copy).md").write(as_typed)


def test_a_task_is_archived_only_when_its_copy_has_gone(world, task, copy):
    world.project.set(archive_after=0)
    world.merge(task)
    assert world.statuses() == {"T-001": "merged"}
    assert task.path.exists()
    copy.path.unlink()
    world.run()
    assert world.note("Council/app/Archive/Tasks/Once.md")["status"] == "merged"


def test_it_stays_a_copy_when_the_task_is_renamed(world, task, copy):
    world.merge(task)
    task.path.rename(task.path.with_name("Renamed.md"))
    world.run()
    world.run()
    assert world.statuses() == {"T-001": "merged"}
    assert [each.path.stem for each in world.inbox("notice")] == [
        "Two notes with one id - Once (conflicted copy)"
    ]
