"""Tests takeover between two machines that share a vault, each with its own repo and state."""

import shlex

import pytest

from tests.support.machines import on, second_machine
from tests.support.world import commit, mtimes
from vault_council._errors import CouncilError
from vault_council._install.takeover import FETCH, take_over
from vault_council._snapshot.command_session import open_session

pytestmark = pytest.mark.long


@pytest.fixture
def laptop(world):
    laptop = second_machine(world)
    yield laptop
    with on(laptop):
        laptop.stop_jobs()


def fetch(machine, source):
    machine.git(*(str(source.repo) if w == "OLD_REPO" else w for w in shlex.split(FETCH)[1:]))


def assert_leaves_the_vault_alone(machine):
    before = mtimes(machine.vault)
    machine.run()
    assert mtimes(machine.vault) == before


def test_only_the_host_dispatches_and_takeover_moves_that(world, laptop):
    task = world.task("Work", "echo new > a.txt")
    with on(laptop):
        assert_leaves_the_vault_alone(laptop)
        assert "laptop is now the host of app" in laptop.council("takeover")
    assert_leaves_the_vault_alone(world)
    with on(laptop):
        laptop.run()
        assert "already the host" in laptop.council("takeover")
    assert (task["status"], task["attempt"]) == ("review", "1")
    assert laptop.git("show", "council/T-001:a.txt") == "new"
    assert world.git("branch", "--list", "council/*") == ""


def test_takeover_waits_for_the_branches_and_merges_that_this_repo_lacks(world, laptop):
    merged, waiting = world.task("A", "echo new > a.txt"), world.task("B", "echo new > b.txt")
    world.run()
    world.merge(merged)
    with on(laptop):
        refusal, host = laptop.council("takeover", ok=False), world.project["host"]
        assert f"does not have: {waiting['id']}." in refusal
        assert f"not on main here: {merged['id']}." in refusal
        assert host != "laptop"
        fetch(laptop, world)
        laptop.git("pull", "--quiet", "--ff-only")
        laptop.council("takeover")
        laptop.merge(waiting)
    assert (waiting["status"], waiting["attempt"]) == ("merged", "1")
    assert (laptop.repo / "b.txt").read_text() == "new\n"


def test_work_in_review_that_was_left_behind_comes_back_once_fetched(world, laptop):
    task = world.task("Work", "echo new > a.txt")
    world.run()
    with on(laptop):
        laptop.council("takeover", "--force")
        laptop.run()
        assert task["status"] == "failed"
        fetch(laptop, world)
        laptop.run()
    assert (task["status"], task["attempt"]) == ("review", "1")


def test_an_approval_that_the_old_host_may_be_merging_stops_a_takeover(world, laptop):
    task = world.task("Work", "echo new > a.txt")
    world.run()
    world.report(task).tick("Approve")
    fetch(laptop, world)
    with on(laptop):
        assert "may be merging it: T-001" in laptop.council("takeover", ok=False)


def test_a_forced_takeover_runs_it_again_and_the_old_host_keeps_its_edits(world, laptop):
    task = world.task("Work", "if again; then echo new > a.txt; else echo old > a.txt; hold; fi")
    with world.watching():
        world.wait_until_holding("T-001")
        world.wait(task, status="running")
        with on(laptop):
            assert "Still running on" in laptop.council("takeover", ok=False)
            laptop.council("takeover", "--force")
            laptop.run()
    assert world.report(task, 1)["outcome"] == "interrupted"
    assert (task["status"], task["attempt"]) == ("review", "2")
    world.let_go("T-001")
    assert_leaves_the_vault_alone(world)
    assert (world.workspace("T-001") / "a.txt").read_text() == "old\n"

    fetch(world, laptop)
    world.council("takeover")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    world.merge(task)
    assert (world.repo / "a.txt").read_text() == "new\n"


def test_a_task_that_merged_once_and_went_on_is_waited_for_until_fetched(world, laptop):
    world.configure(gates="test ! -e bad")
    task = world.task("Work", "echo more >> a.txt")
    world.run()
    world.merge(task)
    laptop.git("pull", "--quiet", "--ff-only")
    task.set(status="ready")
    world.run()
    world.git("switch", "--quiet", "council/T-001")
    commit(world.repo, {"bad": ""})
    world.run()
    assert task["status"] == "failed"
    with on(laptop), open_session(laptop.home) as session:
        with pytest.raises(CouncilError, match="does not have: T-001"):
            take_over(session, None, force=False)
        fetch(laptop, world)
        assert not take_over(session, None, force=False).risks
