"""Other vaults, the person's own branches, and a base branch that the person rewrites."""

import json
import re
import shutil

import pytest

from tests.support.world import commit, wait_for
from vault_council._snapshot import build
from vault_council._snapshot.command_session import open_session
from vault_council._tasks import commands


def proposal_in(world):
    [notice] = world.inbox("notice")
    return re.search(r"branch_prefix: (\S+/)", notice.text)[1]


def test_init_gives_a_second_vault_a_prefix_of_its_own(make_world, world):
    other = make_world(vault="other vault")
    other.executor()
    assert world.project["branch_prefix"] is None
    prefix = other.project["branch_prefix"]
    ours, theirs = world.task("Ours", "touch ours"), other.task("Theirs", "touch theirs")
    world.run()
    other.run()
    assert (ours["branch"], theirs["branch"]) == ("council/T-001", f"{prefix}T-001")
    other.merge(theirs)
    assert world.files_on("main") == {"a.txt", "b.txt", "theirs"}
    world.run()
    assert (ours["status"], theirs["status"]) == ("review", "merged")


def test_a_branch_that_another_vault_has_claimed_is_left_alone(make_world, world):
    other = make_world(vault="other vault")
    other.executor()
    other.project.set(branch_prefix=None)
    ours, theirs = world.task("Ours", "hold; touch ours"), other.task("Theirs", "touch theirs")
    with world.watching():
        world.wait_until_holding("T-001")  # so there is no ref yet
        other.run()
        assert (theirs["status"], theirs["attempt"]) == ("queued", None)
        assert "council/T-001 is someone else's" in theirs["why"]
        world.git("branch", "council/T-001")  # nor is one that the person makes meanwhile used
        world.let_go("T-001")
        wait_for(lambda: "Someone else has made a branch" in ours["why"])
        world.git("branch", "--move", "council/T-001", "mine")
        ours.append("An edit has it tried again at once.\n")
        world.wait(ours, status="review")
    other.project.set(branch_prefix=proposal_in(other))
    other.run()
    assert other.files_on(theirs["branch"]) == {"a.txt", "b.txt", "theirs"}
    assert (theirs["attempt"], other.inbox("notice")) == ("1", [])


def test_the_persons_own_branch_is_left_alone(world):
    world.git("branch", "council/T-007")
    task = world.task("Any", "touch c", id="T-007", attempt=1)  # as an earlier version left it
    world.run()
    assert (task["status"], task["branch"]) == ("queued", None)
    assert proposal_in(world)
    assert world.git("rev-parse", "council/T-007") == world.git("rev-parse", "main")


def test_work_goes_on_after_an_upgrade_a_move_and_a_change_of_prefix(make_world, world):
    world.configure(merge_style="squash", stack=True)
    world.task("First", "echo 1 >> c")
    world.run()
    shutil.rmtree(world.repo / ".git/council")  # earlier versions made no claims
    world.vault.rename(world.folder / "moved")
    world = make_world(vault="moved")
    world.configure(branch_prefix="ann/")
    first = world.note("Council/app/Tasks/First.md").set(status="rejected", feedback="More")
    second = world.task("Second", "cp c d", depends_on="[[First]]")
    world.run()
    assert (first["branch"], second["branch"]) == ("council/T-001", "ann/T-002")
    world.project.set(branch_prefix="bob-")
    world.merge(first, second)
    assert world.statuses() == {"T-001": "merged", "T-002": "merged"}
    assert world.git("show", "main:d") == "1\n1"


@pytest.mark.parametrize("few_cached", [100, 0])
def test_work_that_a_reset_took_off_the_base(world, monkeypatch, few_cached):
    monkeypatch.setattr(build, "FEW_CACHED", few_cached)
    first = world.task("First", "touch c")
    world.run()
    world.merge(first)
    assert world.statuses() == world.statuses() == {"T-001": "merged"}  # the second is saved
    with open_session(world.home) as session:  # like a daemon, it goes from round to round
        assert list(session.snapshot().facts.cached.tasks) == ["T-001"]
        world.git("reset", "--hard", "HEAD^")
        assert session.builder.gather(1e10).facts.tasks["T-001"].work_is_lost
    [shown] = json.loads(world.council("status", "--json"))["tasks"]
    assert (shown["status"], "has gone from the base" in shown["why"]) == ("failed", True)

    second = world.task("Second", "cp c d", depends_on="[[First]]")
    world.run()
    assert (first["status"], second["status"]) == ("failed", "queued")
    assert "c" not in world.files_on("main")
    if few_cached:
        world.git("reset", "--hard", "ORIG_HEAD")
        world.run()
    else:
        first.set(status="ready")
        world.run()
        world.merge(first)
    assert (first["status"], second["status"]) == ("merged", "review")
    assert "d" in world.files_on("council/T-002")


def test_a_squash_changes_nothing_until_it_is_reset_too(world):
    task = world.task("Any", "echo text > c")
    world.run()
    world.merge(task)
    world.git("reset", "--soft", "HEAD^")
    commit(world.repo, {"mine": ""}, "My own words")
    world.run()
    assert (task["status"], world.statuses()) == ("merged", {"T-001": "merged"})
    world.git("reset", "--hard", "HEAD^")
    assert world.statuses() == {"T-001": "failed"}


def test_reverting_a_revert_in_a_repo_with_files_named_like_revisions(world):
    commit(world.repo, dict.fromkeys(["HEAD", "main", "refs/heads/main", "--all", "-r"], ""))
    first = world.task("First", "touch c", scope=["c", "--all"])
    world.run()
    world.merge(first)
    for undone, status in (("T-001", "cancelled"), ("T-002", "merged")):
        with open_session(world.home) as session:
            commands.revert(session, undone)
        world.run()
        assert first["status"] == status
    assert world.statuses() == {"T-001": "merged", "T-002": "cancelled", "T-003": "merged"}
    assert "c" in world.files_on("main")
