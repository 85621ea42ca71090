"""A stop never costs edits that git cannot take just then."""

import shutil


def cancelled_while_git_cannot_save(world):
    obstacle = world.repo / ".git/refs/council/snapshots/T-001/1.lock"
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    task = world.task("Edit", "echo x > c")
    world.run()
    task.set(status="cancelled")
    world.run()
    assert world.report(task)["outcome"] == "running"
    return task, obstacle


def test_they_are_saved_once_it_can(world):
    task, obstacle = cancelled_while_git_cannot_save(world)
    obstacle.unlink()
    world.run()
    assert world.report(task)["outcome"] == "cancelled"
    assert "c" in world.files_on("council/T-001")


def test_the_person_can_give_them_up(world):
    task, _ = cancelled_while_git_cannot_save(world)
    (edit,) = world.home.workspaces.glob("*/c")
    assert f"To give up its edits, delete {edit.parent}." in task["why"]
    shutil.rmtree(edit.parent)
    world.run()
    assert world.report(task)["outcome"] == "cancelled"
