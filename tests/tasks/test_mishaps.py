"""What people and sync tools do at awkward moments."""

import os

import pytest

from tests.support.world import commit

pytestmark = pytest.mark.long


@pytest.mark.parametrize("undo", [("reset", "--hard", "HEAD~"), ("commit", "--amend", "-m", "New")])
def test_commits_taken_out_of_the_base_do_not_come_back(world, undo):
    taken_out = commit(world.repo, {"bad": "x"})
    task = world.task("Add", "touch c")
    world.run()
    world.git("rm", "--quiet", "bad")
    world.git(*undo[:1], *undo[1:], *["--allow-empty"] * (undo[0] == "commit"))
    world.merge(task)
    assert (task["status"], task["attempt"]) == ("review", "2")
    world.merge(task)
    assert world.files_on("main") == {"a.txt", "b.txt", "c"}
    assert taken_out not in world.git("rev-list", "main")


def test_a_branch_reset_to_the_base_is_not_a_merge(world):
    task = world.task("Add", "touch c")
    world.run()
    world.git("branch", "--force", "council/T-001", "main")
    world.run()
    assert task["status"] == "review"
    assert "The diff is empty" in world.report(task).text


@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_a_copy_does_not_take_over(world, fate):
    task = world.task("Login", "touch c")
    world.run()
    copy = world.note("Council/app/Tasks/L.md").write(task.text + "Other work.").set(status="ready")
    world.run()
    if fate == "renamed":
        task.path.rename(task.path.with_name("Login, renamed.md"))
    else:
        task.path.unlink()
    world.run()
    assert (copy["status"], copy["attempt"]) == ("ready", "1")


def test_a_conflict_copy_from_before_the_id_does_not_run(world):
    task = world.task("A", "touch c")
    world.note("Council/app/Tasks/A.sync-conflict-20260105-103000-ABCDEFG.md").write(task.text)
    world.run()
    assert world.statuses() == {"T-001": "review"}
    assert "copy of T-001" in world.inbox("notice")[0].text


def test_an_executor_may_edit_what_setup_made(world):
    commit(world.repo, {".gitignore": "*.log\n"})
    world.configure(setup="echo 1 > lock; echo 1 > marker; mkdir -p gen; echo run > gen/x.log")
    task = world.task("Edit", "again || echo 2 > lock; test -e marker && cp gen/x.log gen/new")
    world.run()
    task.set(status="rejected", feedback="Again")
    world.run()
    assert world.files_on("council/T-001") - world.files_on("main") == {"lock", "gen/new"}
    assert world.git("show", "council/T-001:lock", "council/T-001:gen/new") == "2\nrun"


def test_an_approval_outlasts_a_report_that_is_away_and_a_report_may_move(world):
    task = world.task("Fix #1 [bug]", "touch c")
    world.run()
    report = world.report(task).path
    report.rename(world.folder / "away")
    task.set(status="approved")
    world.run()
    (world.folder / "away").rename(world.vault / "Filed elsewhere.md")
    world.run()
    assert task["status"] == "merged"


def test_an_attempt_that_is_held_up_says_so_and_can_be_cancelled(world):
    task = world.task("Edit", "echo x >> a.txt")
    world.run()
    world.git("switch", "--quiet", "council/T-001")
    (world.repo / "a.txt").write_text("mine")
    task.set(status="ready")
    world.run()
    assert "held up. Waiting for you to commit or stash" in task["why"]
    task.set(status="cancelled")
    world.run()
    assert world.report(task)["outcome"] == "cancelled"
    assert world.git("show", "refs/council/snapshots/T-001/2:a.txt") == "a\nx\nx"


def test_a_hash_in_feedback_is_part_of_it(world):
    task = world.task("Edit", "cp .council/TASK.md c")
    world.run()
    task.replace("status: review", "status: rejected\nfeedback: see issue #12 and fix it")
    world.run()
    assert "see issue #12 and fix it" in world.git("show", "council/T-001:c")
    assert task["attempt"] == "2"


def test_a_typo_does_not_enable_an_executor_and_an_odd_name_stops_nothing(world):
    executor = world.note("Council/Executors/shell.md").set(enabled=False)
    task = world.task("Any", "touch c")
    (task.path.parent / os.fsdecode(b"caf\xe9.md")).touch()
    world.run()
    executor.replace("enabled: false", 'enabled: false\neffort: "high')
    world.run()
    assert "is not enabled" in task["why"]


def test_a_deleted_project_note_is_named(world):
    world.task("Any", "touch c")
    world.run()
    world.project.path.unlink()
    assert "project app is gone" in world.council("status")
